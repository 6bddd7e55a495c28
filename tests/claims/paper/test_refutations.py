"""A refutation is a proof: a false formula makes one, but no error of a solver or of floats."""

from dataclasses import replace
from decimal import Decimal
from itertools import product

import numpy as np
import pytest

import wflopt
from wflopt import CLAIMS, Fleet, Instance, Schedule, TotalBatch, Weights, verify
from wflopt.claims.oracle import Oracle, precise_oracle
from wflopt.claims.paper import guarantee_claims
from wflopt.claims.paper.claim import Finding
from wflopt.closed_form import iid, noniid, ordering, selection
from wflopt.solvers.methods import convex


def scaled(function, factor):
    return lambda *given, **named: factor * function(*given, **named)


def by_rate(fleet, devices=None):
    return np.argsort(fleet.rate)


def with_later_batches_cut(fleet, order, first):
    schedule = Schedule.back_to_back(fleet, order, first / fleet.rate[order[0]])
    return schedule.with_batch(np.append(first, 0.99 * schedule.batch[1:]))


def solved_with(**changed):
    """`solve`, with fields of its result changed by these functions."""

    def solve(*given, **named):
        result = wflopt.solve(*given, **named)
        return replace(result, **{name: change(result) for name, change in changed.items()})

    return solve


BREAKS = [
    ("theorem1", iid, "upload_order", by_rate),
    ("theorem2", iid, "first_start", scaled(iid.first_start, 1.01)),
    ("theorem2", iid, "first_start", scaled(iid.first_start, 0.99)),
    ("theorem3", iid, "total_batch", scaled(iid.total_batch, 1.001)),
    ("proposition1", selection, "falling_ratio", by_rate),
    ("lemma1-submodular", Oracle, "by_ratio", lambda oracle, devices: sorted(devices)),
    ("theorem4-printed", Oracle, "best_set", property(lambda own: max(own.sets(), key=own.f))),
    ("theorem4-repaired", selection, "algorithm1", lambda *given: np.array([0])),
    ("theorem4-repaired", selection, "double_greedy", lambda items, *rest: [0]),
    ("theorem4-repaired", selection, "double_greedy", lambda items, *rest: range(len(items))),
    ("theorem5", noniid, "remaining_batches", with_later_batches_cut),
    ("theorem6-corrected", noniid, "balance_point", scaled(noniid.balance_point, 1.001)),
    ("proposition2", noniid, "balance_point", scaled(noniid.balance_point, 0.9)),
    ("proposition3-intended", ordering, "base_order", by_rate),
    ("proposition3-intended", ordering, "algorithm2_corrected", ordering.algorithm2),
    (
        "approximate-guarantee",
        guarantee_claims,
        "solve",
        solved_with(lower_bound=lambda result: 1.001 * result.objective),
    ),
    (
        "approximate-guarantee",
        guarantee_claims,
        "solve",
        solved_with(lower_bound=lambda result: 0.98 * result.lower_bound),
    ),
]
TRUE = sorted({claim for claim, *_ in BREAKS})


@pytest.mark.parametrize(("claim", "owner", "name", "broken"), BREAKS)
def test_a_true_claim_is_refuted_once_its_formula_is_broken(
    claim, owner, name, broken, monkeypatch
):
    monkeypatch.setattr(owner, name, broken)
    monkeypatch.setattr(
        "wflopt.claims.paper.counterexamples.shrink", lambda space, trial, test: trial
    )
    assert verify(claim, trials=24).verdict == "refuted"


def test_the_convex_model_tests_the_oracles_own_formula(monkeypatch):
    usual = Oracle.best_batches
    monkeypatch.setattr(Oracle, "best_batches", lambda *given: [2 * x for x in usual(*given)])
    assert verify("theorem5", instance=wflopt.generate(size=3)).verdict == "refuted"


def far_apart(claim, seed, powers):
    rng = np.random.default_rng(seed)
    numbers = 10 ** rng.uniform(-powers, powers, (3, rng.choice([3, 4, 12])))
    fleet = Fleet(*numbers)
    for column in CLAIMS[claim].equal[-1:]:
        fleet = fleet.replace(**{column: numbers[0, 0]})
    return Instance(fleet, "iid", Weights(*10 ** rng.uniform(-powers, powers, 2)))


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("seeds", [3, pytest.param(40, marks=pytest.mark.slow)])
@pytest.mark.parametrize("claim", TRUE)
def test_a_true_claim_holds_on_numbers_that_are_far_apart(claim, seeds):
    for seed, powers in product(range(seeds), (6, 25)):
        assert verify(claim, instance=far_apart(claim, seed, powers), trials=1).verdict == "holds"


def test_theorem5_holds_where_the_solver_misses_a_first_batch_that_hardly_matters():
    fleet = Fleet([76.2736, 0.173791, 6.34e-5], [9.1e-5, 2.6e-4, 0.0316], [1.9e-6, 0.186, 0.00575])
    instance = Instance(fleet, "noniid", Weights(1.75, 0.0015))
    assert verify("theorem5", instance=instance).verdict == "holds"


@pytest.mark.parametrize("factor", [1 - 1e-6, 1.001, 0.5, -1, 0, None])
def test_a_solvers_error_neither_refutes_a_true_claim_nor_saves_a_false_one(factor, monkeypatch):
    usual = convex.convex_schedule

    def faulty(instance, order):
        if factor is None:
            raise RuntimeError("Clarabel found no solution")
        found = usual(instance, order)
        return Schedule(order, factor * found.batch, found.upload_start / 2)

    monkeypatch.setattr(convex, "convex_schedule", faulty)
    instance = wflopt.generate(size=3)
    for claim in ("theorem2", "theorem3", "proposition2", "theorem5", "theorem6-corrected"):
        assert verify(claim, instance=instance).verdict == "holds"
    assert verify("theorem6", instance=instance).verdict == "refuted"


@pytest.mark.parametrize("instance", [None, wflopt.generate(size=4), wflopt.generate(size=9)])
def test_a_failure_in_floats_is_no_refutation(instance, monkeypatch):
    def only_in_floats(oracle):
        return Finding(Decimal(0) if oracle.precise else 1e-6, "")

    monkeypatch.setitem(CLAIMS["theorem1"].readings, "", only_in_floats)
    assert verify("theorem1", instance=instance, trials=6).verdict == "holds"

    monkeypatch.setitem(CLAIMS["theorem1"].readings, "", lambda oracle: Finding(1e-6, ""))
    with pytest.raises(TypeError, match="in the oracle's numbers"):
        verify("theorem1", instance=instance, trials=6)


@pytest.mark.parametrize("problem", ["iid", "noniid"])
@pytest.mark.parametrize("loss_weight", [1e-3, 1e5])
def test_the_oracles_formulas_give_the_price_of_a_feasible_schedule(problem, loss_weight):
    instance = Instance(wflopt.generate("wide", 5).fleet, problem, Weights(loss_weight, 2))
    with precise_oracle(instance) as oracle:
        order = oracle.by_ratio(oracle.everyone)
        by_formula = oracle.f(order) if problem == "iid" else oracle.noniid(order).objective
        batches = oracle.best_batches(order)
        assert abs(oracle.price(order, batches) / by_formula - 1) < 1e-50
    schedule = Schedule.earliest(instance.fleet, np.array(order), np.array(batches, dtype=float))
    assert wflopt.check(instance, schedule).objective == pytest.approx(float(by_formula), rel=1e-12)


def test_batches_that_are_short_of_the_total_are_priced_as_if_they_met_it():
    with precise_oracle(Instance(Fleet([2], [1]), "iid", TotalBatch(10))) as oracle:
        assert oracle.price([0], [8]) == 6
