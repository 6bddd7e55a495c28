"""Running a method, and judging what it says."""
