"""The speed figures of docs/speed.md, measured in one run: `python -m wflopt.benchmarks.speed`.

Times are those of `solve`, checker included, on one thread, after compilation.
"""
