"""Figures, in one style. They take plain arrays and core types."""
