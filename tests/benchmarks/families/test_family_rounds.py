"""Families over the rounds of a run."""

import json
from pathlib import Path

import pytest

import wflopt

MINE = """
import wflopt

def slowing(size, rng, step=1):
    rate = rng.uniform(1, 2, size)
    for number in range(3):
        print("drawing")
        names = [f"={row}" for row in range(size)]
        cap = 7 if number == 1 else float("inf")
        yield wflopt.Fleet(rate, 1 + step * number, max_batch=cap, name=names)

def crash(size, rng):
    yield wflopt.Fleet([1] * size, 1)
    yield 1 / 0

def wrong(size, rng):
    yield [1] * size

def empty(size, rng):
    yield from ()

def shrinking(size, rng):
    yield wflopt.Fleet([1] * size, 1)
    yield wflopt.Fleet([1], 1)

def forgetful(size, rng):
    yield wflopt.Fleet([1] * size, 1, extra={"energy": 1})
    yield wflopt.Fleet([1] * size, 1)
"""
CONSTANTS = "--xi 0.99 --smoothness 2 --strong-convexity 0.5 --step-size 0.4 --sigma 3"


@pytest.fixture(autouse=True)
def folder(command):
    Path("mine.py").write_text(MINE)


def table(fleet):
    return {key: values.tolist() for key, values in {**fleet.columns(), **fleet.extra}.items()}


@pytest.mark.parametrize("family", ["cell", "lognormal", "mine.py:slowing"])
def test_the_file_has_the_rounds_that_python_gives_and_the_first_is_the_usual_fleet(
    command, family
):
    assert command("generate -n 4 --seed 2 --rounds 3 --out f.csv --family", family)[0] == 0
    fleets = wflopt.generate_rounds(family, 4, 3, seed=2)
    assert list(map(table, wflopt.read_rounds("f.csv"))) == list(map(table, fleets))
    assert table(fleets[0]) == table(wflopt.generate(family, 4, seed=2).fleet)
    assert table(fleets[1]) == table(wflopt.generate_rounds(family, 4, 2, seed=2)[1])
    assert (table(fleets[0]) == table(fleets[2])) == (family == "lognormal")


def test_a_users_rounds_are_printed_as_csv_and_nothing_else(command):
    code, out, err = command("generate --family mine.py:slowing --param step=2 -n 1 --rounds 3")
    header, *rows = (line.split(",") for line in out.splitlines())
    assert (code, header[:4]) == (0, ["round", "name", "rate", "upload_time"])
    assert [(row[0], row[1], float(row[3])) for row in rows] == [
        ("1", "'=0", 1),
        ("2", "'=0", 3),
        ("3", "'=0", 5),
    ]
    assert err.count("drawing") == 3


def test_plan_compare_and_train_read_the_file(command):
    command("generate --family cell -n 4 --rounds 3 --out f.csv")
    constants = wflopt.Constants(0.99, 2, 0.5, 0.4, 3, rounds=3)
    expected = wflopt.plan(wflopt.generate_rounds("cell", 4, 3), constants).objective
    assert (
        json.loads(command("plan f.csv --rounds 3 --json", CONSTANTS)[1])["objective"] == expected
    )
    assert command("compare f.csv --all-rounds --rounds 3 --methods greedy", CONSTANTS)[0] == 0
    code, out, _ = command("train f.csv --split iid --seeds 1")
    assert (code, "4 devices, 3 rounds" in out) == (0, True)


def test_the_instance_of_one_round_has_that_rounds_fleet(command):
    command("generate --family cell -n 4 --rounds 5 --round 3 --out a.json", CONSTANTS)
    third = wflopt.generate_rounds("cell", 4, 3)[2]
    assert table(wflopt.read_fleet("a.json")) == table(third)
    # A fleet that does not change is drawn once, however late the round.
    assert command("generate --rounds 1000000000 --round 1000000000", CONSTANTS)[0] == 0


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("mine.py:crash --rounds 2", "mine.py:crash failed: ZeroDivisionError"),
        ("mine.py:wrong", "must yield a Fleet, but yielded a list"),
        ("mine.py:empty", "yielded no fleet for round 1"),
        ("mine.py:slowing --rounds 4", "yielded no fleet for round 4"),
        ("mine.py:shrinking --rounds 2", "asked for 20 devices, but yielded 1"),
        ("mine.py:forgetful --rounds 2", "'energy' in only one of the rounds 1 and 2"),
        ("cell --rounds 0", "rounds must be from 1 to 100,000, but is 0"),
        ("uniform --rounds 100001", "rounds must be from 1 to 100,000"),
        ("uniform --rounds 100000 -n 101", "over the limit of 10,000,000"),
        ("cell --rounds 2 --out a.json", "let --out end in .csv"),
        ("cell --rounds 2 --min-devices 2", "cannot hold --min-devices"),
        ("cell --rounds 2 --xi 0.5", "cannot hold --xi"),
    ],
)
def test_bad_rounds_get_a_clear_error(command, flags, cause):
    code, out, err = command("generate --family", flags)
    assert (code, out) == (2, "")
    assert cause in err
