"""How far proofs reach under a user's rules, and what one row adds to `evaluate`."""

import argparse
import json
from dataclasses import replace
from functools import partial
from typing import Any

from speed.measures import Lines, seconds
from wflopt import Constraint, Fleet, Instance, Result, Weights, evaluate, generate, solve

_CALLS = 200


def rules(files: argparse.Namespace) -> Lines:
    """`exact` with 60 s, and `fast`, against the schedule that an independent program found."""
    for case in json.loads(files.rules.read_text()) if files.rules else ():
        instance = _instance_of(case)
        exact, fast = solve(instance), solve(instance, "fast")
        assert exact.objective is not None
        assert fast.objective is not None
        yield (
            f"{case['id']}: {_proof(exact)}, {exact.objective / case['value'] - 1:+.4%} on the "
            f"known; fast {fast.objective / exact.objective - 1:+.3%} in {fast.seconds:.2f} s"
        )


def counts(files: argparse.Namespace) -> Lines:
    """On large cells: at most half of the devices that would take part, and at least twice."""
    for problem, size in (("iid", 10_000), ("noniid-select", 1000)):
        for seed, loss_weight in enumerate((500, 4000), start=10):
            fleet = generate("cell", size, seed=seed).fleet
            plain = Instance(fleet, problem, Weights(loss_weight, 0.5, 1))
            usual = solve(plain, "fast").selected or 0
            for side, count in (("at_most", usual // 2), ("at_least", 2 * usual)):
                row = Constraint("count", selected=1, **{side: count})
                result = solve(replace(plain, constraints=[row]))
                yield f"{problem}, {side} {count} of {size:,}: {_proof(result)}"


def halving(files: argparse.Namespace) -> Lines:
    """The halving models with 60 s, and the root gaps of the models that they build on. In `iid`,
    a round has half of the energy that it would spend."""
    for problem, tool, size in (
        ("noniid-select", "cvxpy", 40),
        ("noniid-select", "pyomo", 25),
        ("iid", "cvxpy", 30),
        ("iid", "pyomo", 30),
    ):
        for seed, loss_weight in enumerate(3 * (500, 4000), start=20):
            fleet = generate("cell", size, seed=seed).fleet
            instance = Instance(fleet, problem, Weights(loss_weight, 0.5, 1))
            if problem == "iid":
                instance = _with_half_the_energy(instance)
            result, older = (
                solve(instance, tool),
                solve(instance, f"{tool}-free-order", time_limit=5),
            )
            assert result.objective is not None
            root, older_root = (
                1 - r.stats["root_bound"] / result.objective for r in (result, older)
            )
            yield (
                f"{tool}, {problem}, n = {size}, A = {loss_weight}: {_proof(result)}; "
                f"root gap {root:.1%}, and {older_root:.1%} with a free order"
            )


def _with_half_the_energy(plain: Instance) -> Instance:
    usual = solve(plain).schedule
    assert usual is not None
    upload, sample = plain.fleet.extra["upload_energy"], plain.fleet.extra["sample_energy"]
    joules = float(upload[usual.order].sum() + sample[usual.order] @ usual.batch)
    return replace(plain, constraints=[Constraint("energy", upload, sample, at_most=joules / 2)])


def orders(files: argparse.Namespace) -> Lines:
    """Everyone, with half of the energy that they would spend on computing."""
    for problem in ("iid", "noniid"):
        for size in (20, 1000):
            plain = generate("cell", size, problem, load=3000)
            usual, per_sample = (
                solve(plain, "closed-form").schedule,
                plain.fleet.extra["sample_energy"],
            )
            assert usual is not None
            joules = float(per_sample[usual.order] @ usual.batch)
            row = Constraint("energy", batch=per_sample, at_most=joules / 2)
            without, with_it = (
                seconds(partial(evaluate, instance, usual.order), _CALLS)
                for instance in (plain, replace(plain, constraints=[row]))
            )
            yield f"{problem}, n = {size:,}: {1000 * with_it:.2f} ms, {with_it / without:.1f} times"


def _instance_of(case: dict[str, Any]) -> Instance:
    columns = ("rate", "upload_time", "weight", "heterogeneity")
    fleet = Fleet(**{column: case[column] for column in columns if column in case})
    goal = Weights(case["loss_weight"], case["time_weight"], case.get("drift_weight", 0))
    rows = [Constraint(f"rule {number}", **rule) for number, rule in enumerate(case["rules"])]
    return Instance(fleet, case["problem"], goal, constraints=rows)


def _proof(result: Result) -> str:
    gap = "proved" if result.status == "optimal" else f"within {result.proven_gap:.3%}"
    return f"{gap} in {result.seconds:.1f} s"
