"""Making a sweep's runs in worker processes, here or on a cluster."""
