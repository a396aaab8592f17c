"""The explorer's figures, which redraw sixty times a second."""
