"""Instances with a user's own constraints, on all three problems."""
