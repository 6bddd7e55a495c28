"""Running a mixed-integer model until its bound meets a schedule that the checker accepts."""

import math
from collections.abc import Callable
from typing import Any

from wflopt.core import InputError, Schedule
from wflopt.core.tolerances import PROOF_TOLERANCE
from wflopt.formulations.data.encoding import Values, read_order, read_schedule
from wflopt.formulations.data.scaling import REFERENCE_COST, ReferenceSchedule, Scaled
from wflopt.solvers.base.answers import NO_SCHEDULE_EXISTS, Outcome
from wflopt.solvers.base.bounds import quick_bound
from wflopt.solvers.base.options import OUT_OF_TIME
from wflopt.solvers.batches.incumbent import Incumbent
from wflopt.solvers.batches.nudging import nudged
from wflopt.solvers.batches.step import price_order
from wflopt.solvers.mip.credit import credit
from wflopt.solvers.mip.long_rounds import least_cost_of_longer_rounds
from wflopt.solvers.mip.process import model_lock
from wflopt.solvers.mip.solver import SOLVER_GAP, Ending, Solver
from wflopt.solvers.mip.tangents import Tangents

_TARGET_GAP = 0.8 * PROOF_TOLERANCE
_BOUND_MARGIN = 2e-8 * REFERENCE_COST  # A solver's bound holds only to its own tolerances.
_MOST_SOLVES = 200
"""A proof takes a handful. A model that needs more is at the limit of the solver's precision."""
_MUCH_CHEAPER = 4.0
"""A schedule so many times cheaper than the reference shows the model's units to be too coarse."""


def prove(
    built: Any,
    solver: Solver,
    *,
    edited: bool = False,
    check: Callable[[], None] = lambda: None,
    warm_start: bool = True,
) -> Outcome:
    """Solve a PyomoModel or a CvxpyModel until the bounds meet. It ends early, with no bound, at a
    schedule for which `needs_new_units` holds. `infeasible` is said of the model, and the caller
    must know whether that speaks for the instance.

    In a model that a user may have `edited`, neither the reference schedule nor the best batches
    for an order need be feasible, so only the model's own solutions count. `check` may raise an
    error about a solution, which the variables then hold.

    Without a `warm_start`, the reference schedule does not count, and nor does a bound of ours.
    """
    with model_lock():
        proof = _Proof(built, solver, edited, check, warm_start)
        try:
            proof.close_gap()
        except solver.refusals as refusal:
            raise InputError(str(refusal)) from None
        return proof.outcome()


def needs_new_units(data: Scaled, better: ReferenceSchedule) -> bool:
    """A model's bounds are no better than its reference."""
    instance = data.instance
    much_cheaper = _MUCH_CHEAPER * better.cost_size(instance) < data.reference.cost_size(instance)
    return much_cheaper or not data.reference.feasible


class _Proof:
    def __init__(
        self, built: Any, solver: Solver, edited: bool, check: Callable[[], None], warm_start: bool
    ) -> None:
        self.built, self.solver, self.edited, self.check = built, solver, edited, check
        self.warm_start = warm_start
        self.data: Scaled = built.data
        self.options, self.size, instance = solver.options, built.size(), self.data.instance
        self.tangents = Tangents(built, self.options)
        self.best = Incumbent(instance, report=self.options.report)
        self.bound = self.root_bound = -math.inf
        self.nodes, self.stopped = 0, False
        self.failure: str | None = None
        self.history: list[tuple[float | None, float | None]] = []
        self.seen: set[bytes] = set()
        self.least_excluded = math.inf
        """A bound on the cost of the orders that the model has been forbidden."""
        # In choosing a set, they take half of the time and seldom better a heuristic's schedule.
        solver.sub_searches = not (instance.selects and self.data.has_cutoff)
        # Presolve gives false bounds where a deadline all but allows one more upload or sample.
        solver.presolves = instance.goal.deadline is None
        if warm_start and not edited:
            self.best.offer(self.data.reference.schedule)
        if edited or self.data.reference.feasible:  # Otherwise its units are not to be trusted.
            solver.on_bound = self._report_bound
        self.start = self.best.value

    def close_gap(self) -> None:
        """The four steps of the loop of tangents in docs/model-solving.md."""
        self._start_with_tangents()  # 1
        if not self.edited:  # Only now, since a solution of the relaxation is no schedule.
            hear = self._offer_whole if self.data.instance.integer else self._offer_order
            self.solver.listener = lambda value_of: hear(self.built.values(value_of))
        while not self.options.out_of_time:
            solution = self._solve_for_a_lower_bound()  # 2
            schedule = None if solution is None else self._price_for_an_upper_bound(solution)  # 3
            if self._outgrew_the_model():
                self.bound = -math.inf
                return
            self.history.append((_finite(self.bound), _finite(self.best.value)))
            if solution is None or self._is_over() or not self._cut_off(solution, schedule):  # 4
                return
        self.stopped = True

    def _start_with_tangents(self) -> None:
        self.tangents.add_around(self.data.reference.schedule)
        self.root_bound = self.solver.relax(self.built.problem, self.tangents.add_violated)
        self._raise_bound(self.root_bound)

    def _solve_for_a_lower_bound(self) -> Values | None:
        best = self.best
        to_beat = best.value / self.data.cost_unit
        gap = SOLVER_GAP * (abs(to_beat) if best.schedule else REFERENCE_COST)
        has_start = bool(best.schedule and self.size["binaries"] and self.solver.takes_start)
        if has_start:
            self.built.assign_schedule(best.schedule)
        result = self.solver.solve(self.built.problem, gap, to_beat - gap, has_start)
        if not self.history:
            self.root_bound = max(self.root_bound, result.root_bound)
        self._raise_bound(result.bound)
        self.nodes += result.nodes
        self.stopped, self.failure = result.ending is Ending.STOPPED, result.failure
        if not result.has_solution:
            return None
        self.check()
        solution: Values = self.built.values()
        return solution

    def _price_for_an_upper_bound(self, solution: Values) -> Schedule | None:
        """The schedule that the solution stands for, if that is feasible."""
        instance = self.data.instance
        if instance.integer:
            return self._offer_whole(solution)
        if not self.edited and (schedule := self._offer_order(solution)):
            return schedule
        return self._offer_as_it_is(solution) if self.edited or instance.constraints else None

    def _is_over(self) -> bool:
        value = self.best.value
        closed = value < math.inf and value - self.bound <= _TARGET_GAP * abs(value)
        return closed or self.stopped or bool(self.failure) or len(self.history) == _MOST_SOLVES

    def _cut_off(self, solution: Values, schedule: Schedule | None) -> bool:
        """By tangents, or else by excluding its order. Returns whether to go on."""
        choice = read_order(self.data, solution).tobytes()
        if self.data.instance.integer and schedule is not None:
            choice += schedule.batch.tobytes()
        worth_another_look = self.edited or (schedule is not None and choice not in self.seen)
        self.seen.add(choice)
        added = self.tangents.add_violated()
        if schedule is not None:
            added |= self.tangents.add_at(schedule)
        # If time has cut the tangents short, the lack of them says nothing.
        if (added and worth_another_look) or self.options.out_of_time:
            return True
        return not self.edited and self._exclude(solution)

    def _exclude(self, solution: Values) -> bool:
        """Only the solver's tolerances make this solution look feasible, or cheaper than it is. So
        its order gets a bound of its own, and leaves the model. Returns whether to solve again."""
        order = read_order(self.data, solution)
        priced = price_order(self.data.instance, order, self.options.seconds_left)
        self.best.offer(priced.schedule)
        self.least_excluded = min(self.least_excluded, priced.bound)
        if not self.size["binaries"]:  # It was the only order.
            self.bound = max(self.bound, self.least_excluded)
            return False
        self.built.exclude(order)
        return self.least_excluded > self.bound

    def _raise_bound(self, solvers_bound: float) -> None:
        self.bound = max(self.bound, self._with_the_excluded(solvers_bound))
        self.solver.on_bound(solvers_bound)

    def _with_the_excluded(self, solvers_bound: float) -> float:
        return min((solvers_bound - _BOUND_MARGIN) * self.data.cost_unit, self.least_excluded)

    def _report_bound(self, solvers_bound: float) -> None:
        bound = self._with_the_excluded(solvers_bound)
        self.options.report_bound(min(bound, least_cost_of_longer_rounds(self.data)))

    def _offer_order(self, solution: Values) -> Schedule | None:
        return self.best.offer(read_order(self.data, solution), self.options.seconds_left)

    def _offer_as_it_is(self, solution: Values) -> Schedule | None:
        return self.best.offer(nudged(self.data.instance, read_schedule(self.data, solution)))

    def _offer_whole(self, solution: Values) -> Schedule | None:
        """The model's own batches come first: rounding may miss them, and under constraints or
        costs on samples it takes integer programs of its own."""
        instance, own = self.data.instance, self._offer_as_it_is(solution)
        if self.edited or not self.warm_start:
            return own
        if own is not None and (instance.constraints or instance.charges_samples):
            return own
        rounded = self._offer_order(solution)
        return own or rounded

    def _outgrew_the_model(self) -> bool:
        best = self.best
        if self.edited or best.schedule is None:
            return False
        better = ReferenceSchedule(best.schedule, best.value, best.round_time)
        return needs_new_units(self.data, better)

    def outcome(self) -> Outcome:
        data, schedule, bound = self.data, self.best.schedule, self.bound
        if bound == math.inf and schedule is not None:
            raise RuntimeError(
                "the solver calls the model infeasible, but a checked schedule exists"
            )
        stats: dict[str, Any] = {"solver": self.solver.name, **self.size}
        if self.tangents:
            stats["tangents"] = len(self.tangents)
        stats |= {"root_bound": _finite(self.root_bound * data.cost_unit), "nodes": self.nodes}
        stats |= {"solves": len(self.history), "history": self.history}
        stats |= credit(data, self.start, self.best.value, bound)
        if self.stopped:
            if self.warm_start:
                bound = max(bound, quick_bound(data.instance))
            why = OUT_OF_TIME if schedule else f"{OUT_OF_TIME}, before any schedule was found"
            return Outcome(schedule, controllable_bound=_finite(bound), stopped=why, stats=stats)
        if bound == math.inf:
            return Outcome(None, reason=NO_SCHEDULE_EXISTS, stats=stats, infeasible=True)
        reason = None
        if self.failure:
            reason = f"{self.failure}, so a schedule may exist"
        elif schedule is None:
            reason = "none was found within the solver's precision, but one may exist"
        return Outcome(schedule, controllable_bound=_finite(bound), reason=reason, stats=stats)


def _finite(value: float) -> float | None:
    return value if math.isfinite(value) else None
