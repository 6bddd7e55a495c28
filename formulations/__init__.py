"""Pyomo and CVXPY models of problems (3) and (5). They are built here and solved elsewhere."""
