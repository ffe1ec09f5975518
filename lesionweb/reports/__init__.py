"""Tables, charts, comparisons and downloads."""
