"""From trials and settings to estimates, checks and comparisons."""
