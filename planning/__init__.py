"""All rounds of a training run, with or without a budget of time."""
