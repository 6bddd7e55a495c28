import json
import pickle
from dataclasses import replace

import numpy as np
import pytest
from cases import KINDS, random_instance

from wflopt import Constants, Fleet, InputError, Weights, read_instance, write_instance
from wflopt.core import display
from wflopt.core.errors import LaterFormatError, naming
from wflopt.core.tables import Table, csv_text, latex_text
from wflopt.files.json_files import instance_to_dict

CONSTANTS = Constants(xi=0.25, smoothness=4, strong_convexity=1, step_size=0.1, sigma=3, rounds=10)


def test_weights_follow_from_the_papers_constants():
    weights = CONSTANTS.weights(8)
    assert weights.loss_weight == pytest.approx(0.25 * 2 * 0.81 * 0.01 * 9)
    assert weights.drift_weight == pytest.approx(0.25 * 16 * 0.01 * 0.81)
    assert weights.time_weight == 0.75


def test_a_named_error_still_tells_of_a_later_format():
    with pytest.raises(LaterFormatError, match=r"^a\.json: too new$"), naming("a.json"):
        raise LaterFormatError("too new")


def test_the_decay_has_a_floor():
    assert replace(CONSTANTS, rounds=10**6).weights(1).loss_weight == pytest.approx(
        0.045e-30, rel=1e-12, abs=0
    )


@pytest.mark.parametrize(
    ("build", "field"),
    [
        (lambda: replace(CONSTANTS, xi=0), "xi"),
        (lambda: replace(CONSTANTS, xi=1), "xi"),
        (lambda: replace(CONSTANTS, step_size=0.3), "step_size"),
        (lambda: replace(CONSTANTS, strong_convexity=5), "strong_convexity"),
        (lambda: replace(CONSTANTS, strong_convexity=4, step_size=0.25), "less than 1"),
        (lambda: CONSTANTS.weights(11), "round"),
        (lambda: Weights(np.nan, 1), "loss_weight"),
        (lambda: Weights(1, 0), "time_weight"),
        (lambda: Weights(1, 1, -1), "drift_weight"),
        (lambda: Fleet([1, 0], [1, 1]), r"rate\[1\]: must"),
        (lambda: Fleet([1], [np.inf]), "upload_time"),
        (lambda: Fleet([1], [1e300]), "upload_time"),
        (lambda: Fleet([1, 2], [1, 2, 3]), "upload_time has 3 values"),
        (lambda: Fleet([1], [1], heterogeneity=[np.nan]), "heterogeneity"),
        (lambda: Fleet([], []), "no devices"),
        (lambda: Fleet([1, 2], 1, name=["a", "a"]), "duplicate"),
    ],
)
def test_bad_values_name_their_field(build, field):
    with pytest.raises(InputError, match=field):
        build()


def test_a_fleet_cannot_be_changed():
    rate = np.array([1.0, 2.0])
    fleet = Fleet(rate, 1)
    rate[0] = 9
    for copy in (fleet, pickle.loads(pickle.dumps(fleet))):
        assert copy.rate.tolist() == [1, 2]
        with pytest.raises(ValueError, match="read-only"):
            copy.rate[0] = 9


@pytest.mark.parametrize(("problem", "goal"), KINDS)
def test_an_instance_survives_its_file(problem, goal, tmp_path):
    instance = random_instance(1, problem, 6, goal, caps=True)
    write_instance(instance, tmp_path / "a.json")
    back = read_instance(tmp_path / "a.json")
    assert (back.problem, back.goal) == (problem, instance.goal)
    for column, values in instance.fleet.columns().items():
        assert back.fleet.columns()[column].tolist() == values.tolist()


def test_instance_format_1_opens(tmp_path):
    (tmp_path / "a.json").write_text(
        '{"format": 1, "problem": "noniid", "integer": true,'
        ' "goal": {"kind": "weights", "loss_weight": 4, "time_weight": 0.5, "drift_weight": 1},'
        ' "devices": {"name": ["a", "b"], "rate": [1, 2], "upload_time": [3, 4],'
        ' "weight": [5, 6], "heterogeneity": [7, 8], "max_batch": [9, null]}}'
    )
    instance = read_instance(tmp_path / "a.json")
    assert (instance.problem, instance.goal, instance.integer) == (
        "noniid",
        Weights(4, 0.5, 1),
        True,
    )
    assert np.ravel(list(instance.fleet.columns().values())).tolist() == [*range(1, 10), np.inf]


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"format": 1', '"format": 4', "reads formats up to 3"),
        ('"weight"', '"wieght"', "devices.wieght"),
        ('"weight"', '"rate"', "'rate' appears twice"),
        ("25.5", '"25.5"', "devices.rate.0"),
        ("25.5", "NaN", r"rate\[0\]"),
        ("}}", "", "not valid JSON"),
    ],
)
def test_a_bad_instance_file_names_the_cause(old, new, cause, phones, tmp_path):
    (tmp_path / "a.json").write_text(json.dumps(instance_to_dict(phones)).replace(old, new))
    with pytest.raises(InputError, match=cause):
        read_instance(tmp_path / "a.json")


def test_text_stays_text_in_every_form():
    table = Table("t", ["name"], [["<b>a_b&100%|\x1b[2J"]])
    assert "<b>a_b&100%|\\x1b[2J" in str(table)
    assert "&lt;b&gt;a_b&amp;100%" in table._repr_html_()
    assert r"\<b\>a\_b\&100%\|" in table.markdown()
    assert r"a\_b\&100\%\textbar{}" in latex_text(table.rows[0][0])
    assert [csv_text(cell) for cell in ("=1+1", "a=1", -1.5)] == ["'=1+1", "a=1", -1.5]


@pytest.mark.parametrize(
    ("share", "text"),
    [
        (367.6523, "36,800%"),
        (27_000, "2,700,000%"),
        (0.2, "20.0%"),
        (0.099996, "10.0%"),
        (-0.0000741, "-0.00741%"),
        (3e-7, "<0.0001%"),
        (1e-15, "0%"),
        (1.234e20, "1.23e+22%"),
    ],
)
def test_a_share_has_three_significant_digits(share, text):
    assert display.significant_percent(share) == text
