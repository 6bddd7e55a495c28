"""Real federated SGD under wflopt's schedules, on a simulated clock."""
