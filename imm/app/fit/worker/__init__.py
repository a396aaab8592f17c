"""The Fit page's work that runs in the worker, with scipy and pandas."""
