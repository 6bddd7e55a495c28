"""The tables, notes and verdicts of a report. Each is made from the scored runs of one problem."""
