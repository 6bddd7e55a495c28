"""What every method shares: answers, limits, the objective as numbers, and quick bounds."""
