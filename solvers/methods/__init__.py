"""The built-in methods, and their registry."""
