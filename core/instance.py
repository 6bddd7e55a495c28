"""One round to schedule."""

import math
from collections.abc import Sequence
from dataclasses import MISSING, dataclass, fields, replace
from functools import cached_property
from typing import TypeVar

import numpy as np

from wflopt.core.arrays import Floats
from wflopt.core.constraint_rows import ConstraintRows, constraint_rows
from wflopt.core.constraints import Constraint, RunConstraint
from wflopt.core.costs import Charges, Cost
from wflopt.core.display import counted
from wflopt.core.errors import InputError, unknown_name
from wflopt.core.fleet import Fleet
from wflopt.core.goals import Goal, TotalBatch
from wflopt.core.tolerances import WHOLE_SLACK

PROBLEMS = ("iid", "noniid", "noniid-select")
Part = TypeVar("Part", Constraint, Cost)


@dataclass(frozen=True)
class Instance:
    """One round to schedule.

    Parameters
    ----------
    fleet : Fleet
        The devices.
    problem : {"iid", "noniid", "noniid-select"}
        In `iid`, the paper's (3), only the total batch counts. In the others, its (5), each batch
        counts by its device's weight. In `noniid` no device may be left out.
    goal : Weights, Deadline or TotalBatch
        What a schedule is judged by.
    integer : bool
        Whether each batch must be a whole number of samples, at least 1.
    constraints : list of Constraint
        Further rules that a schedule must meet.
    costs : list of Cost
        Further terms of the objective, each with a name of its own.

    Raises
    ------
    InputError
        If the problem is unknown, or the parts do not fit each other.

    Examples
    --------
    >>> import wflopt
    >>> fleet = wflopt.Fleet(rate=[20, 10], upload_time=[1, 5])
    >>> wflopt.Instance(fleet, "iid", wflopt.Weights(80, 1), integer=True).describe()
    'iid, 2 devices, loss weight 80, time weight 1, whole batches'
    """

    fleet: Fleet
    problem: str
    goal: Goal
    integer: bool = False
    constraints: Sequence[Constraint] = ()
    costs: Sequence[Cost] = ()

    def __post_init__(self) -> None:
        if not isinstance(self.fleet, Fleet):
            raise InputError(f"fleet must be a Fleet, but is a {type(self.fleet).__name__}")
        if self.problem not in PROBLEMS:
            raise unknown_name("problem", self.problem, PROBLEMS)
        if not isinstance(self.goal, Goal):
            raise InputError("goal must be a Weights, a Deadline or a TotalBatch")
        if self.goal.total_batch is not None and not self.pooled:
            raise InputError(f"total_batch is a goal for the problem iid, not for {self.problem}")
        if self.integer and self.fleet.has_caps and self.fleet.whole_caps.min() < 1:
            row = int(np.argmin(self.fleet.max_batch))
            device, cap = self.fleet.called(row), self.fleet.max_batch[row]
            raise InputError(f"max_batch of {device} is {cap:g}, but whole batches need 1")
        object.__setattr__(self, "constraints", as_tuple_of(Constraint, self.constraints))
        object.__setattr__(self, "costs", as_tuple_of(Cost, self.costs))
        for constraint in self.constraints:
            constraint.require_fit(len(self.fleet))
            if isinstance(constraint, RunConstraint):
                raise InputError(
                    f"{constraint.name!r} is a rule for a whole run, but this is a single round. "
                    "Give it to plan, to a comparison of all rounds, or to train, or give its "
                    "block of a suite constants"
                )
        names = [cost.name for cost in self.costs]
        for cost in self.costs:
            cost.require_fit(len(self.fleet))
            if names.count(cost.name) > 1:
                raise InputError(f"two costs have the name {cost.name!r}")

    def describe(self) -> str:
        size = len(self.fleet)
        parts = [self.problem, counted(size, "device")]
        for field, value in vars(self.goal).items():
            if field != "drift_weight" or self.drift_weight:
                parts.append(f"{field.replace('_', ' ')} {value:.6g}")
        if self.integer:
            parts.append("whole batches")
        if self.constraints:
            parts.append(counted(len(self.constraints), "constraint"))
        if self.costs:
            parts.append(counted(len(self.costs), "cost"))
        return ", ".join(parts)

    @cached_property
    def features(self) -> frozenset[str]:
        """What it has beyond the paper's problems: `caps`, and each optional field that is set. So
        a new field is a feature that no search knows, until one says that it does."""
        optional = (one.name for one in fields(self) if one.default is not MISSING)
        features = frozenset(name for name in optional if getattr(self, name))
        return features | {"caps"} if self.fleet.has_caps else features

    @property
    def selects(self) -> bool:
        """Whether devices may be left out."""
        return self.problem != "noniid"

    @property
    def pooled(self) -> bool:
        """Whether only the total batch counts, as in problem (3)."""
        return self.problem == "iid"

    @property
    def loss_weight(self) -> float:
        """A, or 0 if the goal does not count the loss."""
        return self.goal.loss_weight

    @property
    def time_weight(self) -> float:
        """B: 0 under a deadline, and 1 where the round time is the objective."""
        return self.goal.time_weight

    @property
    def drift_weight(self) -> float:
        """w, or 0 for problem (3), which has no drift term."""
        return 0.0 if self.pooled else self.goal.drift_weight

    @property
    def drifts(self) -> Floats:
        """w tau for each device. A set's drift term is their mean by weight."""
        return self.drift_weight * self.fleet.heterogeneity

    @property
    def least_drift(self) -> float:
        """No set of devices has a smaller drift term."""
        return self.drift_weight * float(self.fleet.heterogeneity.min())

    @property
    def least_upload_time(self) -> float:
        """No round is shorter."""
        if self.selects:
            return float(self.fleet.upload_time.min())
        return math.fsum(self.fleet.upload_time.tolist())

    @property
    def fixed_cost(self) -> float:
        """What every schedule pays: where all take part, the uploads, the drift term and the costs
        of taking part."""
        if self.selects:
            return 0.0
        fleet = self.fleet
        drift = self.drift_weight * np.average(fleet.heterogeneity, weights=fleet.weight)
        taking_part = self.charges.selected.sum() if self.costs else 0.0
        return float(self.time_weight * fleet.upload_time.sum() + drift + taking_part)

    @cached_property
    def charges_by_name(self) -> dict[str, Charges]:
        return {cost.name: Charges.of([cost], len(self.fleet)) for cost in self.costs}

    @cached_property
    def charges(self) -> Charges:
        """All the costs together, as arrays."""
        return Charges.of(self.costs, len(self.fleet))

    @cached_property
    def charges_samples(self) -> bool:
        """Whether some cost has a price on samples."""
        return bool(self.costs) and bool(self.charges.batch.any())

    @cached_property
    def constraint_rows(self) -> ConstraintRows:
        """The constraints as matrices."""
        return constraint_rows(tuple(self.constraints), len(self.fleet))

    @property
    def limits_batches(self) -> bool:
        """Whether a cap, a constraint or a cost limits a batch. The paper's rules for the order
        assume that each device computes until its upload, so then they fail."""
        if self.fleet.has_caps or self.charges_samples:
            return True
        return bool(self.constraints) and bool(self.constraint_rows.on_batches.any())

    def with_fractional_batches(self) -> "Instance":
        """The same without whole batches. Its optimum bounds this one's from below."""
        if not self.integer:
            return self
        fleet, goal = self.fleet, self.goal
        if fleet.has_caps:
            fleet = fleet.replace(max_batch=fleet.whole_caps)
        if goal.total_batch is not None:
            goal = TotalBatch(math.ceil(goal.total_batch / WHOLE_SLACK))
        return replace(self, fleet=fleet, goal=goal, integer=False)

    def without_caps(self) -> "Instance":
        """Its optimum bounds this one's from below."""
        return replace(self, fleet=self.fleet.replace(max_batch=math.inf))

    def without_constraints(self) -> "Instance":
        """Its optimum bounds this one's from below."""
        return replace(self, constraints=())

    def without_rules_or_costs(self) -> "Instance":
        """Its optimum bounds this one's from below, and so does the controllable part of it."""
        return replace(self, constraints=(), costs=())

    @property
    def simplified(self) -> "Instance":
        """The same problem, with each constraint that only limits one batch turned into a cap."""
        return (self._with_caps_for_rows or self) if self.constraints else self

    @cached_property
    def _with_caps_for_rows(self) -> "Instance | None":
        is_cap, cap = self.constraint_rows.as_caps
        if not is_cap.any():
            return None
        fleet = self.fleet.replace(max_batch=np.minimum(self.fleet.max_batch, cap))
        if self.integer and fleet.whole_caps.min() < 1:
            return None
        rest = [row for row, capping in zip(self.constraints, is_cap, strict=True) if not capping]
        return replace(self, fleet=fleet, constraints=rest)


def as_tuple_of(kind: type[Part], given: object) -> tuple[Part, ...]:
    """A list of constraints or of costs as a tuple, or an error that says what it is instead."""
    one, many = kind.__name__, f"{kind.__name__.lower()}s"
    if isinstance(given, kind):
        raise InputError(f"{many} must be a list, so put {given.name!r} in square brackets")
    if not isinstance(given, list | tuple):
        raise InputError(f"{many} must be a list of {one}, but are {given!r:.60}")
    for part in given:
        if not isinstance(part, kind):
            raise InputError(f"{many} must each be a {one}, but one is {part!r:.60}")
    return tuple(given)
