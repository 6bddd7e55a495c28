"""Caps on batches, and whole batches, on all three problems."""
