import json
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from cases import ROOT

from wflopt import CLAIMS, Constraint, InputError, generate, study_theorem4, verify, write_instance
from wflopt.benchmarks import paper_experiments

REFUTED = {
    *("introduction-order", "remark3", "theorem6", "proposition3", "equation4", "rounding"),
    *("selection-grows", "lemma1-nonnegative", "theorem4", "theorem4-cost", "proposition4"),
}


@pytest.mark.parametrize("claim", sorted(set(CLAIMS) - REFUTED))
def test_a_true_claim_holds(claim):
    verdict = verify(claim, trials=60)
    assert verdict.verdict == "holds"
    assert "no counterexample in" in str(verdict)


@pytest.mark.parametrize("seed", [1, 2, 3])
@pytest.mark.parametrize("claim", sorted(REFUTED))
@pytest.mark.slow
def test_the_search_finds_its_own_small_counterexample(claim, seed):
    verdict = verify(claim, seed=seed, trials=30 if claim == "theorem6" else None)
    for name, reading in verdict.readings.items():
        instance = reading.counterexample.instance
        numbers = np.concatenate([instance.fleet.rate, instance.fleet.upload_time])
        assert len(instance.fleet) <= 5
        assert (numbers == numbers.round()).all()
        assert verify(claim, instance=instance).readings[name].counterexample


def test_the_printed_command_shows_the_failure(command):
    code, out, _ = command("verify proposition4 --json")
    (row,) = json.loads(out)
    assert (code, row["claim"], row["verdict"], row["trials"]) == (
        0,
        "proposition4",
        "refuted",
        600,
    )
    code, out, _ = command(row["counterexample"]["command"].removeprefix("wflopt"))
    assert code == 0
    assert row["counterexample"]["finding"] in out


def test_every_claim_runs_on_a_users_large_fleet(command):
    write_instance(generate("lognormal", 40, load=1000), "fleet.json")
    rows = json.loads(command("verify --instance fleet.json --trials 5 --json")[1])
    verdicts = {row["claim"]: row["verdict"] for row in rows}
    assert verdicts["proposition1"] == verdicts["proposition3"] == "not-applicable"
    assert verdicts["theorem1"] == verdicts["theorem3"] == "holds"
    assert {claim for claim, verdict in verdicts.items() if verdict == "refuted"} <= REFUTED


def test_a_negative_seed_is_refused():
    with pytest.raises(InputError, match="seed must be at least 0"):
        verify("theorem1", seed=-1)


def test_an_instance_with_constraints_is_refused():
    two = Constraint("two devices", selected={0: 1, 1: 1}, at_least=2)
    with pytest.raises(InputError, match="no constraints"):
        verify("theorem4", instance=replace(generate(size=4), constraints=[two]))


@pytest.mark.slow
def test_the_study_reports_what_its_rows_hold():
    study = study_theorem4(fleets=1)
    own = study.of("algorithm1")
    share = (own["ratio"].dropna() < 1 / 3).mean()
    assert 0 < share < 1
    assert own["ratio"].isna().sum() == (study.of("algorithm1")["everyone_is_best"]).sum()
    answer = study.answer(verify("theorem4", trials=50), verify("theorem4-repaired", trials=50))
    assert len(answer.splitlines()) == 3
    assert f"{100 * share:.3g}% for algorithm1," in answer

    zero = study.of("algorithm1-zero").query("not everyone_is_best")
    nobody, short = zero["gap"].isna().sum(), (zero["ratio"] < 1 / 3).sum()
    (row,) = (row for row in study.summary() if row["method"] == "algorithm1-zero")
    assert row["nobody"] == nobody > 0
    assert row["share_below_third"] == pytest.approx((nobody + short) / len(zero))
    assert row["ratio"]["worst"] is row["gap"]["worst"] is None
    assert all(" nobody)" in str(table) for table in study.tables()[1:])
    assert study.figure().png().startswith(b"\x89PNG")


def verdicts_of_the_docs():
    page = (ROOT / "docs/claims.md").read_text(encoding="utf-8").split("## The 1/3")[0]
    return {
        claim: verdict
        for verdict, part in zip(("holds", "refuted"), page.split("## Slips"), strict=True)
        for claim in re.findall(r"^\| `([\w-]+)` \|", part, re.M)
    }


def test_the_docs_give_each_claim_under_its_verdict():
    expected = {claim: "refuted" if claim in REFUTED else "holds" for claim in CLAIMS}
    assert verdicts_of_the_docs() == expected


@pytest.mark.slow
def test_the_full_default_run_gives_the_verdicts_of_the_docs(command):
    code, out, _ = command("verify --json")
    assert code == 0
    assert {row["claim"]: row["verdict"] for row in json.loads(out)} == verdicts_of_the_docs()


@pytest.mark.slow
def test_the_paper_suite_has_nine_figures_and_nothing_beats_its_optimum(command, monkeypatch):
    monkeypatch.setattr(paper_experiments, "FLEETS", 1)
    assert command("bench paper --out out")[0] == 0
    assert {file.name for file in Path("out").glob("*.pdf")} == {
        f"fig{k}.pdf" for k in range(3, 12)
    }
    for _, rows in pd.read_csv("out/results.csv").groupby("instance"):
        optimum = rows[rows["method"].str.startswith("true optimum")]["objective"].min()
        assert rows["objective"].min() >= optimum * (1 - 1e-9)
    assert "1/1 failed" in Path("out/tables.md").read_text(encoding="utf-8")
    assert command("bench smoke --out out")[0] == 2
