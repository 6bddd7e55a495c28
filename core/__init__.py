"""Instances, schedules, results, the checker, and the files that hold them."""

from .arrays import Floats, Rows
from .errors import InputError, InvalidScheduleError
from .fleet import Fleet
from .goals import Constants, Deadline, Goal, TotalBatch, Weights
from .instance import PROBLEMS, Instance
from .result import Result, Status
from .schedule import Schedule

__all__ = [
    "PROBLEMS",
    "Constants",
    "Deadline",
    "Fleet",
    "Floats",
    "Goal",
    "InputError",
    "Instance",
    "InvalidScheduleError",
    "Result",
    "Rows",
    "Schedule",
    "Status",
    "TotalBatch",
    "Weights",
]
