"""Our searches for fleets with caps on their batches, and for whole batches."""
