"""The public densities (d*) and random draws (r*)."""
