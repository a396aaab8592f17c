"""Maximum likelihood: many groups, starts and intervals in the same numpy calls."""
