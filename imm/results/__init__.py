"""What fits found: estimates, saved fits, summaries, comparison and tables."""
