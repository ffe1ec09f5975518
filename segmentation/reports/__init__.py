"""Every table is built once, as cells, and then set by the page and by each format, so all show the same numbers."""
