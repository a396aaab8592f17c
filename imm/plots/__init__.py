"""matplotlib figures, shared by the page, the command line and notebooks."""
