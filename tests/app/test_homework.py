"""Setting homework, checking a schedule as a student writes it, and marking submissions."""

import csv
import json
import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from cases import KINDS, ROOT, random_instance
from constrained_cases import constrained_instance

import wflopt
from wflopt import Fleet, Instance, Weights
from wflopt.solvers.run import task

TWO = Instance(Fleet([20, 30], [1, 1], name=["Ada", "Bo, jr"]), "iid", Weights(800, 1))
HEADER = "name,batch,upload_start\n"
EVERYONE = "def solve(instance, rng):\n    return range(len(instance.fleet))\n"
BORROWING = "import wflopt\ndef solve(instance, rng):\n    return wflopt.solve(instance).schedule\n"
BROKEN = {
    "def solve(instance, rng)\n": "SyntaxError",
    "import no_such_module\n": "No module named",
    "def slove(instance, rng): ...\n": "has no function 'solve'",
    "from wflopt import *\ndef slove(instance, rng): ...\n": "has no function 'solve'",
    "def solve(instance): ...\n": "cannot be called with (instance, rng)",
    "raise SystemExit(3)\n": "SystemExit",
}


def as_csv(result, digits):
    rows = [
        [name, *(f"{x:.{digits}g}" for x in rest)]
        for name, *rest in map(dict.values, result.schedule_rows())
    ]
    return "\n".join(map(",".join, [["name", "batch", "upload_start", "upload_end"], *rows]))


@pytest.fixture
def check(command):
    def run(text, instance=TWO):
        wflopt.write_instance(instance, "fleet.json")
        Path("answer.csv").write_bytes(text.encode())
        code, out, err = command("check fleet.json answer.csv --json")
        return json.loads(out) if code < 2 else {"status": "refused", "reason": err}

    return run


def test_digits_round_every_number_but_the_goal_that_is_given(command):
    plain, short = (wflopt.generate("cell", 4, digits=digits) for digits in (None, 2))
    for name, values in (short.fleet.columns() | dict(short.fleet.extra)).items():
        exact = (plain.fleet.columns() | dict(plain.fleet.extra))[name]
        assert values.tolist() == [float(f"{value:.1e}") for value in exact]
    assert short.goal.loss_weight == float(f"{short.goal.loss_weight:.1e}")
    command("generate --family cell -n 4 --digits 2 --out a.json")
    stored = wflopt.read_instance("a.json")
    assert (stored.goal, list(stored.fleet.rate)) == (short.goal, list(short.fleet.rate))
    assert '"deadline": 12.345' in command("generate --digits 1 --deadline 12.345")[1]
    assert "from 1 to 17" in command("generate --digits 0")[2]


@pytest.mark.parametrize(("problem", "goal"), KINDS)
def test_an_optimum_passes_as_it_is_printed_and_with_few_digits(problem, goal, check):
    for seed in range(3):
        instance = random_instance(seed, problem, 4, goal, caps=seed == 1, spread=0.7)
        instance = constrained_instance(seed, problem, goal, 3) if seed == 2 else instance
        if (best := wflopt.solve(instance)).schedule is None:
            continue
        for text, most in ((str(best), 2e-6), (as_csv(best, 3), 0.02)):
            verdict = check(text, instance)
            assert verdict["status"] == "feasible", verdict
            assert -1e-6 <= verdict["gap"] <= most


@pytest.mark.parametrize(
    ("rows", "status"),
    [
        ("Ada,68.1,3.40", "feasible"),
        ("Ada,68.2,3.40", "invalid"),
        ("Ada,68.2,3.4", "feasible"),
        ("Ada,85,4", "invalid"),
        ('Ada,67.9,3.40\n"Bo, jr",131.7,4.39', "feasible"),
        ('Ada,67.6,3.40\n"Bo, jr",131.4,4.38', "invalid"),
    ],
)
def test_only_the_last_digit_may_be_rounded(rows, status, check):
    assert check(HEADER + rows)["status"] == status


@pytest.mark.parametrize(
    "text",
    [
        HEADER + '"Bo, jr",132,4.4\nAda,68,3.4\n\n',
        "\ufeffDevice;Batch;Upload start (s);note\r\nAda;68;3,4;\r\nBo, jr;132;4,4;mine\r\n;;;\r\n",
        "my answer\nstart\tphone\tbatch\n3.4\tAda\t68\n4.4\tBo, jr\t132",
    ],
)
def test_a_schedule_reads_the_same_however_it_was_saved(text, check):
    verdict = check(text)
    assert (verdict["objective"], verdict["gap"]) == pytest.approx((9.4, 0))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no header"),
        (HEADER, "no uploads"),
        (HEADER + "Ada,68,3,4", "row 2 has 4 cells"),
        (HEADER + "Ada,,3.4", "row 2, column batch: the cell is empty"),
        (HEADER + "Ada,68,3.4 s", "without a unit"),
        ("name,batch,start,upload_start\nAda,1,1,1", "mean the same"),
        (HEADER + "Cy,68,3.4", "'Cy' is not in the fleet, which has 'Ada'"),
        (HEADER + "Ada,68,3.4\nAda,68,4.4", "uploads twice"),
    ],
)
def test_a_bad_schedule_gets_its_cause(text, cause, check):
    assert cause in check(text)["reason"]


@pytest.mark.parametrize("rows", ["a  b,20,1.0\nlong,20,1.0", "long,20,1.0\na  b,20,1.0"])
def test_starts_that_round_alike_may_be_in_either_order(rows, check):
    instance = Instance(Fleet(20, [0.01, 2], name=["a  b", "long"]), "iid", Weights(20, 1))
    assert check(HEADER + rows, instance)["status"] == "feasible"
    assert check(str(wflopt.solve(instance)), instance)["gap"] == pytest.approx(0, abs=1e-6)


def test_a_whole_number_has_the_decimals_of_its_column(check):
    assert check(HEADER + 'Ada,20.8,1\n"Bo, jr",60,2.1')["status"] == "feasible"
    assert check(HEADER + 'Ada,20.8,1\n"Bo, jr",60,2.11')["status"] == "invalid"


def test_an_accent_is_the_same_in_either_encoding(check):
    instance = Instance(Fleet([20], [1], name=["Zo\u00eb"]), "iid", Weights(80, 1))
    assert check(HEADER + "Zoe\u0308,40,2", instance)["gap"] == 0


def test_an_order_by_names_gets_its_best_batches_and_its_gap(command):
    wflopt.write_instance(TWO, "fleet.json")

    def check_order(names):
        return command("check fleet.json --order", Path(names))

    assert "gap 0% to the optimum, 9.4000" in check_order('Ada, "Bo, jr"')[1]
    alone = 2 * np.sqrt(800 / 20) + 1
    assert f"objective {alone:.9f}" in check_order("Ada")[1]
    assert f"gap {alone / 9.4 - 1:.2%}" in check_order("Ada")[1]
    assert check_order("Ada,Ada")[0] == 1
    assert command("check fleet.json")[0] == 2


def hand_in(sources):
    Path("submissions").mkdir()
    for number, source in enumerate(sources):
        Path(f"submissions/s{number:02}.py").write_text(source)


def test_a_pattern_names_each_file_and_a_broken_one_fails_alone(command):
    hand_in([EVERYONE, BORROWING, *BROKEN])
    everyone, borrowing, *broken = compared = wflopt.compare(TWO, ["submissions/*.py:solve"])
    assert (everyone.method, everyone.stats) == ("submissions/s00.py:solve", {})
    assert borrowing.stats == {"wflopt_calls": "exact"}
    assert "s01.py:solve: calls wflopt's exact" in str(compared)
    for result, cause in zip(broken, BROKEN.values(), strict=True):
        assert (result.status, cause in result.reason) == ("error", True)
    with pytest.raises(wflopt.InputError, match="SyntaxError"):
        wflopt.compare(TWO, ["submissions/s02.py:solve"])
    with pytest.raises(wflopt.InputError, match="no file matches"):
        wflopt.compare(TWO, ["answers/*.py:solve"])


@pytest.mark.slow
def test_training_leaves_out_a_submission_that_does_not_load(command):
    hand_in([EVERYONE, "def solve(instance, rng)\n"])
    code, out, err = command(
        "train --split iid --rounds 2 --seeds 1 --methods submissions/*.py:solve"
    )
    assert (code, "s00.py:solve" in out) == (0, True)
    assert "s01.py:solve is left out" in err


def marks_in(folder):
    with Path(folder, "marks.csv").open() as file:
        return list(csv.DictReader(file))


@pytest.mark.slow
def test_a_file_that_never_ends_loading_fails_and_a_mended_one_runs_again(command, monkeypatch):
    monkeypatch.setattr(task, "_LOADING_A_SUBMISSION", 8)
    hand_in([EVERYONE, "while True: pass\n"])
    Path("one.toml").write_text("methods = ['exact']\ninstances = [{ sizes = [3], count = 1 }]")
    pattern = Path("submissions/*.py:solve").absolute()
    assert command("bench one.toml --out sweep --add", pattern)[0] == 0
    assert [row["answered"] for row in marks_in("sweep")] == ["1 of 1", "0 of 1"]
    Path("submissions/s01.py").write_text(EVERYONE)
    assert "to do, 2 stored" in command("bench one.toml --out sweep --add", pattern)[2]
    assert [row["submission"] for row in marks_in("sweep")] == ["s00.py:solve", "s01.py:solve"]
    assert [row["answered"] for row in marks_in("sweep")] == ["1 of 1", "1 of 1"]
    marks = Path("sweep/marks.csv")
    marks.write_text(marks.read_text().replace("1 of 1", "0 of 1", 1))
    (finding,) = wflopt.audit("sweep", sample=0).findings
    assert str(finding).startswith("marks.csv: s00.py:solve: its answered is '0 of 1'")


@pytest.mark.slow
def test_the_teaching_guide_sets_and_marks_homework_for_thirty_students(command, monkeypatch):
    guide = (ROOT / "docs/teaching.md").read_text("utf-8").partition("## Homework and marking")[2]
    set_it, check_answers, mark = re.findall(r"```bash\n(.*)\n```", guide)
    Path("marking.toml").write_text(re.search(r"```toml\n(.*?)```", guide, re.S)[1])
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)

    def shell(line):
        return subprocess.run(["bash", "-c", line], capture_output=True, text=True).stdout

    shell(set_it)
    Path("answers").mkdir()
    for student in range(1, 31):
        best = wflopt.solve(wflopt.read_instance(f"homework/{student}.json"))
        Path(f"answers/{student}.csv").write_text(as_csv(best, 4) if student > 3 else "?")
    gaps = re.findall(r"student (\d+)\nfeasible.*\ngap <?([\d.]+)%", shell(check_answers))
    assert [int(student) for student, gap in gaps if float(gap) < 0.1] == list(range(4, 31))

    hand_in([*list(BROKEN)[:3], BORROWING, *26 * [EVERYONE]])
    assert "submissions/s29.py:solve" in shell(mark).partition("== Marks")[2]
    marks = marks_in("wflopt-results/marking")
    assert [row["answered"] for row in marks] == 3 * ["0 of 30"] + 27 * ["30 of 30"]
    assert all(
        why in row["first failure"] for row, why in zip(marks[:3], BROKEN.values(), strict=False)
    )
    assert [row["calls wflopt"] for row in marks] == ["", "", "", "exact", *26 * [""]]
    assert marks[3]["optimal"] == "30"
    assert float(marks[4]["mean gap"].rstrip("%")) > 0
    code, out, _ = command("audit wflopt-results/marking")
    assert (code, "differs" in out) == (0, False)
