"""Instance families, sweeps, tables and reports."""
