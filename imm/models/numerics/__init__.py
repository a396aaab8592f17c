"""Special functions and sums that several models share."""
