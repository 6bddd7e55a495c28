"""A model in a user's hands: building, reading, editing and exporting it."""
