import json
from pathlib import Path

import numpy as np
import pytest

import wflopt
from wflopt.commands.parameters import parse_parameters

MINE = """
import wflopt

def phones(size, rng, speed=1.0, kinds=("a",)):
    print("drawing")
    return wflopt.Fleet(speed * rng.uniform(1, 2, size), 1, extra={"kinds": len(kinds)})

def nothing(size, rng):
    pass

def short(size, rng):
    return wflopt.Fleet([1], [1])

def crash(size, rng):
    return 1 / 0

def leaves(size, rng):
    raise SystemExit(0)

def negative(size, rng):
    return wflopt.Fleet([-1] * size, 1)

def only_size(size):
    pass
"""
# The sum of all numbers in the first release's fleet of 7 devices, with the seed 3.
RELEASED = {
    "uniform": 2166.958629786,
    "lognormal": 1921.342925962,
    "correlated": 2166.659404446,
    "proportional": 2236.132877767,
    "wide": 9238.05440891,
    "equal-rate": 1931.326660188,
    "equal-upload": 2166.410871011,
    "repeated": 1749.102122861,
}


@pytest.fixture(autouse=True)
def folder(command):
    Path("mine.py").write_text(MINE)


@pytest.mark.parametrize("family", RELEASED)
def test_a_built_in_family_draws_the_fleets_that_it_always_has(family):
    fleet = wflopt.generate(family, 7, seed=3).fleet
    total = np.sum([fleet.rate, fleet.upload_time, fleet.weight, fleet.heterogeneity])
    assert total == pytest.approx(RELEASED[family], rel=1e-12)


def test_a_users_family_is_the_same_by_every_name(command, monkeypatch):
    def phones(size, rng, speed):
        return wflopt.Fleet(speed * rng.uniform(1, 2, size), 1)

    expected = (3 * np.random.default_rng([5, 4]).uniform(1, 2, 4)).tolist()
    Path("my_families.py").write_text(MINE)
    for family in (phones, "mine.py:phones", "my_families:phones"):
        instance = wflopt.generate(family, 4, seed=5, parameters={"speed": 3})
        assert instance.fleet.rate.tolist() == expected
    flags = "-n 4 --seed 5 --param speed=3 --param kinds=[a,b] --min-devices 2"
    code, out, err = command("generate --family mine.py:phones", flags)
    stored = json.loads(out)
    assert (code, stored["devices"]["rate"], "drawing" in err) == (0, expected, True)
    assert stored["devices"]["extra"] == {"kinds": [2] * 4}
    assert stored["constraints"][0]["name"] == "min_devices"


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("mine.py:nothing", "must return a Fleet, but returned None"),
        ("mine.py:short", "asked for 20 devices, but returned 1"),
        ("mine.py:crash", "mine.py:crash failed: ZeroDivisionError: division by zero (mine.py, li"),
        ("mine.py:leaves", "SystemExit"),
        ("mine.py:negative", "mine.py:negative: rate[0]: must be greater than 0"),
        ("mine.py:only_size", "cannot be called with (size, rng)"),
        ("mine.py:absent", "no function 'absent'"),
        ("mine.py", "as in mine.py:function"),
        ("mine.py:phones --param sped=2", "'sped'"),
        ("uniform --param speed=2", "'speed'"),
        ("uniform --param speed", "key=value"),
        ("mine.py:phones --param speed=1 --param speed=2", "twice"),
        ("uniform --min-devices 2 --out a.csv", "cannot hold constraints"),
    ],
)
def test_a_bad_family_gets_a_clear_error(command, flags, cause):
    code, out, err = command("generate --family", flags)
    assert (code, out) == (2, "")
    assert cause in err


@pytest.mark.parametrize(
    ("text", "value"),
    [
        *[("3", 3), ("1e6", 1e6), ("-.5", -0.5), ("True", True), ("false", False)],
        *[("[1, 2.5, true]", [1, 2.5, True]), ("[a,b]", ["a", "b"]), ("[[1], []]", [[1], []])],
        *[("swap", "swap"), ('"12"', "12"), ("a=b", "a=b"), ("0,5", "0,5"), ("[1", "[1")],
    ],
)
def test_a_parameter_is_what_it_reads_as(text, value):
    assert repr(parse_parameters([f"key={text}"])) == repr({"key": value})
