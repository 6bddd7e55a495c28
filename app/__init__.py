"""Proven optima and benchmarks for scheduling in wireless federated learning.

Names are imported on first use, so that `wflopt --help` need not wait for NumPy or a solver.
"""

from importlib import import_module
from typing import Any

_NAMES = {
    "core": (
        *("Constants", "Deadline", "Fleet", "Instance", "Result", "Schedule", "Status"),
        *("TotalBatch", "Weights", "InputError", "InvalidScheduleError"),
    ),
    "core.checker": ("check",),
    "core.device_files": ("read_fleet", "read_rounds"),
    "core.json_files": ("read_instance", "read_schedule", "write_instance"),
    "solvers.solving": ("evaluate", "solve"),
    "solvers.comparison": ("compare",),
    "solvers.iid_envelope": ("tradeoff_curve",),
    "solvers.editing": ("solve_model",),
    "solvers.models": ("build_model", "describe_model"),
    "solvers.export": ("export_model",),
    "plots.gantt": ("gantt",),
    "benchmarks.tradeoff": ("loss_curve",),
    "lessons.copying": ("copy_lessons",),
    "solvers.planning": ("compare_plans", "plan"),
    "training.experiment": ("train",),
    "solvers.table": ("METHODS",),
    "benchmarks.sweep": ("bench",),
    "benchmarks.reporting": ("report",),
    "claims.catalogue": ("CLAIMS",),
    "claims.study": ("study_theorem4",),
    "claims.verification": ("verify",),
    "benchmarks.families": ("generate",),
}
_MODULE_OF = {name: module for module, names in _NAMES.items() for name in names}
__all__ = sorted(_MODULE_OF)


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module 'wflopt' has no attribute {name!r}")
    value = globals()[name] = getattr(import_module(f".{_MODULE_OF[name]}", __name__), name)
    return value


def __dir__() -> list[str]:
    return __all__
