"""Searching for bad instances: for a method's worst case, and against the paper's claims."""
