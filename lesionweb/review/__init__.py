"""Gallery, case viewer, mask editor and review queue."""
