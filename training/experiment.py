"""Training under each method's plan, over several seeds."""

import logging
import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from wflopt.core import PROBLEMS, Constraint, Cost, Fleet, InputError, Status
from wflopt.core.display import printable
from wflopt.core.errors import unknown_name
from wflopt.core.goals import require_positive
from wflopt.core.progress import each, stage
from wflopt.planning.plan import Plan
from wflopt.planning.plans import plan
from wflopt.planning.runs import make_run, require_a_fleet_for_each_round
from wflopt.solvers.methods.registry import MethodLike
from wflopt.solvers.plugins.rules import PartsLike, Rules
from wflopt.training.entrants import Contest, Entrant
from wflopt.training.federation import Federation
from wflopt.training.outcome import Curves, Training
from wflopt.training.splits import SPLITS, USUAL_CONCENTRATION, covering
from wflopt.training.task import DataLike, load_task

DEFAULT_ROUNDS = 200
_TARGET_FOR_DIGITS = 0.93
_log = logging.getLogger("wflopt")


def train(
    fleet: Fleet | Sequence[Fleet],
    split: str = "iid",
    *,
    data: DataLike | None = None,
    concentration: float | None = None,
    problem: str | None = None,
    cover: float | None = None,
    xi: float = 0.999,
    rounds: int | None = None,
    seeds: int = 5,
    seed: int = 0,
    target: float | None = None,
    methods: Sequence[MethodLike] | None = None,
    add: Sequence[MethodLike] = (),
    parameters: Mapping[str, Any] | None = None,
    constraints: PartsLike[Constraint] = (),
    costs: PartsLike[Cost] = (),
    min_participation: float | None = None,
) -> Training:
    """Train a classifier by federated SGD, under each method's plan with whole batches.

    The digits need scikit-learn, which the extra `train` installs.

    Parameters
    ----------
    fleet : Fleet or list of Fleet
        One for all rounds, or one for each round, whose devices are matched by name.
    split : {"iid", "label", "dirichlet"}
        How the data is dealt to the devices. Methods, constraints and costs see each device's
        samples of each class as `fleet.extra["class 0"]` and so on, in the labels' sorted order.
    data : path or (features, labels), optional
        A CSV file with a column `label`, an .npz file with `features` and `labels`, or those two
        arrays. By default, the digits.
    concentration : float, optional
        Of the split `dirichlet`, 0.5 by default. The smaller, the fewer classes a device holds.
    problem : str, optional
        What every method plans. By default, `iid` on that split. On the others it is `noniid`, or
        `noniid-select` for your own methods and those that must select.
    cover : float, optional
        From 0 to 1. In each round of every method, each class has at least so many times its
        overall share of the selected devices' data. Without it, only `exact-cover` has one.
    xi : float
        The weight of the loss against time, as in `Constants`.
    rounds : int, optional
        By default, one for each fleet of a list, or 200 for a single fleet.
    seeds : int
        How many runs each method gets. They vary the batches drawn and a method's random choices.
    seed : int
        It fixes the test set and a Dirichlet split, and is the first run's seed.
    target : float, optional
        The test accuracy, above 0 and at most 1. The seconds to it are the time from which it is
        held to the end of the run. By default 0.93 for the digits, and else a point below the
        accuracy of the model with the least loss, rounded down.
    methods : list of str or callable, optional
        Each as in `solve`. By default: `exact`, the paper's and the baselines; `exact-cover` on a
        non-IID split; and `virtual-queues` under rules for the whole run. `exact-select` is `exact`
        on `noniid-select`, and `exact-cover` is that under a cover.
    add : list of str or callable
        Further methods, beside those.
    parameters : mapping, optional
        By name. Each goes to the methods that have it.
    constraints, costs, min_participation
        As in `plan`. A method that breaks a constraint is left out, with a logged warning.

    Returns
    -------
    Training
        It prints as a table, and has the methods `summary` and `figure`.

    Examples
    --------
    >>> import wflopt
    >>> fleet = wflopt.Fleet(rate=[20, 10], upload_time=[1, 5])
    >>> training = wflopt.train(fleet, rounds=3, seeds=1)
    >>> training.summary()[0]["method"]
    'exact'
    """
    _check_choices(split, concentration, problem, cover)
    require_positive("seeds", seeds)
    require_positive("seed", seed, or_zero=True)
    if target is not None and not 0 < target <= 1:
        raise InputError(f"target is an accuracy between 0 and 1, but is {target}")
    if not isinstance(fleet, Fleet) and len(fleet) == 1:
        fleet = fleet[0]
    if rounds is None:
        rounds = DEFAULT_ROUNDS if isinstance(fleet, Fleet) else len(fleet)
    require_a_fleet_for_each_round(fleet, rounds)
    require_positive("rounds", rounds)
    task = load_task(data, np.random.default_rng(seed))
    contest = Contest(split, problem, cover)
    rules = Rules(constraints, costs, min_participation=min_participation)
    # On matrices this small, threads only wait for each other.
    with threadpool_limits(1), stage(f"split {split}"):
        federation = Federation.of(
            fleet, task, split, xi, rounds, concentration or USUAL_CONCENTRATION, seed
        )
        if methods is None:
            run = make_run(federation.present, federation.constants, "iid", True, rules)
            methods = contest.usual_methods(has_run_rules=bool(run.limits))
        listed = [*([methods] if isinstance(methods, str) else methods), *add]
        if not (entrants := contest.entrants(listed, parameters or {})):
            raise InputError(f"none of the methods can train on the split {split}")
        curves = _curves(federation, entrants, range(seed, seed + seeds), rules)
    if target is None:
        percent = math.floor(100 * task.test.accuracy(federation.best_model)) - 1
        target = _TARGET_FOR_DIGITS if data is None else max(percent, 1) / 100
    return Training(split, federation, target, curves)


def _check_choices(
    split: str, concentration: float | None, problem: str | None, cover: float | None
) -> None:
    if split not in SPLITS:
        raise unknown_name("split", split, SPLITS)
    if problem is not None and problem not in PROBLEMS:
        raise unknown_name("problem", problem, PROBLEMS)
    if concentration is not None:
        require_positive("concentration", concentration)
        if split != "dirichlet":
            raise InputError(f"concentration is for the split dirichlet, not {split}")
    if cover is not None and require_positive("cover", cover, or_zero=True) > 1:
        raise InputError(
            f"cover is from 0 to 1, as not all classes can exceed their shares, but is {cover:g}"
        )


def _curves(
    federation: Federation, entrants: list[Entrant], seeds: range, rules: Rules
) -> list[Curves]:
    """Methods that the constraints rule out are left out, unless that is so for all."""
    curves, left_out = [], {}
    for entrant in each(entrants, "methods"):
        plans = _plans(federation, entrant, seeds, rules)
        if reason := _why_left_out(entrant, plans):
            left_out[entrant.name] = reason
        else:
            curves.append(Curves.of(federation, entrant, plans, seeds))
    if not curves:
        name, reason = next(iter(left_out.items()))
        raise InputError(f"there is no plan to train on. For {name}: {reason}")
    for name, reason in left_out.items():
        _log.warning("%s is left out: %s", printable(name), printable(reason))
    return curves


def _why_left_out(entrant: Entrant, plans: list[Plan]) -> str | None:
    """Raises InputError if it failed for a cause other than the constraints, unless it is one of a
    pattern's files."""
    for one in plans:
        if one.status in (Status.ERROR, Status.INVALID):
            if one.broken_constraint or entrant.method.submission:
                return one.reason
            raise InputError(f"{entrant.name} gave no plan: {one.reason}")
        if one.run.limits and one.objective is None:  # Idle rounds must not evade those rules.
            return one.reason
    rounds = [result for one in plans for result in one.rounds]
    if all(result.schedule is None and result.instance.constraints for result in rounds):
        return plans[0].reason
    return None


def _plans(federation: Federation, entrant: Entrant, seeds: range, rules: Rules) -> list[Plan]:
    """One for each seed."""
    if entrant.cover:
        rules = replace(rules, further=partial(covering, federation.class_columns, entrant.cover))
    constants = federation.constants
    planned = partial(
        plan, federation.present, constants, entrant.problem, entrant.method, **rules.as_functions()
    )
    first_seeds = [constants.rounds * seed for seed in seeds]  # Each round takes the next seed.
    if entrant.method.random:
        return [planned(seed=seed) for seed in first_seeds]
    return [planned(seed=first_seeds[0])] * len(seeds)
