"""Read pictures, masks, archives and tables, and pair photos with masks."""
