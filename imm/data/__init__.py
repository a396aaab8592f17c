"""From a researcher's files to checked trials."""
