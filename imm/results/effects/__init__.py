"""Tests of effects over participants, with marginal means and contrasts."""
