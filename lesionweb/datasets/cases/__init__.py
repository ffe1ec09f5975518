"""Cases: their photos and attributes, and choosing among them."""
