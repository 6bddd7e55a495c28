"""Our algorithms for problem (5), in which every device's batch counts."""
