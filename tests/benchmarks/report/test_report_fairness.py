"""What must not count: a fleet twice, an answer after the limit, a gap without its range."""

import itertools
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.stats import rankdata
from stored_runs import FAILED, PROOF, cells, costs, stored

import wflopt
from wflopt.benchmarks.report import reporting
from wflopt.benchmarks.report.measures import paired

RANKING = "iid: the methods, best first"
LATE = {"reason": "answered after the time limit"}


def verdict(made):
    return " ".join(made.answers[0].sentences)


def pair(made, method, against):
    return made.paired.set_index(["method", "against"]).loc[method, against]


@pytest.mark.slow
@pytest.mark.usefixtures("no_figures")
def test_a_shuffled_fleet_and_a_copy_of_its_file_are_one_draw(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = ["3,1.5", "20,0.4", "7,0.2", "11,3", "5,0.9"]
    for name, devices in (("a.csv", rows), ("b.csv", rows[::-1])):
        numbered = [f"{row},{place}" for place, row in enumerate(devices)]
        Path(name).write_text("\n".join(["rate,upload_time,id", *numbered]))
    Path("s.toml").write_text(
        "methods = ['closed-form']\n"
        "[[instances]]\nfamilies = ['a.csv', 'b.csv']\nsizes = [5]\ncount = 8\n"
        "[[instances]]\nfiles = ['a.csv', 'b.csv']\nloads = [10]\n"
    )
    made = wflopt.report(wflopt.bench("s.toml", out="out", jobs=1))
    row = pair(made, "exact", "closed-form")
    assert made.runs["fleet_digest"].nunique() > 2
    assert (row.wins, row.draws, row.p_value, row.verdict) == (1, 1, 1, "undecided")


@pytest.mark.slow
@pytest.mark.usefixtures("no_figures")
def test_cells_that_differ_only_in_their_energy_are_one_fleet(tmp_path):
    (suite := tmp_path / "s.toml").write_text(
        "methods = ['closed-form']\n[[instances]]\nsizes = [8]\ncount = 3\n"
        "families = [{ family = 'cell', grid = { capacitance = [1e-28, 2e-28] } }]\n"
    )
    made = wflopt.report(wflopt.bench(suite, out=tmp_path / "out", jobs=1))
    row = pair(made, "exact", "closed-form")
    assert made.runs["fleet_digest"].nunique() == 6
    assert row.wins + row.ties + row.losses == 3


@pytest.mark.usefixtures("no_figures")
def test_without_stored_fleets_a_files_fleets_with_one_optimum_are_one_draw(tmp_path):
    names = [f"iid/a.csv/n=5/load=1/seed={seed}" for seed in range(12)]
    runs = {"exact": [PROOF] * 12, "mine": [costs(11)] * 12}
    stored(tmp_path, runs, instance=names, seed=range(12), family=["a.csv"] * 12, size=[5] * 12)
    assert pair(wflopt.report(tmp_path), "exact", "mine").draws == 1


@pytest.mark.usefixtures("no_figures")
def test_a_late_answer_is_no_result_anywhere(tmp_path):
    runs = {
        "exact": [PROOF] * 8,
        "obeys": [costs(15)] * 8,
        "late": [("time_limit", 10, None, 10.5, LATE)] * 8,
    }
    made = wflopt.report(stored(tmp_path, runs))
    assert verdict(made).startswith("obeys is best")
    assert "There were timeouts: late in 8 of 8 runs" in verdict(made)
    assert cells(made, RANKING, "late")["optimal"] == "0%"
    assert pair(made, "late", "obeys").verdict == "worse"
    rows = pd.read_csv(tmp_path / "results.csv").query("method == 'late'")
    assert rows[["objective", "gap", "gap_to_best"]].isna().all(axis=None)
    assert rows["late"].all()


def test_what_was_found_in_time_counts_and_a_search_may_take_a_moment(tmp_path, monkeypatch):
    monkeypatch.setattr(reporting, "write_report", lambda *arguments: None)
    improves = "time_limit", 10, None, 10.5, {"trace": [[1, 14], [8, 12], [10.5, 10]]}
    a_moment_later = "time_limit", 11, None, 10.5, LATE
    runs = {"exact": [PROOF], "mine": [improves], "fast": [a_moment_later]}
    made = wflopt.report(stored(tmp_path, runs | {"greedy": [a_moment_later]}))
    rows = made.runs.set_index("method").loc[["mine", "fast", "greedy"]]
    assert list(rows["gap"]) == pytest.approx([0.2, 0.1, np.nan], nan_ok=True)
    assert list(rows["late"]) == [True, False, True]
    lines = made.figures["convergence"][1].axes[0].get_lines()
    (curve,) = (line for line in lines if line.get_label() == "mine")
    assert min(curve.get_ydata()) == pytest.approx(0.2)


def test_without_a_proof_each_gap_is_a_range_and_each_table_names_its_variant(
    tmp_path, monkeypatch
):
    monkeypatch.setattr(reporting, "write_report", lambda *arguments: None)
    rules = "constraints=m.py:energy, integer"
    runs = {"exact": [("time_limit", 10, 8, 9)] * 2, "a": [costs(11)] * 2, "b": [costs(12)] * 2}
    fields = {"variant": [rules] * 2, "setting": [f"deadline=3, {rules}"] * 2, "family": "fg"}
    made = wflopt.report(stored(tmp_path, runs, **fields))

    assert "a is best apart from exact, with a mean gap of 10.0% to 37.5%" in verdict(made)
    assert "lower by 10.0 to 12.5 points" in verdict(made)
    for title, heading in [
        (RANKING, "mean gap"),
        (RANKING, "median"),
        (RANKING, "worst"),
        ("iid: gap to the optimum", "mean gap [95%]"),
        ("iid: mean gap by family", "g"),
        ("iid: mean gap by number of devices", "10"),
        ("iid: the worst instances", "gap"),
    ]:
        assert cells(made, title, "a")[heading] == "10.0% to 37.5%"
    assert cells(made, RANKING, "exact")["optimal"] == "0% to 100%"
    differences = cells(made, "iid: paired tests against a", "exact")
    assert differences["mean difference [95%]"] == "-12.5% to -10.0%"

    variant = "deadline=3, with constraints=m.py:energy, whole batches"
    alone = [*made.table_latex.values(), *(table.markdown() for table in made.tables)]
    for text in [verdict(made), *alone, made.figures["gap"][0], made.figures["gap-profile"][0]]:
        assert variant in text
        assert "a gap is a range" in text
    ranges = made.figures["gap"][1].axes[0].collections[3].get_segments()
    assert np.array(ranges)[:, :, 1] == pytest.approx(np.array([[0.1, 0.375]] * 2))


@pytest.mark.slow
@pytest.mark.usefixtures("no_figures")
def test_a_table_names_the_goal_and_rules_of_an_instance_file(tmp_path):
    fleet = wflopt.Fleet([3, 5], [1, 2], max_batch=4)
    rule = wflopt.Constraint("energy", selected=1, at_most=2)
    instance = wflopt.Instance(fleet, "iid", wflopt.Deadline(9), constraints=[rule])
    wflopt.write_instance(instance, tmp_path / "a.json")
    (tmp_path / "s.toml").write_text("methods = ['fast']\n[[instances]]\nfiles = ['a.json']")
    made = wflopt.report(wflopt.bench(tmp_path / "s.toml", out=tmp_path / "out", jobs=1))
    words = "goal (deadline), with the file's constraints (energy), capped batches"
    assert all(words in table.markdown() for table in made.tables)


@pytest.mark.usefixtures("no_figures")
def test_without_any_bound_a_gap_has_no_upper_end(tmp_path):
    made = wflopt.report(
        stored(tmp_path, {"exact": [costs(10)], "a": [costs(11)], "b": [costs(12)]})
    )
    assert cells(made, RANKING, "a")["mean gap"] == "at least 10.0%"
    assert "lower by at least 10.0 points" in verdict(made)


def test_p_values_with_ties_are_those_of_all_the_ways_to_sign_the_ranks():
    rng = np.random.default_rng(0)
    for _ in range(40):
        differences = rng.integers(-2, 5, 11)
        untied = differences[differences != 0]
        ranks = rankdata(abs(untied))
        sums = np.array(list(itertools.product((-1, 1), repeat=len(ranks)))) @ ranks
        share = np.mean(abs(sums) >= abs(np.sign(untied) @ ranks))
        noisy = (differences / 10 + (offset := rng.random(11))) - offset
        assert paired.wilcoxon(paired.signed_ranks(noisy)) == pytest.approx(share)


def test_beyond_the_exact_range_the_p_value_hardly_jumps():
    ranks = paired.signed_ranks(np.random.default_rng(0).normal(0.1, 1, 500).round(1) + 0.05)
    assert paired.normal_p_value(ranks) == pytest.approx(paired.wilcoxon(ranks), rel=0.1)


@pytest.mark.usefixtures("no_figures")
@pytest.mark.parametrize(
    ("fails", "others_fails", "p_value"), [(9, 1, 22 / 2**10), (60, 0, 2 / 2**60)]
)
def test_failures_that_tie_give_the_sign_test(tmp_path, fails, others_fails, p_value):
    count, fine = fails + others_fails, costs(11)
    runs = {
        "a": [FAILED] * fails + [fine] * others_fails,
        "b": [fine] * fails + [FAILED] * others_fails,
    }
    made = wflopt.report(stored(tmp_path, {"exact": [PROOF] * count} | runs, size=[5] * count))
    assert pair(made, "a", "b").p_uncorrected == pytest.approx(p_value, rel=1e-9, abs=0)


@pytest.mark.usefixtures("no_figures")
def test_six_failures_that_tie_against_three_small_wins(tmp_path):
    runs = {"a": [FAILED] * 6 + [costs(11)] * 3, "b": [costs(12 + k) for k in range(9)]}
    made = wflopt.report(stored(tmp_path, {"exact": [PROOF] * 9} | runs, size=[5] * 9))
    assert pair(made, "a", "b").p_uncorrected == 2 / 2**6  # Any lesser lean splits the six.
