"""A method with its parameters: named, saved, varied, and the cases that it was fitted on."""
