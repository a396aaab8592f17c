"""One builder for each table of a result. `catalogue` lists them, and `render` shows them."""
