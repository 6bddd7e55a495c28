"""One round to schedule."""

from dataclasses import dataclass

import numpy as np

from wflopt.core.errors import InputError, unknown_name
from wflopt.core.fleet import Fleet
from wflopt.core.goals import Goal, TotalBatch

PROBLEMS = ("iid", "noniid", "noniid-select")


@dataclass(frozen=True)
class Instance:
    """A fleet, one of `PROBLEMS`, a goal, and whether batches must be whole numbers."""

    fleet: Fleet
    problem: str
    goal: Goal
    integer: bool = False

    def __post_init__(self) -> None:
        if not isinstance(self.fleet, Fleet):
            raise InputError(f"fleet must be a Fleet, but is a {type(self.fleet).__name__}")
        if self.problem not in PROBLEMS:
            raise unknown_name("problem", self.problem, PROBLEMS)
        if not isinstance(self.goal, Goal):
            raise InputError("goal must be a Weights, a Deadline or a TotalBatch")
        if isinstance(self.goal, TotalBatch) and self.problem != "iid":
            raise InputError(f"total_batch is a goal for the problem iid, not for {self.problem}")
        if self.integer and self.fleet.max_batch.min() < 1:
            name, cap = self.fleet.name[np.argmin(self.fleet.max_batch)], self.fleet.max_batch.min()
            raise InputError(f"max_batch of device {name!r} is {cap:g}, but whole batches need 1")

    def describe(self) -> str:
        goal = [f"{key.replace('_', ' ')} {value:.6g}" for key, value in vars(self.goal).items()]
        if not self.drift_weight:
            goal = [part for part in goal if not part.startswith("drift")]
        size = f"{len(self.fleet):,} device" + ("s" if len(self.fleet) > 1 else "")
        return ", ".join([self.problem, size, *goal, *["whole batches"] * self.integer])

    @property
    def loss_weight(self) -> float:
        """A, or 0 if the goal does not count the loss."""
        return getattr(self.goal, "loss_weight", 0.0)

    @property
    def time_weight(self) -> float:
        """B: 0 under a deadline, and 1 where the round time is the objective."""
        return getattr(self.goal, "time_weight", float(isinstance(self.goal, TotalBatch)))

    @property
    def drift_weight(self) -> float:
        """w, or 0 for problem (3), which has no drift term."""
        return 0.0 if self.problem == "iid" else getattr(self.goal, "drift_weight", 0.0)
