"""The axes of a sweep, and their tables."""

import pytest
from made_up_runs import point, run, table

from wflopt import InputError
from wflopt.benchmarks.report.measures.axes import find_axes
from wflopt.benchmarks.report.tables.by_method import axis_table
from wflopt.benchmarks.report.tables.cells import percent
from wflopt.plots.scales import Levels, level_texts


def keys(runs, key=None):
    return [axis.key for axis in find_axes(runs, key)]


def table_of(runs, key):
    return axis_table(runs, find_axes(runs, key)[0])


def test_every_axis_that_varies_is_found_and_any_can_be_asked_for():
    runs = table(
        *(point("a", 0.1, heat=heat, steps=5) for heat in (1, 2)),
        *(run("b", 0.1, setting=f"load={load}, min_devices=2") for load in (1, 1e6)),
        run("b", 0.1, setting="deadline=3"),
        run("b", 0.1, setting="the file's goal"),
    )
    assert keys(runs) == ["size", "load", "heat"]
    assert keys(runs, "method.steps") == keys(runs, "steps") == ["steps", "load", "heat"]
    with pytest.raises(InputError, match=r"'heet'.* size, load, deadline, heat, steps"):
        find_axes(runs, "heet")


def test_a_name_that_two_axes_have_needs_its_owner():
    runs = table(point("a", 0.1, k=1, size=3), run("b", 0.1, **{"family.k": 2}))
    with pytest.raises(InputError, match=r"method\.k or family\.k"):
        find_axes(runs, "k")
    asked = ("size", "method.size", "family.k")
    assert [find_axes(runs, key)[0].column for key in asked] == ["size", "method", "family"]


@pytest.mark.parametrize("name", ["family", "setting", "variant", "number_of_devices"])
def test_a_parameters_table_does_not_take_the_title_of_another(name):
    runs = table(*(point("a", 0.1, **{name: value}) for value in (1, 2)))
    assert table_of(runs, name).title == f"mean gap by {name.replace('_', ' ')} of the method"


def test_a_grid_of_two_parameters_has_a_curve_for_each_value_of_the_other():
    grid = [point("m.py:walk", x * y / 100, x=x, y=y) for x in (2, 1) for y in (3, 5)]
    made = table_of(table(*grid, run("greedy", 0.5)), "x")
    assert [made.header, *made.rows] == [
        ["method", "1", "2"],
        ["Walk (y=3)", percent(0.03), percent(0.06)],
        ["Walk (y=5)", percent(0.05), percent(0.1)],
        ["Greedy", percent(0.5), percent(0.5)],
    ]


def test_a_method_at_its_default_is_not_mistaken_for_its_grid():
    runs = table(run("a", 0.3), point("a", 0.1, k=1), point("a", None, k=2))
    assert table_of(runs, "k").rows == [
        ["a", percent(0.3), percent(0.3)],
        ["a (k=any)", percent(0.1), "no result (1/1 failed)"],
    ]


def test_on_a_familys_parameter_only_that_family_counts():
    own = [run("a", r / 10, family=f"cell (r={r})", **{"family.r": r}) for r in (1, 2)]
    made = table_of(table(*own, run("a", None, family="uniform")), "r")
    assert made.rows == [["1", percent(0.1)], ["2", percent(0.2)]]
    assert len(made.notes) == 1


@pytest.mark.parametrize("other", [{"family": "g"}, {"setting": "load=2"}])
def test_the_table_says_where_more_than_the_axis_changes(other):
    runs = [run("a", 0.1, size=size) for size in (5, 10, 20)]
    made = table_of(table(*runs, run("a", 0.9, size=20, **other)), "size")
    assert made.notes[-1].endswith("also change from 10 to 20.")


@pytest.mark.parametrize(("fleets", "has_interval"), [(19, False), (20, True)])
def test_repeats_and_loads_on_a_fleet_narrow_no_interval(fleets, has_interval):
    def cell(loads):
        runs = [
            run("a", fleet / 10, fleet, size=size, setting=f"load={load}")
            for fleet in range(fleets)
            for size in (5, 10)
            for load in loads
        ]
        return table_of(table(*runs), "size").rows[0][1]

    assert cell([1]) == cell([1, 2, 3, 4])
    assert ("[" in cell([1, 2, 3, 4])) == has_interval


@pytest.mark.parametrize(
    ("values", "scale", "texts"),
    [
        ([100, 0.01, 1], "log", "0.01 1 100"),
        ([1, 4, 7, 10], "linear", "1 4 7 10"),
        ([2, -2, 0], "linear", "\N{MINUS SIGN}2 0 2"),
        ([0, 0.01, 0.1, 1], "even", "0 0.01 0.1 1"),
        (["Infinity", 10, 123456], "even", "10 1.23e5 \N{INFINITY}"),
        ([1.0001, 1.0002], "linear", "1.0001 1.0002"),
        ([True, False, 1], "even", "1 true false"),
        (["swap", "flip"], "even", "swap flip"),
    ],
)
def test_any_values_get_a_scale_that_suits_them(values, scale, texts):
    runs = table(*(point("a", 0.1, k=value) for value in values))
    levels = find_axes(runs, "k")[0].levels(runs)
    assert (Levels.of(levels).scale, " ".join(level_texts(levels))) == (scale, texts)
