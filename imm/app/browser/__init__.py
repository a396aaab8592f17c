"""Everything that needs a browser to run."""
