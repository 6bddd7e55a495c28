"""The speed figures of docs/results.md, measured in one run: `python -m speed`.

The parts `waits` and `earlier` time whole processes. Other times are those of `solve`, checker
included, on one thread, after compilation. Only public names are used, so the same code can time an
earlier version of wflopt.
"""
