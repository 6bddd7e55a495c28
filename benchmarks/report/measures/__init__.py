"""The numbers of a report: each run's gap, and the statistics over runs."""
