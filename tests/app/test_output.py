"""What commands write: no file is lost, and a name cannot steer the terminal."""

import csv
import io
import json
import logging
import sys
from contextlib import redirect_stdout
from pathlib import Path
from unittest.mock import Mock

import pytest

import wflopt
from wflopt import Constants, Fleet, plan, write_instance

CONSTANTS = "--xi 0.5 --smoothness 1 --strong-convexity 0.1 --step-size 0.5 --sigma 20 --rounds 1"


@pytest.fixture(autouse=True)
def files(command, phones):
    write_instance(phones, "a.json")
    for name in ("mine.svg", "mine.lp", "mine.csv"):
        Path(name).write_text("mine")
    Path("folder.svg").mkdir()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("solve a.json --plot mine.svg", "add --force"),
        ("solve a.json --plot new.svg --curve mine.svg", "add --force"),
        ("compare a.json --curve mine.svg", "add --force"),
        ("compare a.json --plot new.svg --curve folder.svg/../new.svg --force", "both name"),
        ("solve a.json --plot folder.svg --force", "is a folder"),
        ("model a.json --out mine.lp", "add --force"),
        ("model a.json --out nowhere/a.lp", "no folder"),
        ("generate --out mine.csv", "add --force"),
        ("train --out mine.csv/figures", "not a folder"),
        ("verify proposition4 --out mine.csv", "not a folder"),
    ],
)
def test_a_file_is_refused_before_the_work(command, monkeypatch, arguments, cause):
    spies = []
    for work in ("solve", "compare", "export_model"):
        spies.append(Mock())
        monkeypatch.setattr(wflopt, work, spies[-1])
    code, out, err = command(arguments)
    assert not any(spy.called for spy in spies)
    assert (code, out, err.count("\n")) == (2, "", 1)
    assert cause in err
    assert {path.read_text() for path in Path().glob("mine.*")} == {"mine"}
    assert not Path("new.svg").exists()


@pytest.mark.parametrize("start", ["solve a.json", "compare a.json --methods exact"])
def test_force_replaces_a_picture(command, start):
    assert command(start, "--plot mine.svg --force")[0] == 0
    assert "<svg" in Path("mine.svg").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("arguments", "stem", "ending"),
    [
        ("train --split iid --rounds 2 --seeds 1", "training-iid", ".pdf"),
        ("verify theorem4 --trials 2 --family uniform --fleets 1", "theorem4-study", ".csv"),
    ],
)
def test_a_second_run_takes_a_free_name(command, monkeypatch, arguments, stem, ending):
    monkeypatch.setattr("wflopt.plots.picture.Picture.save", lambda _, path: path.write_text("new"))
    mine = Path(stem + ending)
    mine.write_text("mine")
    code, _, err = command(arguments, "--out .")
    assert (code, mine.read_text(), f"{stem}-2.png" in err) == (0, "mine", True)
    assert Path(f"{stem}-2{ending}").exists()
    assert command(arguments, "--out . --force")[0] == 0
    assert mine.read_text() != "mine"


def test_a_counterexample_is_kept_once_and_an_edited_one_stays(command):
    def saved():
        out = command("verify proposition4 --trials 100 --json")[1]
        return Path(json.loads(out)[0]["counterexample"]["file"])

    first = saved()
    found = first.read_text()
    assert saved() == first
    first.write_text("edited")
    assert (saved().read_text(), first.read_text()) == (found, "edited")


@pytest.mark.parametrize("name", ["a\x1b[2Jb", "a\rb", "a\nb", 'a,"b', "a\x9bb"])
def test_a_csv_file_keeps_a_name_exactly(name):
    file = io.StringIO(newline="")
    plan(Fleet(9, 1, name=[name]), Constants(0.5, 1, 0.1, 0.5, 20, 1)).write_csv(file)
    file.seek(0)
    assert [row["name"] for row in csv.DictReader(file)] == [name]


def test_a_terminal_gets_an_escape_spelt_out(command, monkeypatch):
    Path("f.csv").write_text("name,rate,upload_time\na\x1b[2Jb,9,1\n")
    assert "a\x1b[2Jb" in command("plan f.csv --csv", CONSTANTS)[1]
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    assert "a\\x1b[2Jb" in command("plan f.csv --csv", CONSTANTS)[1]


def test_the_output_may_be_a_string(command):
    with redirect_stdout(io.StringIO()) as output:
        assert command("plan a.json --csv", CONSTANTS)[0] == 0
    assert output.getvalue().startswith("round,name,batch")


def test_a_warning_gets_an_escape_spelt_out(command, capsys):
    command("methods")
    logging.getLogger("wflopt").warning("of %s", "a\x1b[2Jb")
    assert capsys.readouterr().err == "of a\\x1b[2Jb\n"
