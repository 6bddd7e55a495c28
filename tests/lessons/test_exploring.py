"""The sliders of `explore`, moved from Python. test_exploring_in_a_browser.py drags one."""

import re
import sys
from dataclasses import replace

import pytest

import wflopt
from wflopt import Deadline, InputError, TotalBatch, Weights
from wflopt.core import display
from wflopt.plots.picture import Picture


@pytest.fixture(autouse=True)
def titles_for_pictures(monkeypatch):
    """Quicker than pixels, and a test can read them."""
    monkeypatch.setattr(Picture, "png", lambda one: str([a.get_title() for a in one.axes]).encode())


class Page:
    def __init__(self, *arguments):
        *self.rows, self.picture, self.table = wflopt.explore(*arguments).children

    @property
    def controls(self):
        return {one.description: one for row in self.rows for one in row.children}

    def move(self, label, value):
        self.controls[label].value = value

    def assert_shows(self, instance, method):
        right = wflopt.compare(instance, ["exact", method])
        _, best, other = (
            re.findall(">([^<]+)</td", row) for row in self.table.value.split("<tr")[1:]
        )
        assert best[:3] == ["best", "optimal", display.objective(right[0].objective)]
        assert other[2:4] == [
            display.objective(right[1].objective),
            display.percent(right.gap(method)),
        ]
        drawn = re.findall(r"objective (\S+),", bytes(self.picture.value).decode())
        assert drawn == [display.number(result.objective, 6) for result in right]


@pytest.mark.parametrize(
    ("problem", "goal", "label", "moved"),
    [
        ("iid", Weights(100, 0.5), "loss weight", Weights(1000, 0.5)),
        ("iid", TotalBatch(100), "total batch", TotalBatch(1000)),
        ("noniid", Deadline(5, 7), "deadline", Deadline(50, 7)),
        ("noniid-select", Weights(100, 2, 3), "loss weight", Weights(10, 2, 3)),
    ],
)
def test_the_first_slider_moves_the_goals_own_number(phones, problem, goal, label, moved):
    instance = replace(phones, problem=problem, goal=goal)
    page = Page(instance, ["equal-batches"])
    page.move(label, getattr(moved, label.replace(" ", "_")))
    page.assert_shows(replace(instance, goal=moved), "equal-batches")


def test_each_device_keeps_its_moves_when_the_device_or_the_method_changes(phones):
    page = Page(phones)
    page.move("rate", 2.5)
    page.move("device", 1)
    assert (page.controls["rate"].value, page.controls["upload time"].value) == (1.25, 2.4)
    page.move("upload time", 0.24)
    page.controls["method"].label = "closed-form"
    fleet = phones.fleet.replace(rate=[2.5, 1.25, 15.75, 40], upload_time=[0.39, 0.24, 0.16, 0.28])
    page.assert_shows(replace(phones, fleet=fleet), "closed-form")
    assert "algorithm2" not in dict(page.controls["method"].options)
    assert phones.fleet.rate[0] == 25.5


def test_two_functions_of_one_name_can_each_be_chosen(phones):
    page = Page(phones, [lambda instance, rng: [0], lambda instance, rng: [1]])
    page.move("method", 1)
    assert display.objective(wflopt.evaluate(phones, [1])) in page.table.value


def test_a_method_that_fails_shows_its_reason_as_text_beside_the_best(phones):
    def mine(instance, rng):
        raise ValueError("<b>oops")

    page = Page(phones, mine)
    assert "ValueError: &lt;b&gt;oops" in page.table.value
    assert bytes(page.picture.value).count(b"objective") == 1


@pytest.mark.parametrize(
    ("goal", "label", "value", "says"),
    [
        (Deadline(5), "deadline", 0.05, "no_schedule.*best, fast: .*deadline"),
        (Weights(1e99, 1e99), "loss weight", 1e101, "loss_weight must be between"),
    ],
)
def test_an_impossible_setting_shows_its_reason_and_no_old_picture(
    phones, goal, label, value, says
):
    page = Page(replace(phones, goal=goal), ["fast"])
    start = page.controls[label].value
    page.move(label, value)
    assert re.search(says, page.table.value)
    assert page.picture.layout.display == "none"
    page.move(label, start)
    assert page.picture.layout.display is None


def test_what_cannot_be_explored_gets_a_clear_error(phones, monkeypatch):
    for arguments, cause in [
        ((phones.fleet,), "takes an Instance"),
        ((wflopt.generate(size=1001),), "at most 1,000"),
        ((phones, []), "at least one"),
        ((phones, ["gredy"]), "Did you mean greedy"),
        ((phones, [lambda instance: [0]]), "rng"),
    ]:
        with pytest.raises(InputError, match=cause):
            wflopt.explore(*arguments)
    monkeypatch.setitem(sys.modules, "ipywidgets", None)
    with pytest.raises(InputError, match=r"needs ipywidgets: pip install \"\.\[explore\]\""):
        wflopt.explore(phones)
