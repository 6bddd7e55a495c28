"""A goal in the form that compiled code can read."""

from typing import NamedTuple

from wflopt.core import Goal


class GoalNumbers(NamedTuple):
    """A goal's numbers as floats, with 0 for a limit that it does not have.

    Numba's cache misses a change in this file. After changing the fields, delete the
    `__pycache__` folders under solvers/.
    """

    loss_weight: float
    time_weight: float
    deadline: float
    total_batch: float


def goal_numbers(goal: Goal) -> GoalNumbers:
    return GoalNumbers(
        loss_weight=goal.loss_weight,
        time_weight=goal.time_weight,
        deadline=0.0 if goal.deadline is None else goal.deadline,
        total_batch=0.0 if goal.total_batch is None else goal.total_batch,
    )
