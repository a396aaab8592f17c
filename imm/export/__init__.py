"""Results for other programs: CSV, and the Python and bmm scripts."""
