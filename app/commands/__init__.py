"""One module for each group of commands. Each imports its heavy code only when it runs."""
