"""What a fit estimates: formulas, model matrices, links, fixed values and settings."""
