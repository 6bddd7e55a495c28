"""The same models in CVXPY, and the convex model of a given order."""
