"""The commands. `wflopt --help` imports all of them, so none imports NumPy before it runs.

They use the public names, such as `wflopt.solve`, which load on first use, and import the rest
inside functions.
"""
