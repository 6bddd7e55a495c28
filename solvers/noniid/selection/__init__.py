"""Problem (5) with selection: branch and bound. docs/algorithms.md derives the bound."""
