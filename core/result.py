"""What one method achieved on one instance."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

from wflopt.core import display
from wflopt.core.instance import Instance
from wflopt.core.schedule import Schedule
from wflopt.core.tables import Shown, Table
from wflopt.core.tolerances import PROOF_TOLERANCE

RESULT_FORMAT = 1


class Status(StrEnum):
    """How a method's run ended. Each member equals its name in lower case.

    Attributes
    ----------
    OPTIMAL
        A bound is within 1e-6 of the objective's controllable part, relatively.
    FEASIBLE
        A checked schedule, without such a bound.
    TIME_LIMIT
        Stopped at the time or memory limit, with the best schedule and bound so far.
    NO_SCHEDULE
        The goal and the constraints cannot be met, or the method found no way to meet them.
    INVALID
        The checker rejected the method's answer.
    SKIPPED
        The method does not fit the instance.
    ERROR
        The method crashed, or a built-in method's bound contradicts its own schedule.

    Examples
    --------
    >>> import wflopt
    >>> status = wflopt.solve(wflopt.generate(size=4)).status
    >>> status is wflopt.Status.OPTIMAL, status == "optimal"
    (True, True)
    """

    OPTIMAL = "optimal"
    FEASIBLE = "feasible"
    TIME_LIMIT = "time_limit"
    NO_SCHEDULE = "no_schedule"
    INVALID = "invalid"
    SKIPPED = "skipped"
    ERROR = "error"


@dataclass(frozen=True)
class Result(Shown):
    """What one method achieved on one instance. It prints as a table.

    The schedule's figures are the checker's. A value that does not exist is None.

    Attributes
    ----------
    instance : Instance
        What was solved.
    method : str
        The method's name.
    status : Status
        How the run ended.
    objective, lower_bound : float or None
        The schedule's cost, and the method's bound below the optimum. They are seconds under
        `TotalBatch`, and otherwise in the unit of the goal's weights.
    round_time : float or None
        Seconds until the last upload ends.
    loss : float or None
        The weighted loss terms, drift included.
    controllable, controllable_bound : float or None
        The part of the objective that a schedule can change, and the bound on that part. It is
        all of the objective, except in `noniid`.
    build_seconds, solve_seconds : float
        The time to build a model, and the rest of the method's time.
    schedule : Schedule or None
        The best one that passed the checker.
    reason : str or None
        Why the method was skipped, stopped or failed.
    outside_claim : str or None
        Set when a method of the paper runs on an instance for which the paper does not claim it.
    stats : dict
        The method's own statistics, by name.
    trace : list
        `[seconds, objective]` for each schedule that was the best so far.
    broken_constraint : str or None
        The name of the constraint that made the answer invalid.
    users_bound : bool
        The bound is a user's claim. It sets this result's status, but no gap rests on it.
    infeasible : bool
        A built-in method has proved that the instance has no schedule.
    late : bool
        The schedule came after the time limit, and so has no gap.
    bound_dropped : bool
        The method gave a bound above its own schedule's cost, as `reason` says.
    error_type : str or None
        The class of the exception with which the method crashed.
    costs : dict
        The value of each of the instance's costs, by name. They are part of the objective.
    bound_trace : list
        `[seconds, bound]` for each rise of the bound, up to `lower_bound`. Of more than 100 rises,
        those that matter most are kept.

    Examples
    --------
    >>> import wflopt
    >>> fleet = wflopt.Fleet(rate=[20, 10], upload_time=[1, 5])
    >>> instance = wflopt.Instance(fleet, "iid", wflopt.Weights(80, 1))
    >>> result: wflopt.Result = wflopt.solve(instance)
    >>> result.schedule_rows()
    [{'name': '1', 'batch': 40.0, 'upload_start': 2.0, 'upload_end': 3.0}]
    """

    instance: Instance = field(repr=False)
    method: str
    status: Status
    objective: float | None = None
    lower_bound: float | None = None
    round_time: float | None = None
    loss: float | None = None
    controllable: float | None = None
    controllable_bound: float | None = None
    build_seconds: float = 0.0
    solve_seconds: float = 0.0
    schedule: Schedule | None = field(default=None, repr=False)
    reason: str | None = None
    outside_claim: str | None = None
    stats: dict[str, Any] = field(default_factory=dict)
    trace: list[list[float]] = field(default_factory=list, repr=False)
    broken_constraint: str | None = None
    users_bound: bool = False
    infeasible: bool = False
    late: bool = False
    bound_dropped: bool = False
    error_type: str | None = None
    costs: dict[str, float] = field(default_factory=dict)
    bound_trace: list[list[float]] = field(default_factory=list, repr=False)

    @property
    def problem(self) -> str:
        return self.instance.problem

    @property
    def seconds(self) -> float:
        return self.build_seconds + self.solve_seconds

    @property
    def schedules(self) -> list[Schedule]:
        """One for each round, or none."""
        return [] if self.schedule is None else [self.schedule]

    @property
    def selected(self) -> int | None:
        """How many devices take part."""
        return None if self.schedule is None else len(self.schedule)

    @property
    def proven_gap(self) -> float | None:
        """The most that this schedule can be above the optimum, by the method's own bound."""
        return relative_gap(self.objective, self.lower_bound)

    def summary(self) -> dict[str, Any]:
        """Every field but the schedule, as JSON values."""
        keys = (
            *("problem", "method", "status", "objective", "lower_bound", "proven_gap"),
            *("round_time", "loss", "selected", "controllable", "controllable_bound"),
            *("build_seconds", "solve_seconds", "reason", "outside_claim", "stats"),
            *("trace", "broken_constraint", "users_bound", "infeasible", "late", "bound_dropped"),
            *("error_type", "costs", "bound_trace"),
        )
        return {key: getattr(self, key) for key in keys}

    def schedule_rows(self) -> list[dict[str, Any]]:
        """The devices that take part, in upload order."""
        if self.schedule is None:
            return []
        fleet, schedule = self.instance.fleet, self.schedule
        columns = (schedule.order, schedule.batch, schedule.upload_start, schedule.ends(fleet))
        return [
            {"name": fleet.name[row], "batch": batch, "upload_start": start, "upload_end": end}
            for row, batch, start, end in zip(*(column.tolist() for column in columns), strict=True)
        ]

    def table(self) -> Table:
        """The schedule, with the objective and its proof below."""
        header = ["device", "batch", "upload start", "upload end"]
        rows = [
            [name, *(display.number(value, 7) for value in values)]
            for name, *values in map(dict.values, self.schedule_rows())
        ]
        notes = [status_line(self.method, self.status, self.reason)]
        if self.schedule is not None:
            notes += objective_lines(self.objective, self.lower_bound)
            notes += cost_lines(self.costs)
            notes.append(f"round time   {self.round_time:.7g} s, {self.selected:,} taking part")
            notes.append(f"solved in    {self.seconds:.4f} s")
        if self.outside_claim:
            notes.append(f"This instance is outside the method's scope: {self.outside_claim}.")
        return Table(self.instance.describe(), header, rows, notes)

    def to_dict(self) -> dict[str, Any]:
        """What `wflopt solve --json` prints."""
        return {"format": RESULT_FORMAT, **self.summary(), "schedule": self.schedule_rows()}


def relative_gap(value: float | None, reference: float | None) -> float | None:
    """(value - reference) / |reference|, or None where that is undefined."""
    if value is None or reference is None or reference == 0:
        return None
    return (value - reference) / abs(reference)


def status_line(method: str, status: Status, reason: str | None) -> str:
    return f"{method}: {status}" + (f" ({reason})" if reason else "")


def objective_lines(objective: float | None, lower_bound: float | None) -> list[str]:
    """For the notes below a table: the objective, and its proof if there is one."""
    lines = [f"objective    {display.objective(objective)}"]
    if lower_bound is not None:
        gap = display.percent(relative_gap(objective, lower_bound))
        lines.append(f"lower bound  {display.objective(lower_bound)} (gap at most {gap})")
    return lines


def best_so_far(objective: float, lower_bound: float | None) -> str:
    """For the line of progress."""
    gap = relative_gap(objective, lower_bound)
    proof = "" if gap is None else f", gap at most {display.percent(max(gap, 0))}"
    return f"best {objective:.7g}{proof}"


def cost_lines(costs: dict[str, float]) -> list[str]:
    return [f"of which     {display.objective(value)} for {name}" for name, value in costs.items()]


def refutes(controllable: float | None, bound: float | None) -> bool:
    """Whether a schedule of this cost shows the bound to be false."""
    if bound is None or controllable is None:
        return False
    return bound - controllable > PROOF_TOLERANCE * abs(controllable)


def proves(bound: float | None, controllable: float | None, gap: float = PROOF_TOLERANCE) -> bool:
    """Whether the bound shows a schedule of this cost to be optimal."""
    if bound is None or controllable is None:
        return False
    return bound >= controllable - gap * abs(controllable)
