"""Solving, editing and exporting the mixed-integer models."""
