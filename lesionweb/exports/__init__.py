"""A dataset, or a method's results on it, as files for other tools: from the command, the page and the API."""
