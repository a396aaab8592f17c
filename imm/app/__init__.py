"""The page. Its state and views are plain Python; only `browser` and each `page` touch the DOM."""
