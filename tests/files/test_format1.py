"""Files of format 1, as the first release wrote them. They must open in every later one."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

from wflopt import read_instance, report, solve
from wflopt.benchmarks.report import reporting
from wflopt.core.tolerances import PROOF_TOLERANCE

FOLDER = Path(__file__).parent / "format1"
NAMES = ("capped", "deadline", "total-batch")


def stored_result(name):
    return json.loads((FOLDER / f"{name}.result.json").read_text(encoding="utf-8"))


@pytest.mark.parametrize("name", NAMES)
def test_an_instance_gives_its_stored_result(name):
    result, stored = solve(read_instance(FOLDER / f"{name}.json")), stored_result(name)
    assert (result.problem, result.status) == (stored["problem"], stored["status"])
    assert result.objective == pytest.approx(stored["objective"], rel=PROOF_TOLERANCE)
    assert result.schedule_rows() == [pytest.approx(row) for row in stored["schedule"]]


@pytest.mark.parametrize("name", NAMES)
def test_check_accepts_a_stored_schedule(name, command):
    code, out, _ = command("check --json", FOLDER / f"{name}.json", FOLDER / f"{name}.result.json")
    assert code == 0
    assert json.loads(out)["objective"] == pytest.approx(
        stored_result(name)["objective"], rel=1e-12
    )


def test_the_sweep_reports_its_stored_gaps_and_columns(tmp_path, monkeypatch):
    monkeypatch.setattr(reporting, "figures", lambda *_: {})
    folder = shutil.copytree(FOLDER / "sweep", tmp_path / "sweep")
    (folder / "results.csv").unlink()
    assert not report(folder).contradictions
    stored, again = (pd.read_csv(place / "results.csv") for place in (FOLDER / "sweep", folder))
    assert stored["gap"].max() > 0
    pd.testing.assert_frame_equal(again.iloc[:, : stored.shape[1]], stored, rtol=1e-12, atol=0)
