"""Each method's colour, marker and dash."""

from wflopt import METHODS
from wflopt.plots.looks import looks
from wflopt.solvers.methods.registry import QUICK, tagged


def test_methods_that_appear_together_are_distinct_even_in_grey():
    others = ["mine", "yours", *(f"grid (k={k})" for k in range(12))]
    everyone = looks([*others, *METHODS])
    in_grey = {(look["marker"], look["linestyle"], look["fillstyle"]) for look in everyone.values()}
    assert len(in_grey) == len(everyone)
    assert all(everyone[name] == looks([name])[name] for name in METHODS)
    usual = looks([*tagged(QUICK)[:10], "mine", "yours"])
    assert len({look["color"] for look in usual.values()}) == len(usual)


def test_only_exact_is_black():
    assert [name for name, look in looks(METHODS).items() if look["color"] == "#000000"] == [
        "exact"
    ]
