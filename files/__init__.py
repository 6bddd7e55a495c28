"""Reading and writing users' files: devices, instances and schedules.

A table of devices takes one path. `csv_cells` or `workbooks` finds the `header` and makes `Cells`,
and `cells.fleets_in` applies the rules that hold for both.
"""
