"""From an upload order to its best batches, and the best schedule so far."""
