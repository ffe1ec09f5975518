"""Find what would make a comparison unfair: copies of a photo, leaks between splits, and broken references."""
