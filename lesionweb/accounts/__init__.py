"""Users, and how they get in."""
