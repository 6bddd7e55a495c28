"""Training under each method's plan, over several seeds."""

import logging
from collections.abc import Sequence

import numpy as np
from numpy.random import Generator
from threadpoolctl import threadpool_limits

from wflopt.core import Fleet, InputError, Instance, Rows, Schedule, Status
from wflopt.core.checker import check
from wflopt.core.display import printable
from wflopt.core.errors import unknown_name
from wflopt.core.goals import require_positive
from wflopt.planning.plan import Plan
from wflopt.planning.plans import plan
from wflopt.solvers.paper import papers_order
from wflopt.solvers.plugins.constraints import ConstraintsLike
from wflopt.solvers.registry import METHODS, PAPER, MethodLike, tagged
from wflopt.training.federation import PROBLEM_OF, Federation
from wflopt.training.outcome import Curves, Training
from wflopt.training.task import load_digits

DEFAULT_ROUNDS = 200
_log = logging.getLogger("wflopt")


def equal_batches(instance: Instance, rng: Generator) -> Schedule:
    """Everyone takes the same batch, the best one for the objective, and the quickest go first."""
    fleet = instance.fleet
    order = np.argsort(-fleet.rate, kind="stable")

    def schedule(size: int) -> Schedule:
        return Schedule.earliest(fleet, order, np.full(len(order), float(size)))

    low, high = 1, int(min(fleet.max_batch.min(), 1e9))
    while low < high:  # The objective is convex in the size.
        size = (low + high) // 2
        rises = (
            check(instance, schedule(size + 1)).objective
            >= check(instance, schedule(size)).objective
        )
        low, high = (low, size) if rises else (size + 1, high)
    return schedule(low)


def random_half(instance: Instance, rng: Generator) -> Rows:
    """Half of the devices at random, in the order of `closed-form` and with their best batches."""
    fleet = instance.fleet
    rows = rng.permutation(len(fleet))[: (len(fleet) + 1) // 2]
    return rows[papers_order(Instance(fleet.take(rows), instance.problem, instance.goal))]


def train(
    fleet: Fleet | Sequence[Fleet],
    split: str = "iid",
    *,
    xi: float = 0.999,
    rounds: int | None = None,
    seeds: int = 5,
    seed: int = 0,
    target: float = 0.93,
    add: Sequence[MethodLike] = (),
    constraints: ConstraintsLike = (),
) -> Training:
    """Train a classifier of digits by federated SGD, under each method's plan with whole batches.

    It needs scikit-learn, which the extra `train` installs.

    Parameters
    ----------
    fleet : Fleet or list of Fleet
        One for all rounds, or one for each round, whose devices are matched by name.
    split : {"iid", "label"}
        How the data is dealt to the devices. `label` is planned as the problem `noniid`.
    xi : float
        The weight of the loss against time, as in `Constants`.
    rounds : int, optional
        By default, one for each fleet of a list, or 200 for a single fleet.
    seeds : int
        How many runs each method gets. They vary the batches drawn and a method's random choices.
    seed : int
        It fixes the test set, and is the first run's seed.
    target : float
        The test accuracy, above 0 and at most 1, to which the seconds are counted.
    add : list of str or callable
        Further methods, as in `solve`, beside `exact`, the paper's and two baselines.
    constraints : list of Constraint, callable or str
        As in `plan`. A method that breaks one is left out, with a logged warning.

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
    if split not in PROBLEM_OF:
        raise unknown_name("split", split, PROBLEM_OF)
    require_positive("seeds", seeds)
    if not 0 < target <= 1:
        raise InputError(f"target is an accuracy between 0 and 1, but is {target}")
    if not isinstance(fleet, Fleet) and len(fleet) == 1:
        fleet = fleet[0]
    if rounds is None:
        rounds = DEFAULT_ROUNDS if isinstance(fleet, Fleet) else len(fleet)
    if not isinstance(fleet, Fleet) and rounds != len(fleet):
        raise InputError(f"there are devices for {len(fleet)} rounds, but rounds is {rounds}")
    require_positive("rounds", rounds)
    data = load_digits(np.random.default_rng(seed))
    with threadpool_limits(1):  # On matrices this small, threads only wait for each other.
        federation = Federation.of(fleet, data, split, xi, rounds)
        curves = _curves(federation, split, range(seed, seed + seeds), add, constraints)
    return Training(split, federation, target, curves)


def _curves(
    federation: Federation,
    split: str,
    seeds: range,
    add: Sequence[MethodLike],
    constraints: ConstraintsLike,
) -> list[Curves]:
    papers = [name for name in tagged(PAPER) if PROBLEM_OF[split] in METHODS[name].problems]
    curves = []
    for method in ("exact", *papers, equal_batches, random_half, *add):
        plans = _plans(federation, split, method, seeds, constraints)
        if method == "exact" and plans[0].objective is None:
            raise InputError(f"there is no plan for the split {split}: {plans[0].reason}")
        failed = next((one for one in plans if one.status in (Status.ERROR, Status.INVALID)), None)
        if failed and any(result.broken_constraint for result in failed.rounds):
            _log.warning("%s is left out: %s", printable(failed.method), printable(failed.reason))
            continue
        if failed:
            raise InputError(f"{failed.method} gave no plan: {failed.reason}")
        rngs = (np.random.default_rng([seed, 1]) for seed in seeds)
        excess, accuracy = zip(*map(federation.run, plans, rngs), strict=True)
        curves.append(Curves.of(plans, excess, accuracy, list(map(federation.bound, plans))))
    return curves


def _plans(
    federation: Federation,
    split: str,
    method: MethodLike,
    seeds: range,
    constraints: ConstraintsLike,
) -> list[Plan]:
    """One for each seed."""
    constants = federation.constants
    problem = "noniid-select" if method is random_half and split == "label" else PROBLEM_OF[split]

    def planned(seed: int) -> Plan:
        return plan(
            federation.present,
            constants,
            problem,
            method,
            constraints=constraints,
            seed=constants.rounds * seed,  # Each round takes the next seed.
        )

    makes_no_random_choice = method is equal_batches or method in METHODS
    if makes_no_random_choice:
        return [planned(seeds[0])] * len(seeds)
    return [planned(seed) for seed in seeds]
