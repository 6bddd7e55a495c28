"""Solving the mixed-integer models, ours and users', to a proof."""
