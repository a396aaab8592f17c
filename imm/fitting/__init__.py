"""Finding estimates, by maximum likelihood or by sampling."""
