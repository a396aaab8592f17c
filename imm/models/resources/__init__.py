"""Models in which a limited resource sets each item's strength."""
