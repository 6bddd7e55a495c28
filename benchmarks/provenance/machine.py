"""What a run was measured on."""

import os
import platform
import re
from functools import cache
from importlib.metadata import version
from pathlib import Path

_PACKAGES = ("wflopt", "numpy", "numba", "pyomo", "highspy", "cvxpy", "pyscipopt", "clarabel")


@cache
def packages() -> dict[str, str]:
    return {"python": platform.python_version()} | {name: version(name) for name in _PACKAGES}


@cache
def processor() -> str:
    details = Path("/proc/cpuinfo")  # On Linux, Python's own answer is only the architecture.
    model = re.search(r"model name\s*: (.*)", details.read_text()) if details.exists() else None
    name = model[1] if model else platform.processor() or platform.machine()
    return f"{name}, {cores()} cores, {platform.system()}"


def cores() -> int:
    """Those that this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
