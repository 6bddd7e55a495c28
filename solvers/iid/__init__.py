"""Our algorithms for problem (3), in which only the total batch counts."""
