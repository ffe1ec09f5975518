"""Running the site for a lab: health, backups and deletion."""
