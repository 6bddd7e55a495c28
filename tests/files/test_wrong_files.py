"""A file of the wrong kind is told what was found in it, and what is needed."""

import json
from pathlib import Path

import pytest

from wflopt import write_instance

GOAL = "--loss-weight 1 --time-weight 1"
SUITE = "[[instances]]\nsizes = [2]\n"
WITH_PARAMETER = SUITE + '[[methods]]\nmethod = "exact"\nparameters.'
FILES = {
    "two.csv": "rate,upload_time\n1,2\n1,1\n",
    "rounds.csv": "round,rate,upload_time\n1,1,2\n2,4,1\n",
    "other.csv": "Phones\nclient_id;computation;link\n1,5;80,5;3,5\n",
    "tool.json": '{"clients": [], "format": "v2"}',
    "records.json": '[{"id": 1}]',
    "suite.toml": SUITE,
    "tool.toml": "[project]\n",
    "picture.png": "PNG\0\0",
    "deep.json": "[" * 50_000 + "]" * 50_000,
    "deep.toml": "a = " + "[" * 5000 + "]" * 5000,
    "dotted.toml": WITH_PARAMETER + "a." * 600 + "a = 1",
    "long.toml": "seed = " + "1" * 5000,
}


@pytest.fixture(autouse=True)
def files(command, phones):
    for name, text in FILES.items():
        Path(name).write_text(text)
    write_instance(phones, "phones.json")
    Path("result.json").write_text(command("solve phones.json --method greedy --json")[1])


@pytest.mark.parametrize(
    ("arguments", "found", "needed"),
    [
        ("solve other.csv", "row 2: ", "has 'client_id', 'computation', 'link'. It needs rate"),
        ("solve tool.json", "'clients', 'format'", "format, problem, goal, devices"),
        ("solve records.json", "a list that starts with an object that has 'id'", "an instance"),
        ("solve result.json", "the result of one round", "an instance"),
        ("generate --family result.json", "the result of one round", "an instance"),
        ("solve suite.toml", "a suite", "a CSV file"),
        ("solve picture.png", "a binary file", "a CSV file"),
        ("check phones.json phones.json", "found an instance", "solve --json"),
        ("bench two.csv", "not valid TOML", "a suite"),
        ("bench tool.toml", "'project'", "instances"),
        (f"solve rounds.csv {GOAL}", "2 rounds", "--round"),
        ("generate --family rounds.csv", "2 rounds", "Keep one round's rows\n"),
        ("solve deep.json", "deep.json", "nested too deeply"),
        ("check phones.json deep.json", "deep.json", "nested too deeply"),
        ("bench deep.toml", "deep.toml", "nested too deeply"),
        ("bench dotted.toml", "parameters", "nested too deeply"),
        ("bench long.toml", "long.toml", "not valid TOML"),
    ],
)
def test_the_message_is_one_line(command, arguments, found, needed):
    code, out, err = command(arguments)
    assert (code, out, err.count("\n")) == (2, "", 1)
    assert found in err
    assert needed in err
    assert len(err) < 400


def test_the_advice_to_choose_a_round_works_with_any_goal(command):
    out = command("solve rounds.csv --deadline 2 --round 2 --json")[1]
    assert json.loads(out)["objective"] == pytest.approx(1 / 4)
    assert command("solve two.csv --deadline 2 --round 2")[0] == 2


def test_an_instance_as_a_family_gives_its_devices(command, phones):
    drawn = json.loads(command("generate --family phones.json -n 4")[1])
    assert sorted(drawn["devices"]["rate"]) == sorted(phones.fleet.rate)


def test_a_missing_argument_is_named(command):
    code, _, err = command("solve")
    assert (code, "Missing argument" in err) == (2, True)
