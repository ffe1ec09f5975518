"""The web server, and what every request and response goes through."""
