"""Small instances that settle each claim, with their values worked out by hand or brute force."""

from dataclasses import replace
from fractions import Fraction
from math import sqrt

import numpy as np
import pytest
from pytest import approx  # noqa: PT013

from wflopt import (
    Constraint,
    Fleet,
    Instance,
    Schedule,
    TotalBatch,
    Weights,
    check,
    evaluate,
    solve,
    verify,
)
from wflopt.claims.paper import cuts
from wflopt.closed_form import iid, noniid
from wflopt.solvers.methods.convex import convex_schedule

BOTH = np.arange(2)


def case(rate, upload_time, loss_weight=1, weight=None):
    fleet = Fleet(rate, upload_time, weight or 1)
    return Instance(fleet, "noniid" if weight else "iid", Weights(loss_weight, 1))


def refutes(claim, instance):
    return verify(claim, instance=instance).verdict == "refuted"


def h(instance, method):
    return solve(instance, "closed-form").objective - solve(instance, method).objective


def test_theorem1_is_about_the_total_and_fixed_batches_go_by_computing_time():
    fleet, batch = Fleet([1, 2], [1, 1]), np.array([5.0, 2.0])
    ends = [Schedule.earliest(fleet, o, batch[o]).ends(fleet)[-1] for o in (BOTH, BOTH[::-1])]
    assert ends == [7, 6]


def test_introduction_order():
    instance = Instance(Fleet([1, 2], [1, 1]), "iid", TotalBatch(2))
    assert (evaluate(instance, [1, 0]), evaluate(instance, [0, 1])) == approx((7 / 3, 2))
    assert refutes("introduction-order", case([1, 2], [1, 1]))


def test_remark3():
    slow, quick = (iid.totals(Fleet([rate, rate], 1), BOTH) for rate in (1, 3))
    assert (iid.total_batch(slow, Weights(1, 1)), slow.overlap_batch) == approx((sqrt(2), 1))
    assert iid.total_batch(quick, Weights(1, 1)) == quick.overlap_batch == 3
    assert refutes("remark3", case([1, 1], [1, 1]))


def test_equation4():
    instance = case([1, 1], [2, 1])
    assert evaluate(instance, BOTH) == 3.5
    assert f"{2 + sqrt(2):.7f} and the true value is 3.5" in str(
        verify("equation4", instance=instance)
    )


def test_lemma1():
    instance = case([1, 1], [1, 1])
    h_of_one = evaluate(instance, BOTH) - evaluate(instance, [0])
    assert h_of_one == approx(sqrt(2) - 3 / 2)
    assert refutes("lemma1-nonnegative", instance)
    # With h(empty) = h(N) = 0, submodularity would need h({1}) + h({2}) >= 0.
    assert 2 * h_of_one < 0
    assert not refutes("lemma1-submodular", case([1, 1, 1], [1, 1, 1]))


@pytest.mark.parametrize(
    ("method", "instance", "ratio"),
    [
        ("algorithm1", case([1, 1], [2, 1]), 0),
        ("algorithm1-zero", case([1, 1, 1], [2, 2, 1], 6), approx(0.189, abs=5e-4)),
        ("algorithm1-reversed", case([1, 4], [1, 3]), approx(1 / 5)),
    ],
)
def test_theorem4(method, instance, ratio):
    assert h(instance, method) / h(instance, "enumerate") == ratio
    assert verify("theorem4", instance=instance).readings[method].counterexample
    assert not refutes("theorem4-printed", instance)
    assert not refutes("theorem4-repaired", instance)


@pytest.mark.parametrize("k", [2, 8, 1000])
def test_theorem4_cost(k):
    instance = case([1, 1], [k, 1])
    assert solve(instance, "algorithm1").objective == approx(k + 1 + 1 / k)
    assert solve(instance, "enumerate").objective == approx(3)
    assert refutes("theorem4-cost", instance) == (k >= 8)


def test_the_tight_cut():
    slack = Fraction(1, 100)
    assert cuts.cut_ratio(5, cuts.tight_example(slack)) == 2 / (6 - 2 * slack)


def test_selection_grows():
    fleet = Fleet([1, 1, 4], [2, 2, 4])
    assert [solve(Instance(fleet, "iid", TotalBatch(d)), "enumerate").selected for d in (3, 5)] == [
        2,
        1,
    ]
    assert refutes("selection-grows", case([1, 1, 4], [2, 2, 4]))


def test_theorem5_needs_the_best_first_batch():
    instance = case([1, 1], [1, 1], 36, [1, 1])
    assert check(instance, noniid.remaining_batches(instance.fleet, BOTH, 1)).objective == 33 / 2
    fixed = replace(instance, constraints=[Constraint("first", batch={0: 1}, at_most=1)])
    assert check(instance, convex_schedule(fixed, BOTH)).objective == approx(16)
    assert not refutes("theorem5", instance)


def test_theorem6():
    instance = case([1, 1], [1, 1], 16, [1, 1])
    printed = noniid.first_batch(instance.fleet, BOTH, instance.goal, as_printed=True)
    assert check(
        instance, noniid.remaining_batches(instance.fleet, BOTH, printed)
    ).objective == approx(9)
    assert evaluate(instance, BOTH) == approx(7.242069, abs=5e-7)
    assert noniid.first_batch(instance.fleet, BOTH, Weights(4, 1), as_printed=True) == 0
    assert refutes("theorem6", instance)
    assert not refutes("theorem6-corrected", instance)


@pytest.mark.parametrize(
    ("claim", "method", "instance", "values"),
    [
        ("proposition3", "algorithm2", case([1, 1], [1, 1], 9, [1, 2]), (6.327276, 5.763298)),
        (
            "proposition4",
            "algorithm2-corrected",
            case([1, 1, 1], [1, 3, 1], 36, [1, 3, 2]),
            (11.086716, 11.038379),
        ),
    ],
)
def test_algorithm2(claim, method, instance, values):
    assert [solve(instance, m).objective for m in (method, "enumerate")] == approx(values, abs=5e-7)
    assert refutes(claim, instance)


def test_rounding():
    instance = case([1, 1], [1, 1], 1, [1, 2])
    assert solve(instance, "enumerate").schedule.batch[0] == approx(0.38065, abs=1e-5)
    assert refutes("rounding", instance)
