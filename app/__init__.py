"""Proven optima and benchmarks for scheduling in wireless federated learning.

Names are imported on first use, so that `wflopt --help` need not wait for NumPy or a solver.
A new name also needs a line in __init__.pyi, for editors and mypy.
"""

from importlib import import_module
from typing import Any

_NAMES = {
    "core": (
        *(
            "Constants",
            "Constraint",
            "Deadline",
            "Fleet",
            "Instance",
            "Result",
            "Schedule",
            "Status",
        ),
        *("TotalBatch", "Weights", "InputError", "InvalidScheduleError"),
    ),
    "core.checker": ("check",),
    "files.device_files": ("read_fleet", "read_rounds"),
    "files.json_files": ("read_instance", "read_schedule", "write_instance"),
    "solvers.base.answers": ("Model", "Outcome"),
    "solvers.run.solving": ("evaluate", "solve"),
    "solvers.run.comparison": ("compare",),
    "solvers.iid.envelope": ("tradeoff_curve",),
    "solvers.modelling.editing": ("solve_model",),
    "solvers.modelling.models": ("build_model", "describe_model"),
    "solvers.modelling.export": ("export_model",),
    "plots.gantt": ("gantt",),
    "plots.tradeoff": ("loss_curve",),
    "lessons.copying": ("copy_lessons",),
    "planning.plans": ("compare_plans", "plan"),
    "training.experiment": ("train",),
    "solvers.methods.registry": ("METHODS",),
    "benchmarks.audit.auditing": ("audit",),
    "benchmarks.sweep.bench": ("bench",),
    "benchmarks.report.reporting": ("report",),
    "claims.catalogue": ("CLAIMS",),
    "claims.study.measuring": ("study_theorem4",),
    "claims.verification": ("verify",),
    "claims.worst_case.finding": ("worst_case",),
    "benchmarks.families": ("generate", "generate_rounds"),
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
