"""Charts. One function draws each, for the page, SVG, PNG and PDF alike."""
