"""Good schedules under a user's constraints."""
