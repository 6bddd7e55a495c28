"""The study of the 1/3 on a user's fleets and for a user's method."""

import json
import os
import random
import shlex
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import wflopt
from wflopt import Fleet, InputError, Instance, Status, Weights, study_theorem4, verify
from wflopt.claims.paper import entrants
from wflopt.claims.paper.study import measuring
from wflopt.plots.picture import Picture

MINE = """
import wflopt

def first(instance, rng, count=1):
    return list(range(min(count, len(instance.fleet))))

def spread(size, rng, most=2, tag=""):
    assert isinstance(tag, str)
    return wflopt.Fleet(rng.uniform(1, most, size), rng.uniform(1, most, size))
"""
# f is 4 for the first device, 3 for the second and 3.5 for both, so h(S*) = 0.5.
PAIR = Instance(Fleet([1, 1], [2, 1]), "iid", Weights(1, 1))
FIVE = Fleet([1, 2, 3, 5, 9], [5, 1, 2, 0.5, 30])


def run(command, line):
    """A printed command, as a shell would split it."""
    return command(*map(Word, shlex.split(line)[1:]))


class Word:
    def __init__(self, text):
        self.text = text

    def __str__(self):
        return self.text


def summary_of(study, method):
    return next(row for row in study.summary() if row["method"] == method)


@pytest.mark.slow
def test_the_printed_commands_reproduce_what_was_found(command, monkeypatch):
    monkeypatch.setattr(Picture, "save", lambda _, path: path.touch())
    Path("=it's mine.py").write_text(MINE)
    code, out, err = run(
        command,
        """wflopt verify theorem4 --method "=it's mine.py:first" --param count=2 --seed 3
        --family "=it's mine.py:spread" --family-param most=40 --family-param 'tag="1"'
        --fleets 1 --trials 40 --out . --json""",
    )
    assert code == 0, err
    papers, mine = json.loads(out)
    label = "=it's mine.py:first (count=2)"
    assert [row["method"] for row in papers["study"]] == [*entrants.PAPERS, label]
    assert (mine["method"], mine["verdict"]) == (label, "refuted")
    assert "Remark" not in mine["statement"]
    assert pd.read_csv("theorem4-study.csv")["method"].iloc[-1] == f"'{label}"

    row = papers["study"][-1]
    assert run(command, f"{row['worst_instance']} --out worst.json")[0] == 0
    worst = wflopt.read_instance("worst.json")
    best, everyone = wflopt.solve(worst).objective, wflopt.solve(worst, "closed-form").objective
    ratio = (everyone - wflopt.evaluate(worst, [0, 1])) / (everyone - best)
    assert ratio == pytest.approx(row["ratio"]["worst"])

    again = json.loads(run(command, mine["counterexample"]["command"] + " --json")[1])
    assert [one.get("method") for one in again] == [None, label, "greedy"]
    assert again[1]["ratio"] == mine["ratio"] < 1 / 3


@pytest.mark.slow
def test_a_method_that_reads_a_familys_column_is_not_refuted_for_lack_of_it(command, monkeypatch):
    monkeypatch.setattr(Picture, "save", lambda _, path: path.touch())
    Path("mine.py").write_text(
        "import wflopt\n"
        "def best(instance, rng):\n"
        "    assert instance.fleet.extra['snr'].all()\n"
        "    return wflopt.solve(instance).schedule\n"
    )
    line = "verify theorem4 --method mine.py:best --family cell --fleets 1 --trials 60 --json"
    _, mine = json.loads(command(line)[1])
    assert (mine["verdict"], mine["trials"] > 0) == ("holds", True)


def test_a_small_device_file_is_not_filled_up_with_copies(tmp_path):
    file = tmp_path / "few.csv"
    file.write_text("rate,upload_time\n1,5\n2,1\n3,2\n5,0.5\n")
    runs = study_theorem4(families=file).of("greedy").query("load == 1")
    fleets = runs["devices"].value_counts().to_dict()
    assert fleets.keys() == {2, 3, 4}
    assert fleets[4] == 1 < fleets[3] <= 4


def test_a_study_without_any_ratio_says_so():
    study = study_theorem4(families=Fleet([1], [1]), methods="fast")
    row = summary_of(study, "fast")
    assert row["share_below_third"] is row["worst_instance"] is row["ratio"]["worst"] is None
    answer = study.answer(verify("theorem4", instance=PAIR), verify("theorem1", instance=PAIR))
    assert "No instance from fleet" in answer
    assert answer.endswith("fast has no ratio on these instances.")
    assert "nan" not in "".join(map(str, study.tables()))
    assert study.figure().axes[4].get_title() == "Fast\nno ratio"


def test_each_failure_is_counted_for_what_it_is_and_never_helps():
    def greedy(instance, rng):
        if len(instance.fleet) == 2:
            raise ValueError("two")
        return [0, 0] if len(instance.fleet) == 3 else None

    study = study_theorem4(fleets=1, families=FIVE, methods=greedy)
    row = summary_of(study, "greedy-2")
    assert row["failures"] == {"nobody": 8, "crash": 8, "hang": 0, "invalid": 8, "not-run": 0}
    assert row["share_below_third"] == 1
    assert set(row["gap"].values()) == set(row["ratio"].values()) == {None}
    assert summary_of(study, "greedy")["no_schedule"] == 0
    assert "greedy-2 crashed on 8 of all 24 instances (ValueError: two" in str(study.tables()[0])


@pytest.mark.slow
def test_a_method_that_keeps_losing_its_process_is_given_up(monkeypatch):
    def stuck(instance, rng):
        while len(instance.fleet) == 3:
            pass
        return [0]

    monkeypatch.setattr(entrants, "MOST_PROCESSES_LOST", 2)
    study = study_theorem4(fleets=1, families=FIVE, methods=stuck, run_limit=0.1)
    counts = study.of("stuck")["outcome"].value_counts().to_dict()
    assert counts == {"scheduled": 8, "hang": 2, "not-run": 14}
    assert summary_of(study, "stuck")["gap"]["mean"] is None

    found = verify("theorem4", method=lambda instance, rng: os._exit(3), trials=40)
    assert (found.verdict, found.ratio) == ("refuted", None)
    assert "exit code 3" in str(found)
    assert "ended early" in str(found)


def test_an_unproved_optimum_and_a_skipped_run_are_counted_apart(monkeypatch):
    def solve(instance, *method, **limits):
        result = wflopt.solve(instance, *method, **limits)
        return replace(result, status=Status.TIME_LIMIT) if len(instance.fleet) == 3 else result

    monkeypatch.setattr(measuring, "solve", solve)
    study = study_theorem4(fleets=1, families="wide", methods="enumerate")
    row, runs = summary_of(study, "enumerate"), study.of("enumerate")
    assert row["unproved"] == 8
    assert row["skipped"] == len(runs.query("devices > 9 and not everyone_is_best")) > 0
    assert row["share_below_third"] == 0
    assert study.runs.query("devices == 3")[["ratio", "below", "gap"]].isna().all(axis=None)
    assert {"unproved", "skipped"} <= set(study.tables()[0].header)


def coin(chance):
    def toss(instance, rng):
        return [1] if rng.random() < chance else [0]

    return toss


@pytest.mark.parametrize(("chance", "verdict"), [(0.8, "holds"), (0.3, "refuted")])
def test_a_random_method_is_judged_by_its_mean(chance, verdict):
    found = verify("theorem4", instance=PAIR, method=coin(chance))
    assert (found.verdict, found.random) == (verdict, True)
    assert found.ratio == pytest.approx(2 * chance - 1, abs=0.2)


def test_a_mean_below_a_third_that_rare_good_runs_may_lift_refutes_nothing():
    def nearly_a_third(instance, rng):
        """One run in 500 is optimal, so the mean ratio is 0.3338."""
        if rng.random() < 0.002:
            return [1]
        idle = (1 - rng.uniform(0.332, 0.333)) / 2
        return wflopt.Schedule([1], [1], [1 + idle])

    found = verify(
        "theorem4", instance=PAIR, method=nearly_a_third, seed=2
    )  # It draws no optimal run.
    assert found.ratio < 1 / 3
    assert found.verdict == "holds"


def test_the_studys_gaps_are_to_a_better_schedule_and_their_mean_is_plain():
    study = study_theorem4(fleets=2, families=FIVE)  # It has half as many fleets of five.
    runs, gaps = study.of("algorithm1"), []
    for command in runs["instance"]:
        instance = eval(command, {"wflopt": wflopt, "fleet": FIVE})
        gaps.append(wflopt.compare(instance, ["algorithm1", "enumerate"]).gap("algorithm1"))
    assert runs["devices"].value_counts().nunique() > 1
    assert runs["gap"].tolist() == pytest.approx(gaps, abs=1e-9)
    assert summary_of(study, "algorithm1")["gap"]["mean"] == pytest.approx(np.mean(gaps))


def test_a_ratio_of_a_third_is_not_below_it_by_rounding():
    # The second device alone costs 9. It saves so little that a float's last digit shows.
    instance = Instance(Fleet([1e-25, 1], [4.0004, 1]), "iid", Weights(16, 1))
    saving = 0.0004**2 / 4.0004

    def a_third(instance, rng):
        return wflopt.Schedule([1], [4], [np.nextafter(4 + 2 / 3 * saving, 5)])

    found = verify("theorem4", instance=instance, method=a_third)
    assert (found.verdict, found.ratio) == ("holds", pytest.approx(1 / 3))


def test_each_run_has_a_seed_that_gives_it_again():
    def toss(instance, rng):
        return [(rng.integers(2) + np.random.randint(2) + random.randrange(2)) % 2]  # noqa: NPY002

    runs = study_theorem4(fleets=1, families=FIVE, methods=toss).of("toss")
    assert runs["seed"].is_unique
    for row in runs.itertuples():
        instance = eval(row.instance, {"wflopt": wflopt, "fleet": FIVE})
        value = wflopt.solve(instance, toss, seed=row.seed).objective
        assert value / wflopt.solve(instance).objective - 1 == pytest.approx(row.gap)


def test_a_built_in_method_has_its_ratio_and_an_exact_one_no_counterexample():
    assert verify("theorem4", instance=PAIR, method="closed-form").ratio == 0
    assert verify("theorem4", instance=PAIR, method="exact").ratio == pytest.approx(1)
    assert verify("theorem4", method="exact", trials=60).verdict == "holds"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--method fast", "--method is only for"),
        ("theorem1 --family wide", "--family is only for"),
        ("theorem4 --instance a.json --family wide", "choose one"),
        ("theorem4 --param k=1", "--param needs --method"),
        ("theorem4 --run-limit 2", "--run-limit needs --method"),
        ("theorem4 --family-param k=1", "no family is named"),
        ("theorem4 --family wide --family uniform --param k=1", "no family that you named"),
        ("theorem4 --method fast --method exact --param k=1", "no method that you named"),
        ("theorem4 --method algorithm2", "not iid"),
        ("theorem4 --method fast --run-limit 0", "run_limit"),
    ],
)
def test_a_flag_that_cannot_apply_is_refused(command, arguments, cause):
    code, _, err = command("verify", arguments)
    assert (code, cause in err) == (2, True), err


def test_what_the_claim_is_not_about_is_refused():
    with pytest.raises(InputError, match="no max_batch"):
        study_theorem4(families=FIVE.replace(max_batch=np.full(5, 9)))
    with pytest.raises(InputError, match="only theorem4"):
        verify("theorem1", method="fast")


@pytest.mark.parametrize(
    ("claim", "size", "trials", "expected"),
    [
        ("theorem1", 5, None, 1),
        ("theorem1", 5, 12, 12),
        ("theorem1", 4, 50, 11),  # Every part of two devices or more.
        ("theorem1", 7, 9, 9),  # More than its seven samples of six.
        ("equation4", 40, 25, 25),
        ("lemma1-nonnegative", 40, 3, 3),
    ],
)
def test_trials_on_a_users_fleet_are_so_many_and_all_differ(
    claim, size, trials, expected, monkeypatch
):
    seen, test = [], wflopt.CLAIMS[claim].readings[""]

    def watched(oracle):
        seen.append((oracle.precise, tuple(oracle.fleet.rate)))
        return test(oracle)

    monkeypatch.setitem(wflopt.CLAIMS[claim].readings, "", watched)
    verdict = verify(claim, instance=wflopt.generate(size=size), trials=trials)
    assert len(seen) == len(set(seen))
    assert verdict.trials == len({rates for _, rates in seen}) == expected
    assert ("too few different parts" in str(verdict)) == (expected < (trials or 1))


def test_a_failure_on_the_whole_fleet_is_shown_before_one_on_a_part():
    instance = wflopt.generate("lognormal", 6, load=1000)
    found = verify("introduction-order", instance=instance, trials=40).readings[""]
    assert len(found.counterexample.instance.fleet) == 6
