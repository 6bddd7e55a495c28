"""The paired comparisons, on made-up runs whose truth is known."""

import itertools
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from stored_runs import FAILED, PROOF, cells, costs, stored

from wflopt import InputError, report
from wflopt.benchmarks.report.index import FOLDER, with_folder
from wflopt.benchmarks.report.measures import paired
from wflopt.benchmarks.report.measures.paired import Pairing

pytestmark = pytest.mark.usefixtures("no_figures")


def sweep(folder, gaps, **fields):
    """From each method's gap on each instance. None is a failure."""
    count = len(next(iter(gaps.values())))
    runs = {"exact": [PROOF] * count}
    for method, own in gaps.items():
        runs[method] = [FAILED if gap is None else costs(10 * (1 + gap)) for gap in own]
    return stored(folder, runs, size=[5] * count, **fields)


def pair(made, method, against):
    return made.paired.set_index(["method", "against"]).loc[method, against]


def sentences(made):
    return " ".join(made.answers[0].sentences)


def test_the_figures_are_scipys_on_the_means_of_the_fleets(tmp_path):
    rng = np.random.default_rng(1)
    mine, other = rng.uniform(0.1, 0.2, (12, 3)), rng.uniform(0.12, 0.22, (12, 3))
    fleets = [str(k // 3) for k in range(36)]
    report(sweep(tmp_path, {"mine": mine.ravel(), "other": other.ravel()}, fleet_digest=fleets))

    rows = pd.read_csv(tmp_path / "paired.csv").set_index(["method", "against"])
    assert len(rows) == 6
    row, turned = rows.loc["mine", "other"], rows.loc["other", "mine"]
    differences = (mine - other).mean(axis=1)
    assert (row.wins, row.ties, row.losses) == (sum(differences < 0), 0, sum(differences > 0))
    assert row.mean_difference == pytest.approx(differences.mean())
    # Of the three pairs this one has the largest p-value, which Holm leaves as it is.
    assert row.p_value == pytest.approx(stats.wilcoxon(differences).pvalue)
    assert rows.loc["exact", "mine"].p_value == pytest.approx(3 * 2 / 2**12)
    assert (turned.wins, turned.p_value) == (row.losses, row.p_value)
    assert turned.mean_difference == -row.mean_difference


def test_holm_on_a_case_worked_by_hand():
    adjusted = paired.holm(np.array([0.04, 0.01, 0.03, 0.005, 0.9]))
    assert adjusted == pytest.approx([0.09, 0.04, 0.09, 0.025, 0.9])


@pytest.mark.parametrize("tests", [1, 3, 28, 1000])
def test_the_fleets_needed_are_just_enough(tests):
    needed = paired.fleets_needed(tests)
    enough, too_few = (
        tests * stats.wilcoxon(np.arange(1, count + 1)).pvalue for count in (needed, needed - 1)
    )
    assert enough < paired.LEVEL <= too_few


def null_pairing(rng, fleets, loads, methods, failures):
    """Equally good methods, each of which suits some fleets at all loads."""
    suits = rng.lognormal(size=(fleets, 1, methods))
    gaps = (suits * rng.lognormal(0, 0.1, (fleets, loads, methods))).reshape(-1, methods)
    gap = pd.DataFrame(gaps, columns=[f"m{k}" for k in range(methods)])
    instances = pd.DataFrame(
        dict.fromkeys(("fleet", "draw", "optimum"), np.arange(fleets).repeat(loads))
    )
    failed = pd.DataFrame(rng.random(gap.shape) < failures, columns=gap.columns)
    return Pairing(instances, gap, gap, 1 + gap, failed, gap.mean())


@pytest.mark.parametrize(
    ("fleets", "loads", "failures"), [(15, 1, 0), (15, 6, 0), (80, 4, 0), (20, 4, 0.05)]
)
def test_with_no_true_difference_one_test_in_twenty_rejects(fleets, loads, failures):
    rng = np.random.default_rng(fleets * loads)
    pairings = (null_pairing(rng, fleets, loads, 11, failures) for _ in range(60))
    tests = pd.concat(one.tested("m0", list(one.gap)[1:]) for one in pairings)
    assert 0.02 < (tests["p_uncorrected"] < 0.05).mean() < 0.08
    assert ((tests["low"] > 0) | (tests["high"] < 0)).mean() < 0.05


def test_more_loads_on_the_same_fleets_add_no_certainty(tmp_path):
    gaps = {"mine": [0.1, 0.2, 0.3, 0.4] * 25, "other": [0.15, 0.3, 0.45, 0.6] * 25}
    made = report(sweep(tmp_path, gaps, fleet_digest=list("abcd") * 25))
    assert pair(made, "mine", "other").p_uncorrected == 2 / 2**4
    assert "mine is not shown to beat other" in sentences(made)
    assert "The test needs 7 independent fleets that are not ties, and has 4" in sentences(made)


@pytest.mark.parametrize(
    ("families", "draws"),
    [
        (["uniform", "proportional"], 4),
        (["uniform", "lognormal"], 8),
        (["lognormal", "mine.py:phones"], 4),
        (["cell (radius=1)", "cell (radius=2)"], 4),
    ],
)
def test_fleets_from_the_same_random_numbers_count_once(tmp_path, families, draws):
    family, seed = zip(*itertools.product(families, range(4)), strict=True)
    names = [f"iid/{name}/seed={number}" for name, number in zip(family, seed, strict=True)]
    gaps = {"mine": np.linspace(0.1, 0.2, 8)}
    row = pair(
        report(sweep(tmp_path, gaps, instance=names, family=family, seed=seed)), "exact", "mine"
    )
    assert (row.wins, row.draws, row.p_value) == (8, draws, 2 / 2**draws)


def test_a_failure_loses_whatever_else_happens_on_its_fleet(tmp_path):
    gaps = {"quits": [None, 0, 0] * 10, "steady": [0.1, 500, 900] * 10}
    made = report(sweep(tmp_path, gaps, fleet_digest=[str(k // 3) for k in range(30)]))
    row = pair(made, "quits", "steady")
    assert (row.wins, row.losses, row.verdict, row.mean_difference) == (0, 10, "worse", np.inf)
    assert sentences(made).startswith("steady is best apart from exact")
    assert "only quits has no result on 10 instances" in sentences(made)


def test_two_failures_and_rounding_are_ties(tmp_path):
    made = report(sweep(tmp_path, {"a": [None, 0.1], "b": [None, 0.1 + 1e-8]}))
    assert (pair(made, "a", "b").ties, pair(made, "a", "b").verdict) == (2, "tied")
    assert sentences(made).startswith("a and b tie for best")


@pytest.mark.parametrize("methods", ["a", "ab"])
def test_a_method_that_always_fails_is_not_called_best(tmp_path, methods):
    made = report(sweep(tmp_path, {method: [None, None] for method in methods}))
    assert sentences(made).startswith("No method has a result apart from exact.")


def test_the_sentence_says_where_the_winner_does_not_win(tmp_path):
    family = ["easy"] * 30 + ["hard"] * 4 + ["same"] * 4
    mine = [0.1] * 30 + [0.22] * 4 + [0.2] * 4
    other = [*np.linspace(0.3, 0.4, 30), *[0.2] * 8]
    setting = ["load=1"] * 34 + ["load=100"] * 4
    made = report(sweep(tmp_path, {"other": other, "mine": mine}, family=family, setting=setting))
    assert "mine beats other (p < 0.001): it wins on 30 of 38 fleets and loses on 4" in sentences(
        made
    )
    where = "It is behind in the family hard; only level in the family same, and at load=100."
    assert where in sentences(made)


def test_against_chooses_the_table_and_changes_no_p_value(tmp_path):
    sweep(tmp_path, {"mine": np.linspace(0, 0.1, 9), "greedy": np.linspace(0.2, 0.4, 9)})
    best, asked = report(tmp_path), report(tmp_path, against="greedy")
    assert cells(best, "iid: paired tests against mine", "greedy")["verdict"] == "worse"
    assert cells(asked, "iid: paired tests against greedy", "mine")["verdict"] == "better"
    pd.testing.assert_frame_equal(best.paired, asked.paired)
    assert [table.title for table in asked.answers[0].tables][1].endswith("against greedy")
    with pytest.raises(InputError, match=r"gredy.*greedy"):
        report(tmp_path, against="gredy")


def test_exact_is_ranked_where_something_beats_it(tmp_path):
    runs = {"exact": [("time_limit", 12, 8, 9)], "mine": [costs(10)]}
    text = sentences(report(stored(tmp_path, runs)))
    assert text.startswith("mine is best, with a mean gap of 0% to 25.0%. Next is exact")


def test_the_worst_instances_are_named_with_the_seed_of_their_run(tmp_path):
    gaps = {"-my 'own'": [0.1, 0, None, 0.4, 0.3, 0.2]}
    made = report(sweep(tmp_path, gaps, method_seed=range(100, 106)))
    found = [(run.instance, run.seed, run.gap) for run in made.worst]
    assert found == [
        ("i2", 102, "failed"),
        ("i3", 103, "40.0%"),
        ("i4", 104, "30.0%"),
        ("i5", 105, "20.0%"),
    ]
    words = ["wflopt", "replay", "a b", "--instance", "i3", "--method=-my 'own'", "--seed", "103"]
    assert shlex.split(with_folder(made.worst[1].command(FOLDER), Path("a b"))) == words


def test_one_fleet_under_many_seeds_is_one_draw(tmp_path):
    names = [f"iid/fixed/n=5/load=1/seed={seed}" for seed in range(12)]
    gaps = {"mine": [0.1] * 12, "other": [0.2] * 12}
    made = report(sweep(tmp_path, gaps, instance=names, seed=range(12), fleet_digest=["a"] * 12))
    row = pair(made, "mine", "other")
    assert (row.draws, row.verdict) == (1, "undecided")


def test_the_verdict_says_why_a_lower_mean_is_not_best(tmp_path):
    why = "because more of its runs have no result"
    assert why in sentences(report(sweep(tmp_path, {"a": [0.2, 0.2], "b": [0.1, None]})))
    assert why not in sentences(report(sweep(tmp_path, {"a": [0.2, 0.2], "b": [0.3, None]})))


def test_the_verdict_of_an_unfinished_sweep_says_so(tmp_path):
    assert "unfinished" not in sentences(report(sweep(tmp_path, {"a": [0.2], "b": [0.1]})))
    log = tmp_path / "runs.jsonl"
    log.write_text("".join(log.read_text().splitlines(keepends=True)[:-1]))
    assert "The sweep is unfinished" in report(tmp_path).answers[0].sentences[0]
