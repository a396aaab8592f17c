"""Posterior sampling, flat or with participant effects."""
