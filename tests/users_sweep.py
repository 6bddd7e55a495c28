"""A sweep of a user's own code, for the tests of its folder."""

import shutil
from contextlib import chdir
from functools import cache

import wflopt

MINE = """
from pathlib import Path
import wflopt
from shared import helper

def phones(size, rng):
    top = float(Path("data/top.txt").read_text())
    rate = rng.uniform(1, top, size)
    return wflopt.Fleet(rate, rng.uniform(1, 2, size), name="abcdefgh"[:size], extra={"joules": 2})

def budget(fleet):
    return [wflopt.Constraint("joules", selected={0: 2, 1: 2, 2: 2}, at_most=4)]

def guess(instance, rng, table):
    Path(".env").exists() and Path(".env").read_text()
    count = int(Path(table).read_text()) + helper.MORE
    if len(instance.fleet) == 3:
        open(Path(__file__).with_name("absent.txt"))
    return wflopt.Outcome(rng.permutation(len(instance.fleet))[:count], stats={"from": __file__})
"""
SUITE = """
description = "Kept in {project}/notes.txt"
include = ["shared", "{project}/data/count.txt"]
methods = [
    "fast",
    {{ method = "{project}/mine.py:guess", repeats = 2, parameters = {{ table = "{project}/data/count.txt" }} }},
]
[[instances]]
families = ["{project}/mine.py:phones"]
constraints = "{project}/mine.py:budget"
sizes = [5]
count = 1
[[instances]]
sizes = [3, 6]
count = 1
[[instances]]
problem = "noniid"
sizes = [4]
count = 1
deadlines = [0.01, 9]
[[instances]]
files = ["{project}/data/*.json"]
"""  # noqa: E501


@cache
def made_elsewhere(temporary):
    """A sweep of a user's code, all named by absolute paths. Its project is then deleted."""
    top = temporary / "users-sweep"
    project = top / "my project"
    for name, text in {
        "mine.py": MINE,
        "shared/helper.py": "MORE = 1",
        "data/top.txt": "9",
        "data/count.txt": "1",
        ".env": "KEY=swordfish",
        "s.toml": SUITE.format(project=project.as_posix()),
    }.items():
        (project / name).parent.mkdir(parents=True, exist_ok=True)
        (project / name).write_text(text)
    wflopt.write_instance(wflopt.generate("wide", 4, "noniid-select"), project / "data/hard.json")
    with chdir(project):
        wflopt.report(wflopt.bench(project / "s.toml", out=project / "out", jobs=1))
    shutil.move(project / "out", top / "moved")
    shutil.rmtree(project)
    return top / "moved"
