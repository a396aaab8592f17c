"""Models whose errors are von Mises peaks on the items, plus guessing."""
