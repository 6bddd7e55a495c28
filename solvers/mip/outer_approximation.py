"""Running a mixed-integer model until its bound meets a schedule that the checker accepts."""

import math
from dataclasses import dataclass
from typing import Any, Protocol

from wflopt.core import Schedule
from wflopt.core.result import PROOF_TOLERANCE
from wflopt.formulations.encoding import Values, read_order, read_schedule
from wflopt.formulations.scaling import REFERENCE_COST, Scaled
from wflopt.solvers.answers import Outcome
from wflopt.solvers.bounds import quick_bound
from wflopt.solvers.incumbent import Incumbent
from wflopt.solvers.mip.turns import own_turn
from wflopt.solvers.options import OUT_OF_TIME, Options

SOLVER_GAP = 2e-7
"""The relative gap that a solver is asked for, well inside what `optimal` needs."""
_TARGET_GAP = 0.8 * PROOF_TOLERANCE
_BOUND_MARGIN = 2e-8 * REFERENCE_COST  # A solver's bound holds only to its own tolerances.
_MOST_SOLVES = 200
"""A proof takes a handful. A model that needs more is at the limit of the solver's precision."""


@dataclass(frozen=True)
class Attempt:
    """What one call of a solver returned, in the model's units."""

    values: Values | None
    bound: float
    """Infinite if the model is infeasible, and minus infinity if nothing is known."""
    stopped: bool
    nodes: int = 0


class Driver(Protocol):
    """One tool's way of solving a built model."""

    data: Scaled
    stats: dict[str, Any]

    def relax(self, options: Options) -> float:
        """Prepare the first solve. Returns a lower bound."""

    def solve(self, options: Options, best: Incumbent, gap: float) -> Attempt: ...

    def tighten(self, schedule: Schedule | None) -> bool:
        """Make the model more exact at its last solution and at this schedule, if possible."""

    def exclude(self, values: Values) -> bool:
        """Forbid this value of the binaries. Returns False if it was the only one."""


def prove(driver: Driver, options: Options, *, edited: bool = False) -> Outcome:
    """Solve, check the solver's schedule, tighten the model, and repeat until the bounds meet.

    In a model that a user may have `edited`, neither the reference schedule nor the best batches
    for an order need be feasible, so only the model's own solutions count.
    """
    with own_turn(options):
        return _close_gap(driver, options, edited)


def _close_gap(driver: Driver, options: Options, edited: bool) -> Outcome:
    data = driver.data
    best = Incumbent(data.instance, report=options.report)
    if not edited:
        best.offer(data.reference.schedule)

    def in_user_units(bound: float) -> float:
        return (bound - _BOUND_MARGIN) * data.cost_unit

    bound = in_user_units(driver.relax(options))
    nodes = 0
    history: list[tuple[float | None, float | None]] = []
    seen: set[bytes] = set()
    excluded, stopped = False, True
    while not options.out_of_time:
        size = abs(best.value) / data.cost_unit if best.schedule else REFERENCE_COST
        attempt = driver.solve(options, best, SOLVER_GAP * size)
        nodes += attempt.nodes
        schedule = None
        if attempt.values is not None:
            order = read_order(data, attempt.values)
            schedule = best.offer(read_schedule(data, attempt.values) if edited else order)
        # What was excluded has been evaluated, so it costs at least as much as the incumbent.
        bound = max(bound, min(in_user_units(attempt.bound), best.value if excluded else math.inf))
        history.append((_finite(bound), _finite(best.value)))
        closed = best.schedule is not None and best.value - bound <= _TARGET_GAP * abs(best.value)
        if closed or attempt.stopped or attempt.values is None or len(history) == _MOST_SOLVES:
            stopped = attempt.stopped
            break
        repeated = order.tobytes() in seen
        seen.add(order.tobytes())
        if driver.tighten(schedule) and (edited or not repeated):
            continue
        if options.out_of_time:  # The tightening was cut short, so its failure says nothing.
            break
        # Only the solver's tolerances make this solution look cheaper than it is.
        if edited or not driver.exclude(attempt.values):
            bound, stopped = bound if edited else best.value, False
            break
        excluded = True

    if bound == math.inf and best.schedule is not None:
        raise RuntimeError("the solver calls the model infeasible, but a checked schedule exists")
    stats: dict[str, Any] = dict(driver.stats, nodes=nodes, solves=len(history), history=history)
    if "root_bound" in stats:
        stats["root_bound"] = _finite(stats["root_bound"] * data.cost_unit)
    if stopped:
        bound = max(bound, quick_bound(data.instance))
    return Outcome(
        best.schedule,
        controllable_bound=_finite(bound),
        stopped=OUT_OF_TIME if stopped else None,
        stats=stats,
    )


def _finite(value: float) -> float | None:
    return value if math.isfinite(value) else None
