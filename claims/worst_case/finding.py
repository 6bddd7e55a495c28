"""The search for a method's worst case, from its arguments to its findings."""

import math
from collections.abc import Mapping
from contextlib import closing
from dataclasses import replace
from typing import Any

import numpy as np

from wflopt.benchmarks.families.family import FamilyLike, find_family
from wflopt.claims.search.space import Space
from wflopt.claims.worst_case.budget import Budget
from wflopt.claims.worst_case.concluding import Conclusion
from wflopt.claims.worst_case.exploring import Explorer
from wflopt.claims.worst_case.meter import Meter
from wflopt.claims.worst_case.outcome import WorstCase
from wflopt.claims.worst_case.spaces import instance_of_size, sizes_that_fit, spaces, spread_of
from wflopt.core import Constraint, Cost, InputError, Instance
from wflopt.core.errors import unknown_name
from wflopt.core.goals import GOALS, require_positive
from wflopt.core.progress import stage
from wflopt.solvers.base.method import Method
from wflopt.solvers.base.options import check_limits
from wflopt.solvers.methods.registry import METHODS, MethodLike, find_method
from wflopt.solvers.plugins.rules import PartFunction, Rules
from wflopt.solvers.run.runner import Runner
from wflopt.solvers.run.seeding import seeded_globals
from wflopt.solvers.run.solving import prepare

MOST_DEVICES = 100
DEFAULT_TRIALS, DEFAULT_SECONDS = 4000, 60.0
"""The trials end a search, so that it repeats. The seconds are only for a slow method."""
DEFAULT_TRIALS_IF_RANDOM = 1000
"""Each of these runs the method several times."""
_SEEDS_APART = 10**6


def worst_case(
    method: MethodLike,
    problem: str | None = None,
    size: int = 6,
    *,
    goal: str = "weights",
    parameters: Mapping[str, Any] | None = None,
    integer: bool = False,
    caps: bool = False,
    min_devices: int | None = None,
    max_devices: int | None = None,
    constraints: PartFunction[Constraint] | str | None = None,
    costs: PartFunction[Cost] | str | None = None,
    family: FamilyLike | None = None,
    family_parameters: Mapping[str, Any] | None = None,
    time_limit: float | None = None,
    trials: int | None = None,
    run_limit: float = 1.0,
    seed: int = 0,
) -> WorstCase:
    """Search for the instance on which a method is farthest from the optimum, or fails.

    Parameters
    ----------
    method : str or callable
        As in `solve`. It runs in a process of its own.
    problem : str, optional
        As in `Instance`; by default, the first that the method takes.
    size : int
        The most devices in a fleet.
    goal : {"weights", "deadline", "total-batch"}
        The kind of goal. Its number is searched.
    parameters : mapping, optional
        The method's own parameters, by name.
    integer, caps : bool
        Whether batches are whole, and whether the search also sets each device's `max_batch`.
    min_devices, max_devices : int, optional
        How many must take part.
    constraints, costs : callable or str, optional
        `function(fleet)` lists them for a fleet. Give the function itself, or `file.py:function`.
    family : str or callable, optional
        As in `generate`. Each fleet is then made of this family's devices, with all their columns
        just as they were drawn.
    family_parameters : mapping, optional
        The family's own parameters, by name.
    time_limit : float, optional
        Seconds for the search, once the method is loaded.
    trials : int, optional
        How many instances to try. Unless the clock ends the search, the result depends on the seed
        alone, if the method's schedules do. With neither limit, it is 4,000 trials, or 1,000 for a
        random method, in at most 60 s.
    run_limit : float
        Seconds for the method on one instance. One that is a second late counts as hung.
    seed : int
        For the search, and for the method's `rng`, `np.random` and `random`.

    Returns
    -------
    WorstCase
        It prints as text. Its `gap` is a share of the optimum, on its `instance`, and a lower bound
        on the true worst case. `failures` has a small instance for each way that the method fails.
        Ctrl-C ends the search early, with what it has found, and `interrupted` is then true.

    Raises
    ------
    InputError
        If the method does not take such instances, or none of them has a schedule.

    Examples
    --------
    >>> import wflopt
    >>> wflopt.worst_case("greedy", size=2, trials=300).gap > 0.1
    True
    """
    trials_if_random = trials
    if time_limit is None and trials is None:
        time_limit = DEFAULT_SECONDS
        trials, trials_if_random = DEFAULT_TRIALS, DEFAULT_TRIALS_IF_RANDOM
    elif time_limit is None:
        time_limit = math.inf
    check_limits(time_limit, seed=seed)
    if trials is not None or time_limit == math.inf:
        require_positive("trials", trials or 0)
    if goal not in GOALS:
        raise unknown_name("goal", goal, GOALS)
    if caps and family is not None:
        raise InputError("a family's fleets have their own caps, so give caps or a family")
    if family_parameters and family is None:
        raise InputError("parameters of a family are given, but no family")
    chosen = find_method(method).with_parameters(parameters or {})
    runner = Runner(chosen, run_limit)
    rules = Rules(constraints, costs, min_devices, max_devices)
    problem = problem or chosen.problems[0]
    space = Space(problem, _sizes(size, min_devices), integer=integer, rules=rules)
    source = None if family is None else find_family(family)
    by_spread = spaces(
        space, goal, caps, source and source.with_parameters(family_parameters or {})
    )
    widest = list(by_spread.values())[-1]
    sizes, notes = sizes_that_fit(widest)
    by_spread = {spread: replace(space, sizes=sizes) for spread, space in by_spread.items()}
    largest = instance_of_size(replace(widest, sizes=sizes), sizes[-1])
    prover = _prover_for(chosen, largest)
    with closing(runner):
        runner.load(largest)
        meter = Meter(runner, prover, first_seed=seed * _SEEDS_APART)
        budget = Budget(meter, time_limit, trials or math.inf, trials_if_random or math.inf)
        # The globals are seeded for a user's rules.
        with budget.ended_by_interrupt(), seeded_globals(seed), stage(budget.progress):
            found = _search(by_spread, budget, seed)
    return replace(found, notes=[*notes, *found.notes])


def _sizes(size: int, min_devices: int | None) -> range:
    if not 1 <= size <= MOST_DEVICES:
        raise InputError(f"the search takes from 1 to {MOST_DEVICES} devices, not {size}")
    if min_devices is not None and min_devices > size:
        raise InputError(f"min_devices is {min_devices}, but fleets have at most {size} devices")
    return range(max(min_devices or 1, 1), size + 1)


def _search(by_spread: dict[int | None, Space], budget: Budget, seed: int) -> WorstCase:
    widest, meter = list(by_spread.values())[-1], budget.meter
    worst = Explorer(by_spread, budget, np.random.default_rng(seed)).explore()
    if not meter.judged:
        if budget.interrupted:
            raise KeyboardInterrupt
        raise InputError(
            f"none of the {meter.trials:,} instances tried has a schedule with a proven optimum. "
            "Check the constraints, or give a family whose fleets can meet them"
        )

    def conclusion(seconds: float) -> Conclusion:
        return Conclusion(widest, meter, budget.step(seconds))

    # Each step has time of its own, so that a slow one cannot starve the next.
    share = budget.seconds_to_conclude / 2
    worst = conclusion(share).judged_afresh(worst)
    simplest = conclusion(2 * share).simplest(worst)
    witness = None if simplest is None else conclusion(share).witness(simplest)
    failures = conclusion(max(share, budget.limits.seconds_left)).failures()
    # The highest of many means over few seeds owes something to luck, and the witness's does not.
    most = witness.gap if witness and meter.random else math.inf
    gaps = {cell: min(one.score, most) for cell, one in worst.items()}
    by_size = [(cell.size, gap) for cell, gap in gaps.items()]
    spreads = [(cell.spread, gap) for cell, gap in gaps.items() if cell.spread]
    if witness is not None:  # Shrinking may have shown the gap on fewer or closer devices.
        fleet = witness.result.instance.fleet
        by_size.append((len(fleet), witness.gap))
        wide_enough = [spread for spread in by_spread if spread and spread >= spread_of(fleet)]
        spreads += [(spread, witness.gap) for spread in wide_enough[:1]]
    gap_by_size = _largest_up_to(by_size)
    return WorstCase(
        method=meter.runner.method.name,
        problem=widest.problem,
        trials=meter.judged,
        witness=witness,
        gap_by_size=gap_by_size,
        gap_by_spread=_largest_up_to(spreads),
        failures=failures,
        notes=budget.caveats(widest.sizes[-1], gap_by_size),
        interrupted=budget.interrupted,
    )


def _prover_for(method: Method, largest: Instance) -> str:
    """`exact` cannot judge itself. Raises InputError unless both methods take the instance."""
    prover = METHODS["enumerate" if method.name == "exact" else "exact"]
    if reason := method.why_unfit(largest):
        raise InputError(f"{method.name} cannot be searched here: {reason}")
    if reason := prover.why_unfit(largest):
        raise InputError(f"{method.name} is judged by {prover.name}, which takes {reason}")
    prepare(prover, largest)
    return prover.name


def _largest_up_to(gaps: list[tuple[int, float]]) -> dict[int, float]:
    """For each size or spread, the largest gap with at most that."""
    limits = sorted({value for value, _ in gaps})
    return {limit: max(gap for value, gap in gaps if value <= limit) for limit in limits}
