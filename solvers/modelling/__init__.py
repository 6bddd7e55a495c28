"""A model in a user's hands: built, described, edited, exported, or solved without help."""
