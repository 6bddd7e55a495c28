"""Training under each method's plan, over several seeds."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.random import Generator
from threadpoolctl import threadpool_limits

from wflopt.core import Fleet, InputError, Instance, Rows, Schedule, Status
from wflopt.core.checker import check
from wflopt.core.errors import unknown_name
from wflopt.core.goals import require_positive
from wflopt.planning.plans import plan
from wflopt.solvers.registry import METHODS, PAPER, MethodLike, tagged
from wflopt.solvers.solving import solve
from wflopt.training.federation import PROBLEM_OF, Federation
from wflopt.training.outcome import Curves, Training
from wflopt.training.task import load_digits

DEFAULT_ROUNDS = 200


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
    part = replace(instance, fleet=fleet.take(rows).replace(max_batch=np.inf), integer=False)
    schedule = solve(part, "closed-form").schedule
    assert schedule is not None
    return rows[schedule.order]


def train(
    fleet: Fleet | Sequence[Fleet],
    split: str = "iid",
    *,
    xi: float = 0.999,
    rounds: int | None = None,
    seeds: int = 5,
    seed: int = 0,
    target: float = 0.93,
    add: tuple[MethodLike, ...] = (),
) -> Training:
    """Plan with whole batches, then train. `seed` fixes the test set and starts the seeds, which
    vary the batches drawn and any random choice of a method's. `add` are further methods.

    A list has a fleet for each round, whose devices are matched by name. Otherwise there are 200
    rounds, unless `rounds` is given.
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
        return Training(
            split, federation, target, _curves(federation, split, range(seed, seed + seeds), add)
        )


def _curves(
    federation: Federation, split: str, seeds: range, add: tuple[MethodLike, ...]
) -> list[Curves]:
    fleets, constants, problem = federation.present, federation.constants, PROBLEM_OF[split]
    papers = [name for name in tagged(PAPER) if problem in METHODS[name].problems]
    curves = []
    for method in ("exact", *papers, equal_batches, random_half, *add):
        own = "noniid-select" if method is random_half and split == "label" else problem
        fixed = method is equal_batches or method in METHODS
        plans = [
            plan(fleets, constants, own, method, integer=True, seed=constants.rounds * seed)
            for seed in (seeds[:1] if fixed else seeds)
        ] * (len(seeds) if fixed else 1)
        if broken := next((p for p in plans if p.status in (Status.ERROR, Status.INVALID)), None):
            raise InputError(f"{broken.method} gave no plan: {broken.reason}")
        rngs = (np.random.default_rng([seed, 1]) for seed in seeds)
        excess, accuracy = zip(*map(federation.run, plans, rngs), strict=True)
        curves.append(Curves.of(plans, excess, accuracy, list(map(federation.bound, plans))))
    return curves
