"""Models of errors and response times."""
