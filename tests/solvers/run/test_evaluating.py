"""Many orders at once get the objectives that the checker gives each."""

from dataclasses import replace

import numpy as np
import pytest
from cases import KINDS, random_instance
from constrained_cases import constrained_instance

from wflopt import (
    Constraint,
    Deadline,
    Fleet,
    Instance,
    InvalidScheduleError,
    evaluate,
    evaluate_many,
    generate,
    solve,
)


def random_orders(instance, seed, count=8):
    rng, size = np.random.default_rng(seed), len(instance.fleet)
    lengths = rng.integers(0, size + 1, count) if instance.selects else count * [size]
    return [rng.permutation(size)[:length] for length in lengths]


def assert_as_one_by_one(instance, orders):
    one_by_one = [evaluate(instance, order) for order in orders]
    assert evaluate_many(instance, orders).tolist() == pytest.approx(one_by_one, rel=1e-11, abs=0)


@pytest.mark.parametrize(("problem", "goal"), KINDS)
def test_they_agree_on_mild_and_wild_fleets(problem, goal):
    for seed in range(60):
        instance = random_instance(seed, problem, goal=goal, caps=seed % 10 == 0)
        assert_as_one_by_one(instance, random_orders(instance, seed))
    for variant in (constrained_instance(0, problem, goal), replace(instance, integer=True)):
        assert_as_one_by_one(variant, random_orders(variant, 0, 3))


def test_an_array_of_more_orders_than_go_at_once():
    instance = generate("lognormal", 200, "noniid")
    assert_as_one_by_one(instance, np.array(random_orders(instance, 0, 160)))


@pytest.mark.parametrize("problem", ["iid", "noniid-select"])
def test_uploads_that_just_fill_a_deadline(problem):
    instance = Instance(Fleet(1, [0.1, 0.2, 0.3], name="abc"), problem, Deadline(0.3))
    assert_as_one_by_one(instance, [[0, 1], [2], [0, 2], ["b"]])


@pytest.mark.parametrize("method", ["exact", "pyomo", "cvxpy"])
def test_uploads_that_overfill_a_deadline_by_a_hair_do_not_fit(method):
    both = Constraint("both", selected=1, at_least=2)
    instance = Instance(Fleet([1, 100], [1, 1]), "iid", Deadline(2 - 5e-10), constraints=[both])
    assert solve(instance, method).schedule is None


@pytest.mark.parametrize(
    ("uploads", "deadline"),
    [
        ([0.3] * 3, 0.9),
        ([0.7, 0.1], 0.8),
        ([0.1, 0.2], 0.3),
        ([0.1, 0.1, 0.1, 0.7], 1),
    ],
)
def test_the_rounding_of_a_full_deadline_is_no_time_to_compute(uploads, deadline):
    everyone = Constraint("all", selected=1, at_least=len(uploads))
    instance = Instance(Fleet(20, uploads), "noniid-select", Deadline(deadline), False, [everyone])
    order = list(range(len(uploads)))
    assert evaluate(instance, order) == evaluate_many(instance, [order])[0] == np.inf
    for method in ("exact", "enumerate", "pyomo"):
        assert solve(instance, method).infeasible, method
    for method in ("fast", "random", "best-channel", "equal-batches"):
        assert solve(instance, method).status == "no_schedule", method


@pytest.mark.parametrize(
    ("order", "cause"),
    [
        ([0, 0, 1], "twice"),
        ([0, 1, 3], "3 is not"),
        ([-1, 0, 1], "-1 is not"),
        ([0, 1], "left out"),
    ],
)
def test_a_bad_order_is_named(order, cause):
    with pytest.raises(InvalidScheduleError, match=cause):
        evaluate_many(generate(size=3, problem="noniid"), [[0, 1, 2], order])


def test_the_rounding_of_many_uploads_leaves_no_time_for_equal_batches():
    """Added one by one, they come to 29999.999999950614."""
    instance = Instance(Fleet(np.ones(100_000), 0.3), "iid", Deadline(30_000))
    assert solve(instance, "equal-batches").status == "no_schedule"
