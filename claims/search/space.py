"""The instances that a search may try. The time weight is 1, since only its ratio to A counts."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import numpy as np
from numpy.random import Generator

from wflopt.claims.search.trial import Range, Trial
from wflopt.core import Deadline, Fleet, Floats, Goal, Instance, TotalBatch, Weights
from wflopt.core.fleet import NUMBER_COLUMNS
from wflopt.solvers.plugins.rules import Rules

_TIED_SHARE = 0.3
"""So many random fleets have small whole numbers, among which ties are common."""
_ALIKE_SHARE = 0.3
"""So many have about the same rate per second of upload, which hides the good sets."""


@dataclass(frozen=True)
class Space:
    problem: str
    sizes: range
    columns: Mapping[str, Range] = field(default_factory=dict)
    goal: Mapping[str, Range] = field(default_factory=dict)
    """By the names of its numbers: with `deadline`, with `total_batch`, or else weights."""
    equal: tuple[str, ...] = ()
    """One of these columns is the same for all devices."""
    integer: bool = False
    rules: Rules = field(default_factory=Rules)
    family: Callable[[int, Generator], Fleet] | None = None
    """Where devices come from, if not from the ranges. Their numbers then never change, since a
    formula may tie them together."""
    loads: tuple[float, float] = (-1.5, 2.5)
    """The powers of ten between which a random trial's load lies."""

    def range_of(self, name: str) -> Range:
        return self.goal[name] if name in self.goal else self.columns[name]

    def is_free(self, name: str) -> bool:
        """Whether a step may change the numbers of this name."""
        return self.family is None or name in self.goal

    def free_places(self, trial: Trial) -> list[tuple[str, int]]:
        return [(name, device) for name, device in trial.places() if self.is_free(name)]

    def instance(self, trial: Trial) -> Instance:
        own = {name: trial.columns[name] for name in trial.columns if name in NUMBER_COLUMNS}
        extra = {name: values for name, values in trial.columns.items() if name not in own}
        fleet = Fleet(**own, extra=extra)
        return Instance(
            fleet, self.problem, _goal(trial), self.integer, **self.rules.made_for(fleet)
        )

    def nearest(self, trial: Trial) -> Trial:
        """With each free number rounded, and within its range."""
        return trial.mapped(
            lambda name, value: self.range_of(name).nearest(value) if self.is_free(name) else value
        )

    def random(self, rng: Generator) -> Trial:
        size = self.sizes[rng.integers(len(self.sizes))]
        if self.family is None:
            columns = self._random_columns(size, rng)
        else:
            fleet = self.family(size, rng)
            columns = {**fleet.columns(), **fleet.extra}
        equal = str(rng.choice(self.equal)) if self.equal else None
        if equal is not None:
            columns[equal] = np.full(size, columns[equal][0])

        # The time for which a typical device would compute, if it were alone.
        rate, upload_time = columns["rate"], columns["upload_time"]
        seconds = upload_time.mean() * 10 ** (rng.uniform(*self.loads) / 2)
        uploads = upload_time.sum() if self.problem == "noniid" else upload_time.min()
        goal = {
            "loss_weight": rate.mean() * seconds**2,
            "deadline": uploads + seconds,
            "total_batch": rate.mean() * seconds,
        }
        if self.family is None and "max_batch" in self.columns:
            columns["max_batch"] = rate * seconds * 10 ** rng.uniform(-1, 0.5, size)
        trial = Trial(
            {name: tuple(columns[name].tolist()) for name in self.columns},
            {name: float(goal[name]) for name in self.goal},
            equal,
        )
        return self.nearest(trial)

    def _random_columns(self, size: int, rng: Generator) -> dict[str, Floats]:
        """Each is log-uniform over a part of its range that is narrow, middling or wide."""
        columns, tied = {}, rng.random() < _TIED_SHARE
        for name, allowed in self.columns.items():
            spread = (allowed.most / allowed.least) ** rng.choice([0.2, 0.45, 0.9])
            # Negative powers are raised to the least value, which makes more ties.
            values = allowed.least * spread ** rng.uniform(-0.2, 1, size)
            columns[name] = np.ceil(values) if tied or allowed.whole else values
            if allowed.or_zero and rng.random() < 0.5:
                columns[name] = np.zeros(size)
        if rng.random() < _ALIKE_SHARE:
            columns["rate"] = columns["upload_time"] * rng.lognormal(0, 0.2, size)
        return columns


def _goal(trial: Trial) -> Goal:
    drift_weight = 1.0 if "heterogeneity" in trial.columns else 0.0
    if "total_batch" in trial.goal:
        return TotalBatch(**trial.goal)
    if "deadline" in trial.goal:
        return Deadline(**trial.goal, drift_weight=drift_weight)
    return Weights(**trial.goal, time_weight=1, drift_weight=drift_weight)
