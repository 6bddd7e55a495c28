"""The report's numbers, on stored runs whose statistics are known. They also pin sweep format 1."""

import errno
from pathlib import Path

import pandas as pd
import pytest
from stored_runs import FAILED, GAPS, KILLED, PROOF, RUNTIME, SKIPPED, cells, costs, stored

from wflopt import report
from wflopt.plots.picture import Picture


@pytest.mark.usefixtures("no_figures")
def test_failures_and_timeouts_stay_in_the_counts(tmp_path):
    exact = [("optimal", 10, 10, 0.001 * 4**k) for k in range(5)] + [("time_limit", 10, 8, 9)]
    mine = [*(costs(value, 0.999) for value in (10, 11, 15)), FAILED, KILLED, costs(9, 0.999)]
    made = report(stored(tmp_path, {"exact": exact, "mine": mine}))
    *row, seconds = cells(made, GAPS, "mine").values()
    mean = "15.0% to 18.1% (1/6 failed, 1/6 timed out)"
    assert row == ["mine", "6", mean, "30.0% to 31.2%", "no result", "16.7% to 33.3%", "1", "1"]
    assert float(seconds) == pytest.approx(9.001 ** (2 / 6) - 0.001, abs=0.005)
    unproved = cells(made, "iid: instances without a proven optimum", "mine")
    assert list(unproved.values()) == ["mine", "1", "0%", "12.5%"]
    assert cells(made, "iid: wins/ties/losses", "mine")["(1)"] == "1/1/4"
    assert cells(made, RUNTIME, "exact")["100,000"] == "9.00 (1/1 timed out)"


@pytest.mark.usefixtures("no_figures")
@pytest.mark.parametrize(
    ("miss", "cause"),
    [
        (FAILED, "failed"),
        (("no_schedule", None, None, 0), "failed"),
        (KILLED, "timed out"),
        (SKIPPED, "skipped"),
    ],
)
def test_missing_the_hard_instances_helps_in_no_table(tmp_path, miss, cause):
    model = {"stats": {"variables": 4, "nodes": 2}}
    runs = {
        "exact": [PROOF] * 5 + [("time_limit", 10, 8, 9)],
        "steady": [costs(10), costs(20), costs(20)] * 2,
        "quits": [(*PROOF, model), miss, miss, (*PROOF, model), miss, miss],
    }
    made = report(stored(tmp_path, runs, family="aaabbb", setting="aaabbb", size=[5] * 3 + [9] * 3))
    gaps = cells(made, GAPS, "quits")
    assert gaps["mean gap [95%]"] == f"0% (4/6 {cause})"
    assert (gaps["median gap"], gaps["worst"]) == ("no result", "no result")
    assert gaps["optimal"] == cells(made, GAPS, "steady")["optimal"] == "33.3%"
    assert float(gaps["seconds"]) == pytest.approx(9 ** (4 / 6), abs=0.01)
    for by in ("family", "setting"):
        assert cells(made, f"iid: mean gap by {by}", "quits")["a"] == f"0% (2/3 {cause})"
    unproved = cells(made, "iid: instances without a proven optimum", "quits")
    assert unproved["mean gap at least"] == f"- (1/1 {cause})"
    pairs = cells(made, "iid: wins/ties/losses", "quits")
    assert (pairs["(2)"], pairs["no result"]) == ("0/2/4", "4")
    assert cells(made, RUNTIME, "quits")["9"] == f"9.00 (2/3 {cause})"
    models = cells(made, "iid: the models", "quits")
    assert (models["proved"], models["variables"]) == ("1/3", "4 (on 1 of 3)")


@pytest.mark.usefixtures("no_figures")
def test_runs_that_an_unfinished_sweep_owes_are_counted(tmp_path):
    made = report(stored(tmp_path, {"exact": [PROOF] * 3, "late": [costs(10)]}))
    assert cells(made, GAPS, "late")["mean gap [95%]"] == "0% (2/3 pending)"
    assert len(made.runs) == 4


@pytest.mark.usefixtures("no_figures")
def test_skipped_runs_are_given_with_their_own_reasons(tmp_path):
    capped, large = ((*SKIPPED, {"reason": reason}) for reason in ("has caps", "too many"))
    made = report(stored(tmp_path, {"exact": [PROOF] * 4, "m": [capped, capped, large, PROOF]}))
    assert "m skipped 3 of 4 runs: has caps (2); too many (1)." in str(made)
    assert cells(made, GAPS, "m")["runs"] == "1 of 4"


@pytest.mark.usefixtures("no_figures")
def test_sizes_past_a_methods_limit_take_one_note_and_no_rows(tmp_path):
    large = [(*SKIPPED, {"reason": f"at most 5 devices, not {size:,}"}) for size in (10, 1000)]
    runs = {"exact": [PROOF] * 3, "m": [(*PROOF, {"stats": {"variables": 4}}), *large]}
    made = report(stored(tmp_path, runs, size=[5, 10, 1000]))
    assert "m skipped 2 of 3 runs: at most 5 devices (2)." in str(made)
    assert cells(made, "iid: the models", "m")["n"] == "5"


DECADES = [10, 100, 1000, 10_000, 100_000]


@pytest.mark.usefixtures("no_figures")
@pytest.mark.parametrize(
    ("sizes", "times", "exponent", "words"),
    [
        ([10, 20, 40, 80], [0.01, 0.04, 0.16, 0.64], "2.0 +/- 0.1", "fitted from n = 10 to 80"),
        (DECADES, [4e-4, 0.003, 0.03, 0.3, 3], "1.0 +/- 0.1", "fitted from n = 100 to 100,000"),
        (DECADES, [0.005, 0.05, 0.5, 5, SKIPPED], "1.0 +/- 0.1", "fitted from n = 10 to 10,000"),
        (DECADES, [0.005, 0.05, 0.5, 5, KILLED], "-", "times out at n = 100,000"),
        (DECADES, [KILLED, 0.005, 0.05, 0.5, 5], "-", "times out at n = 10"),
        (DECADES, [0.005, 0.05, 0.5, 5, FAILED], "-", "fails at n = 100,000"),
        ([10, 100, 1000], [0.01, 0.1, 1], "-", "100-fold from n = 10 to 1,000"),
        (DECADES, [1e-7, 1e-6, 1e-5, 1e-4, 1e-3], "-", "-"),
        (DECADES, [0.05, 0.051, 0.049, 0.05, 0.05], "-", "-"),
        (DECADES, [0.01, 0.03, 0.1, 0.3, 1], "-", "100-fold from n = 10 to 100,000"),
        ([5, 10, 20, 40], [0.01, 0.02, 0.08, 1.28], "-", "128-fold from n = 5 to 40"),
        ([10, 12, 14, 16], [0.01, 0.04, 0.16, 0.64], "-", "64.0-fold from n = 10 to 16"),
    ],
)
def test_an_exponent_needs_a_power_law(tmp_path, sizes, times, exponent, words):
    runs = [time if isinstance(time, tuple) else ("optimal", 10, 10, time) for time in times]
    row = cells(report(stored(tmp_path, {"exact": runs}, size=sizes)), RUNTIME, "exact")
    assert (row["exponent"], row["growth"]) == (exponent, words)


@pytest.mark.usefixtures("no_figures")
@pytest.mark.parametrize(("fleets", "has_interval"), [(19, False), (20, True)])
def test_an_interval_needs_twenty_fleets(tmp_path, fleets, has_interval):
    runs = {"exact": [PROOF] * 40, "mine": [costs(10 + k**2) for k in range(40)]}
    digests = [str(k % fleets) for k in range(40)]
    made = report(stored(tmp_path, runs, fleet_digest=digests, size=[5] * 40))
    assert ("[" in cells(made, GAPS, "mine")["mean gap [95%]"]) == has_interval


@pytest.mark.usefixtures("no_figures")
@pytest.mark.parametrize("false", [costs(9.9999), ("optimal", 5, 5, 1), ("optimal", 12, 12, 1)])
def test_a_method_that_contradicts_the_optimum_is_named_and_moves_no_other_gap(tmp_path, false):
    runs = {"<liar>": [false, costs(10)], "exact": [PROOF] * 2, "honest": [costs(11)] * 2}
    made = report(stored(tmp_path, runs))
    (line,) = made.contradictions
    assert line.startswith("<liar> contradicts the optimum in 1 of its 2 runs")
    assert cells(made, GAPS, "honest")["mean gap [95%]"] == "10.0%"
    assert cells(made, GAPS, "exact")["optimal"] == "100%"
    assert cells(made, GAPS, "<liar>")["mean gap [95%]"] == "0% (1/2 failed)"
    assert str(made).splitlines()[1] == f"CONTRADICTION: {line}"
    for name, spelling in {
        "report.html": "&lt;liar&gt;",
        "tables.md": r"\<liar\>",
        "tables.tex": r"\textless{}liar\textgreater{}",
    }.items():
        assert f"CONTRADICTION: {spelling}" in (tmp_path / name).read_text(encoding="utf-8")
    aside = pd.read_csv(tmp_path / "results.csv").dropna(subset="contradiction")
    assert aside[["instance", "method", "status"]].to_numpy().tolist() == [
        ["i0", "<liar>", "invalid"]
    ]


@pytest.mark.usefixtures("no_figures")
def test_without_a_proof_from_exact_a_bound_yields_to_a_checked_schedule(tmp_path):
    runs = {"exact": [KILLED], "prover": [("optimal", 12, 12, 1)], "finder": [costs(11)]}
    made = report(stored(tmp_path, runs))
    assert list(made.runs["status"]) == ["time_limit", "invalid", "feasible"]
    assert made.runs["optimum"].isna().all()


@pytest.mark.usefixtures("no_figures")
def test_rounding_is_no_contradiction(tmp_path):
    assert not report(stored(tmp_path, {"exact": [PROOF], "m": [costs(10 - 1e-6)]})).contradictions


def test_a_failed_write_leaves_the_earlier_report(tmp_path, monkeypatch):
    def fills_the_disk(self, path):
        Path(path).write_bytes(b"cut sh")
        raise OSError(errno.ENOSPC, "No space left on device")

    stored(tmp_path, {"exact": [PROOF]})
    for name in ("results.csv", "gap.pdf", "report.html"):
        (tmp_path / name).write_text("earlier")
    before = {file.name: file.read_bytes() for file in tmp_path.iterdir()}
    monkeypatch.setattr(Picture, "save", fills_the_disk)
    with pytest.raises(OSError, match="No space"):
        report(tmp_path)
    assert {file.name: file.read_bytes() for file in tmp_path.iterdir()} == before


@pytest.mark.parametrize(
    "run", [("error", None, None, 0), ("feasible", 3, None, 1), ("skipped", None, None, 0)]
)
def test_a_sweep_without_any_gap_yet_has_a_report(run, tmp_path):
    report(stored(tmp_path, {"exact": [run, run]}))
    assert "<table>" in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_a_contradiction_ends_the_command_with_exit_code_1_after_the_report(tmp_path, command):
    stored(tmp_path, {"exact": [PROOF], "mine": [costs(9)], "other": [costs(11)]})
    code, out, _ = command("report", tmp_path)
    assert (code, "mine contradicts the optimum" in out, "10.0%" in out) == (1, True, True)


@pytest.mark.usefixtures("no_figures")
@pytest.mark.parametrize("exact", [PROOF, ("time_limit", 10, 8, 9), KILLED])
def test_a_users_false_bound_is_named_and_changes_no_gap(tmp_path, exact):
    model = {"stats": {"variables": 4, "root_bound": 11}}

    def reported(claim):
        return report(stored(tmp_path, {"exact": [exact], "mine": [claim], "other": [costs(11)]}))

    silent = reported((*costs(12), model))
    boastful = reported(("optimal", 12, 12, 1, model | {"users_bound": True}))
    gaps = ["gap", "gap_to_best", "gap_to_bound", "optimum", "status"]
    pd.testing.assert_frame_equal(boastful.runs[gaps], silent.runs[gaps])
    assert (boastful.contradictions, silent.false_bounds) == ([], [])
    assert str(boastful).splitlines()[1].startswith("FALSE BOUND: mine gave a false bound in 1 of")
    row = cells(boastful, "iid: the models", "mine")
    assert (row["proved"], row["bound gap"], row["root gap"]) == ("0/1", *["- (1/1 false)"] * 2)


@pytest.mark.usefixtures("no_figures")
def test_a_users_true_bound_stands_in_the_table_of_models_but_sets_no_optimum(tmp_path):
    model = {"users_bound": True, "stats": {"variables": 4, "root_bound": 5}}
    runs = {
        "exact": [PROOF, KILLED],
        "mine": [("time_limit", 11, 8, 9, model), ("optimal", 10, 10, 1, model)],
    }
    made = report(stored(tmp_path, runs, size=[5, 5]))
    row = cells(made, "iid: the models", "mine")
    assert (row["proved"], row["bound gap"]) == ("1/2", "10.0%")
    assert row["root gap"] == "50.0% (on 1 of 2)"
    assert list(made.runs["optimum"].notna()) == [True, True, False, False]


NONE_EXISTS = ("no_schedule", None, None, 1, {"infeasible": True})


def test_a_sweep_in_which_no_schedule_exists_shows_no_gap(tmp_path):
    made = report(stored(tmp_path, {"exact": [NONE_EXISTS] * 2, "mine": [FAILED]}))
    assert "No schedule exists on 2 of the 2 iid instances" in str(made)
    assert (made.tables, made.figures) == ([], {})


@pytest.mark.usefixtures("no_figures")
def test_a_checked_schedule_refutes_that_there_is_none(tmp_path):
    made = report(stored(tmp_path, {"exact": [NONE_EXISTS], "mine": [costs(10)]}))
    assert "it ruled out every schedule, but mine found one" in made.contradictions[0]
    assert not made.runs["infeasible"].any()


@pytest.mark.usefixtures("no_figures")
def test_a_grids_ranking_fits_one_column_of_a_journal(tmp_path):
    report(
        stored(
            tmp_path, {"exact": [PROOF], "simulated annealing (temperature=0.0001)": [costs(11)]}
        )
    )
    text = (tmp_path / "tables/iid-the-methods-best-first.tex").read_text(encoding="utf-8")
    assert text.startswith(r"\begin{table}")
    assert "(temperature=0.0001)" in text
