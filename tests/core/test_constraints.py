import json
import pickle
from dataclasses import replace

import numpy as np
import pytest

from wflopt import (
    Constraint,
    Fleet,
    InputError,
    Instance,
    InvalidScheduleError,
    Schedule,
    Weights,
    check,
    read_instance,
    write_instance,
)

PLAIN = Instance(Fleet([2, 3, 4], [1, 2, 1]), "iid", Weights(48, 0.5))
SCHEDULE = Schedule([2, 0], [4, 3], [1, 2])
"""Devices 0 and 2 take part, with 3 and 4 samples, and the round takes 3 s."""


def under(*constraints):
    return replace(PLAIN, constraints=constraints)


@pytest.mark.parametrize(
    ("terms", "total"),
    [
        ({"selected": 1}, 2),
        ({"selected": [5, 7, -11]}, -6),
        ({"selected": {1: 7, 2: 3}}, 3),
        ({"batch": 1}, 7),
        ({"batch": np.array([1, 100, 10])}, 43),
        ({"batch": {0: -2}}, -6),
        ({"round_time": 2}, 6),
        ({"selected": {0: 100}, "batch": {2: 10}, "round_time": -1}, 137),
    ],
)
def test_the_checker_holds_each_kind_of_row_from_both_sides(terms, total):
    exactly = Constraint("mine", **terms, at_least=total, at_most=total)
    assert check(under(exactly), SCHEDULE) == check(PLAIN, SCHEDULE)
    for limit in ({"at_most": total - 1e-6}, {"at_least": total + 1e-6}):
        with pytest.raises(InvalidScheduleError, match=f"'mine' is broken: its sum is {total},"):
            check(
                under(replace(exactly, name="kept"), Constraint("mine", **terms, **limit)), SCHEDULE
            )


def test_a_row_in_tiny_units_is_held_as_firmly():
    with pytest.raises(InvalidScheduleError, match="joules"):
        check(under(Constraint("joules", selected=1e-12, at_most=1.5e-12)), SCHEDULE)


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: Constraint("a", selected=1), "needs at_least or at_most"),
        (lambda: Constraint("a", selected=1, at_least=2, at_most=1), "at_least above"),
        (lambda: Constraint(np.ones(3), at_most=1), "first argument is its name"),
        (lambda: Constraint("a", selected=[1, np.nan], at_most=1), "selected must be finite"),
        (lambda: Constraint("a", batch="many", at_most=1), "batch is a number, a list"),
        (lambda: Constraint("a", batch={"phone": 1}, at_most=1), "no zero-based row"),
        (lambda: Constraint("a", batch={-1: 1}, at_most=1), "no zero-based row"),
        (lambda: Constraint("a", round_time=[1], at_most=1), "round_time must be a number"),
        (lambda: Constraint("a", selected=1, at_most=-np.inf), "at_most must be finite"),
        (lambda: under(Constraint("a", selected=[1, 2], at_most=1)), "2 values for 3 devices"),
        (lambda: under(Constraint("a", batch={3: 1}, at_most=1)), "row 3, but the last is 2"),
        (lambda: under("at most 3"), "each be a Constraint"),
    ],
)
def test_a_bad_constraint_names_its_cause(make, cause):
    with pytest.raises(InputError, match=cause):
        make()


def test_constraints_and_extra_columns_survive_a_file_and_a_pickle(tmp_path):
    instance = replace(
        under(
            Constraint("a", selected=[1, 2, 3], round_time=-1, at_least=0),
            Constraint("b", selected=2, batch={2: 0.5}, at_most=0),
        ),
        fleet=PLAIN.fleet.replace(extra={"energy": [7, 8, 9]}),
    )
    write_instance(instance, tmp_path / "a.json")
    for back in (read_instance(tmp_path / "a.json"), pickle.loads(pickle.dumps(instance))):
        assert back.constraints == instance.constraints
        assert back.fleet.take([2, 0]).extra["energy"].tolist() == [9, 7]


def test_only_an_instance_that_needs_format_2_is_written_in_it(tmp_path):
    for instance, version in ((PLAIN, 1), (under(Constraint("a", selected=1, at_most=2)), 2)):
        write_instance(instance, tmp_path / "a.json")
        assert json.loads((tmp_path / "a.json").read_text())["format"] == version


def test_only_rows_that_limit_one_batch_from_above_become_caps():
    caps = [
        Constraint("plain", batch={0: 2}, at_most=10),
        Constraint("negated", batch={1: -1}, at_least=-6),
        Constraint("big-M", selected={2: -7}, batch={2: 1}, at_most=0),
    ]
    others = [
        Constraint("from below", batch={0: 1}, at_least=1, at_most=4),
        Constraint("by another", selected={0: 1}, batch={1: 1}, at_most=3),
        Constraint("forces it in", selected={2: -9}, batch={2: 1}, at_most=-1),
        Constraint("zero", batch={0: 1}, at_most=0),
    ]
    simplified = under(*caps, *others).simplified
    assert (simplified.fleet.max_batch.tolist(), list(simplified.constraints)) == (
        [5, 6, 7],
        others,
    )
