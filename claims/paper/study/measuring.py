"""Running the study: every method on every instance."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from wflopt.benchmarks.families.family import FamilyLike
from wflopt.claims.oracle import Oracle, gap_of, precise_oracle
from wflopt.claims.paper.entrants import (
    FAILURES,
    NOT_RUN,
    PAPERS,
    SCHEDULED,
    UNPROVED,
    ending,
    entrants,
    is_given_up,
    running,
)
from wflopt.claims.paper.guarantee_claims import best_gain, gain_of
from wflopt.claims.paper.study.fleets import Drawn, draw_instances
from wflopt.claims.paper.study.outcome import Study
from wflopt.core import Fleet, Status
from wflopt.core.goals import require_positive
from wflopt.core.progress import each
from wflopt.solvers.methods.registry import MethodLike
from wflopt.solvers.run.runner import RUN_LIMIT, Runner
from wflopt.solvers.run.solving import solve

FLEETS = 10
_SECONDS_FOR_A_PROOF = 10.0


def study_theorem4(
    seed: int = 0,
    fleets: int = FLEETS,
    *,
    families: Sequence[FamilyLike] | FamilyLike = (),
    methods: Sequence[MethodLike] | MethodLike = (),
    parameters: Mapping[str, Any] | None = None,
    family_parameters: Mapping[str, Any] | None = None,
    run_limit: float = RUN_LIMIT,
) -> Study:
    """Measure how often Algorithm 1, or your method, gains less than the 1/3 of Theorem 4.

    The gain is the cost saved by leaving devices out, as a share of what the optimum saves.

    Parameters
    ----------
    seed : int
        The seed of the first fleet in each setting. The runs' seeds come from it too.
    fleets : int
        How many random fleets for each setting of family, size and load.
    families : sequence, optional
        In place of the six built-in ones. Each is as in `generate`, or a `Fleet` to sample.
    methods : sequence, optional
        Beside Algorithm 1's readings and `greedy`. Each is as in `solve`. Your own runs in a
        process of its own.
    parameters, family_parameters : mapping, optional
        By name. Each goes to those of `methods`, or of `families`, that take it.
    run_limit : float
        Seconds for a method on one instance. One that is a second late counts as hung.

    Returns
    -------
    Study
        Its `runs` is a pandas DataFrame with a row for each instance and method. It has the
        methods `summary`, `tables` and `figure`.

    Raises
    ------
    InputError
        If a family, a method or a parameter cannot be used.

    Examples
    --------
    >>> import wflopt
    >>> study = wflopt.study_theorem4(fleets=1, families=["wide"], methods=["closed-form"])
    >>> last = study.summary()[-1]
    >>> last["method"], last["instances"], last["share_below_third"]
    ('closed-form', 48, 1.0)
    """
    require_positive("fleets", fleets)
    if isinstance(families, str | Path | Fleet) or callable(families):
        families = [families]
    if isinstance(methods, str) or not isinstance(methods, Sequence):
        methods = [methods]
    lineup = {one.label: one for one in entrants(PAPERS, {}) + entrants(methods, parameters or {})}
    drawn = draw_instances(families, family_parameters or {}, range(seed, seed + fleets))
    run_seeds = np.random.default_rng(seed).integers(2**31, size=len(drawn)).tolist()

    rows = {}
    with ExitStack() as stack:
        runners = {}
        for label, entrant in lineup.items():
            runners[label] = stack.enter_context(running(entrant, run_limit))
        # The smallest go first, so that a method which hangs on large fleets has run on the rest.
        by_size = sorted(range(len(drawn)), key=lambda at: len(drawn[at].instance.fleet))
        for place in each(by_size, "instances"):
            with precise_oracle(drawn[place].instance) as oracle:
                rows[place] = _rows(drawn[place], oracle, runners, run_seeds[place])
    return Study(pd.DataFrame([row for place in sorted(rows) for row in rows[place]]))


def _rows(
    drawn: Drawn, oracle: Oracle, runners: Mapping[str, Runner], seed: int
) -> list[dict[str, Any]]:
    instance = drawn.instance
    optimum = solve(instance, time_limit=_SECONDS_FOR_A_PROOF)
    proved = optimum.status == Status.OPTIMAL
    if optimum.schedule is not None:  # Only its set is taken. The oracle schedules and prices it.
        oracle.best_set = optimum.schedule.order.tolist()
    everyone_is_best = proved and best_gain(oracle) is None

    rows = []
    for label, runner in runners.items():
        schedule = reason = None
        if not proved:
            outcome, reason = UNPROVED, optimum.reason
        elif is_given_up(runner):
            outcome = NOT_RUN
        else:
            (result,) = runner.solve(instance, [seed])
            outcome, reason, schedule = ending(result), result.reason, result.schedule

        gap = ratio = below = np.nan
        if outcome == SCHEDULED and schedule is not None:
            cost = oracle.cost_of(schedule)
            gap = gap_of(cost, oracle.f_of_best)
            if not everyone_is_best:
                gain = gain_of(oracle, label, cost)
                ratio, below = gain.ratio, float(gain.refutes)
        elif outcome in FAILURES and not everyone_is_best:
            below = 1.0
        row = {
            "instance": drawn.command,
            "family": drawn.family,
            "devices": len(instance.fleet),
            "load": drawn.load,
            "method": label,
            "everyone_is_best": everyone_is_best,
            "ratio": ratio,
            "below": below,
            "gap": gap,
            "seed": seed,
            "outcome": outcome,
            "reason": reason,
        }
        rows.append(row)
    return rows
