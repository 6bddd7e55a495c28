"""Making a suite's runs, resuming them, and making one again."""
