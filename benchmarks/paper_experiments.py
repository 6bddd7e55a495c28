"""The experiments of the paper's Figs. 3-11, with the true optimum added to each.

The paper gives no parameter values, so these are ours, and the figures agree in kind only.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.random import Generator

from wflopt.benchmarks.archive import store
from wflopt.benchmarks.families.family import draw_fleet
from wflopt.benchmarks.provenance import machine
from wflopt.closed_form import baselines, iid, ordering
from wflopt.core import Fleet, InputError, Instance, Rows, Schedule, TotalBatch, Weights
from wflopt.core.checker import check
from wflopt.core.progress import each
from wflopt.files.json_files import to_json
from wflopt.solvers.batches.step import best_schedule
from wflopt.solvers.methods.convex import convex_schedule
from wflopt.solvers.run.solving import solve

FLEETS, DEVICES = 20, 10
GOAL = Weights(10_000, 0.5)
TOTALS = (250, 500, 1000, 2000, 3000, 4000, 6000, 8000, 12_000, 16_000)
LOSS_WEIGHTS = (10, 30, 100, 300, 1000, 3000, 10_000)
OPTIMUM = "true optimum"
PARAMETERS = [
    "The paper gives no parameter values. These are ours, so the figures agree in kind only.",
    f"Each point is the mean over {FLEETS} fleets of {DEVICES} devices from the family uniform, "
    f"with A = {GOAL.loss_weight:g}, B = {GOAL.time_weight:g} and no drift term.",
    "Figs. 4 and 5 upload in the base order; their true optimum also chooses the order and the "
    "total. Fig. 6 has equal upload times, as Proposition 3 assumes, and varies A, which sets "
    "each order's best total batch.",
    "* marks a method on instances for which the paper does not claim it. A point is left out "
    "if the method selected nobody in any fleet.",
]
_Point = tuple[str, str, float, Instance, Schedule | None]
"""The experiment, the series, x, and a schedule with the instance that prices it."""


def run_paper_suite(folder: Path, seed: int) -> None:
    facts = [*PARAMETERS, f"The fleets have the seeds from {seed} on."]
    manifest = store.Manifest(
        format=store.FIRST_WITH_ARCHIVE,
        suite="paper",
        description="\n".join(facts),
        time_limit=0,
        scaling=False,
        instances=[],
        methods={},
    )
    with store.claimed(folder):
        earlier = store.read_manifest(folder) if (folder / store.MANIFEST).exists() else manifest
        if (earlier.suite, earlier.description) != (manifest.suite, manifest.description):
            raise InputError(f"{folder} holds another sweep. Choose another --out")
        store.write_manifest(folder, manifest)
        made = {"processor": machine.processor(), "packages": machine.packages()}
        store.write_whole(folder / store.POINTS, to_json(made | {"points": run_experiments(seed)}))


def run_experiments(seed: int) -> list[dict[str, Any]]:
    """A row for each schedule, with the checker's figures."""
    rows = []
    for own_seed in each(range(seed, seed + FLEETS), "fleets"):
        fleet, rng = draw_fleet("uniform", DEVICES, own_seed), np.random.default_rng(own_seed)
        points = [*_orders(draw_fleet("equal-upload", DEVICES, own_seed), rng)]
        for total in TOTALS:
            for experiment in (_iid_batches, _noniid_batches, _totals, _selections):
                points += experiment(fleet, total, rng)
        for experiment_name, method, x, instance, schedule in points:
            row = {"instance": f"{experiment_name}/x={x:g}/seed={own_seed}", "method": method}
            row |= {"status": "no_schedule" if schedule is None else "feasible"}
            figures: dict[str, Any] = {"experiment": experiment_name, "x": x, "seed": own_seed}
            if schedule is not None:
                figures |= {**vars(check(instance, schedule)), "selected": len(schedule)}
                del figures["costs"]  # The paper has none.
            rows.append(row | figures)
    return rows


def _proved(instance: Instance) -> Schedule | None:
    result = solve(instance)
    if result.status != "optimal":
        raise RuntimeError(f"no optimum was proved for {instance.describe()}: {result.reason}")
    return result.schedule


def _splits(fleet: Fleet, order: Rows, total: float, rng: Generator) -> dict[str, Schedule | None]:
    batches = {
        "random": baselines.random_batches(len(order), total, rng),
        "equal": baselines.equal_batches(len(order), total),
        "increasing": baselines.increasing_batches(len(order), total),
    }
    return {name: Schedule.earliest(fleet, order, own) for name, own in batches.items()}


def _points(name: str, x: float, instance: Instance, schedules: dict[str, Any]) -> Iterator[_Point]:
    return ((name, method, x, instance, schedule) for method, schedule in schedules.items())


def _iid_batches(fleet: Fleet, total: float, rng: Generator) -> Iterator[_Point]:
    order, at_total = iid.upload_order(fleet), Instance(fleet, "iid", TotalBatch(total))
    schedules = {OPTIMUM: _proved(at_total), "Theorem 2": iid.split_batch(fleet, order, total)}
    return _points("iid-batches", total, at_total, schedules | _splits(fleet, order, total, rng))


def _noniid_batches(fleet: Fleet, total: float, rng: Generator) -> Iterator[_Point]:
    order, instance = ordering.base_order(fleet), Instance(fleet, "noniid", GOAL)
    convex = convex_schedule(instance, order, total_batch=total)
    schedules = {OPTIMUM: _proved(instance), "best split (convex model)": convex}
    return _points("noniid-batches", total, instance, schedules | _splits(fleet, order, total, rng))


def _orders(fleet: Fleet, rng: Generator) -> Iterator[_Point]:
    for loss_weight in LOSS_WEIGHTS:
        instance = Instance(fleet, "noniid", Weights(loss_weight, GOAL.time_weight))
        schedules = {OPTIMUM: _proved(instance)}
        for method in ("algorithm2", "algorithm2-corrected"):
            schedules[method] = solve(instance, method).schedule
        for name, order in {
            "random": baselines.random_order(fleet, rng),
            "falling weight": baselines.falling_weight_order(fleet),
            "reversed base order": baselines.reversed_base_order(fleet),
        }.items():
            schedules[name] = best_schedule(instance, order)
        yield from _points("orders", loss_weight, instance, schedules)


def _totals(fleet: Fleet, total: float, rng: Generator) -> Iterator[_Point]:
    for size in (DEVICES // 2, DEVICES):
        part = fleet.take(range(size))
        schedules = {
            f"{OPTIMUM} among {size}": _proved(Instance(part, "iid", TotalBatch(total))),
            f"all {size} devices": iid.split_batch(part, iid.upload_order(part), total),
        }
        yield from _points("totals", total, Instance(part, "iid", GOAL), schedules)


def _selections(fleet: Fleet, total: float, rng: Generator) -> Iterator[_Point]:
    at_total = Instance(fleet, "iid", TotalBatch(total))
    schedules = {OPTIMUM: _proved(at_total)}
    for method in ("greedy", "algorithm1", "algorithm1-zero", "algorithm1-reversed"):
        result = solve(at_total, method)
        schedules[method + " *" * bool(result.outside_claim)] = result.schedule
    for name, order in {
        "best prefix": baselines.best_prefix(fleet, TotalBatch(total)),
        "random": baselines.random_selection(fleet, rng),
    }.items():
        schedules[name] = iid.split_batch(fleet, order, total)
    return _points("selections", total, Instance(fleet, "iid", GOAL), schedules)
