"""The table of methods, the drivers that run a model to proof, and our own algorithms."""
