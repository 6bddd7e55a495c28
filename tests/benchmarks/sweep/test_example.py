"""The example of a variant, used as its docstring says: copied elsewhere, and run through bench."""

import shutil

import pytest
from cases import ROOT

from wflopt import bench, report


@pytest.mark.slow
def test_the_energy_budget_runs_from_a_copy(tmp_path, monkeypatch, capfd):
    for path in (ROOT / "examples").glob("energy_budget.*"):
        shutil.copy(path, tmp_path)
    monkeypatch.chdir(tmp_path)
    runs = report(bench("energy_budget.toml", jobs=1, time_limit=60)).runs

    objective = runs.pivot(index="instance", columns="method", values="objective")
    status = runs.groupby("method")["status"].agg(set)
    for model in ("pyomo", "energy_budget.py:big_m"):
        assert objective[model].tolist() == pytest.approx(objective["exact"].tolist(), rel=1e-6)
    assert status["exact"] == status["pyomo"] == {"optimal"}
    assert status["greedy"] == {"invalid"}
    annealed = objective.filter(like="anneal")
    assert annealed.shape == (6, 2)
    assert annealed.ge(objective["exact"] * (1 - 1e-6), axis=0).all(axis=None)
    assert "Warning" not in capfd.readouterr().err
