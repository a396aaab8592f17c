"""What a posterior adds to a design: priors and participant effects."""
