"""The report's numbers, on stored runs whose statistics are known. They also pin sweep format 1."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from wflopt import report
from wflopt.benchmarks import reporting, statistics


@pytest.fixture
def no_figures(monkeypatch):
    monkeypatch.setattr(reporting, "figures", lambda runs: {})


def stored(folder, runs):
    """`runs` gives, by method, (status, objective, bound, seconds) for instances of size 10^k."""
    count = len(runs["exact"])
    manifest = {
        **{"format": 1, "suite": "s", "description": "", "time_limit": 9.0, "scaling": False},
        **{"instances": [f"i{k}" for k in range(count)], "fleets": {}},
        "methods": {
            m: {"fingerprint": "f", "reruns": 0, "repeats": 1, "planned": count} for m in runs
        },
    }
    records = [
        {
            **{"format": 1, "instance": f"i{k}", "method": method, "status": status, "repeat": 0},
            **{"problem": "iid", "family": "f", "size": 10**k, "setting": "s", "seed": 0},
            **{"objective": value, "controllable": value, "selected": 1, "solve_seconds": seconds},
            **{"lower_bound": bound, "controllable_bound": bound},
            **{"method_seed": 0, "version": "f.0", "fleet_digest": str(k)},
        }
        for method, own in runs.items()
        for k, (status, value, bound, seconds) in enumerate(own)
    ]
    Path(folder, "sweep.json").write_text(json.dumps(manifest))
    Path(folder, "runs.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records))
    return folder


@pytest.mark.usefixtures("no_figures")
def test_failures_and_timeouts_stay_in_the_counts(tmp_path):
    exact = [("optimal", 10, 10, 0.001 * 100**k) for k in range(5)] + [("time_limit", 10, 8, 9)]
    mine = [("feasible", value, None, 0.999) for value in (10, 11, 15)]
    mine += [("error", None, None, 0), ("time_limit", None, None, 9), ("feasible", 9, None, 0.999)]
    made = report(stored(tmp_path, {"exact": exact, "mine": mine}))
    rows = {table.title: table.rows for table in made.tables + made.details}
    name, runs, mean, median, *rest, seconds = rows["iid: gap to the optimum"][1]
    assert (name, runs, mean[:6], median[:6]) == ("mine", "6", "20.00%", "10.00%")
    assert rest == ["50.00%", "20.0%", "1", "1"]
    assert float(seconds) == pytest.approx(9.001 ** (2 / 6) - 0.001, abs=0.005)
    assert rows["iid: instances without a proven optimum"][1] == ["mine", "1", "0%", "12.50%"]
    assert rows["iid: wins/ties/losses"][1] == ["(2) mine", "1/1/4", ""]
    assert rows["iid: median seconds by number of devices"][0][-2:] == ["9 T", "2.00"]


def test_a_value_below_a_proven_bound_stops_the_report(tmp_path, command):
    stored(tmp_path, {"exact": [("optimal", 10, 10, 1)], "mine": [("feasible", 9.9999, None, 1)]})
    code, out, err = command("report", tmp_path)
    assert (code, out) == (1, "")
    assert "on i0, mine has a checked schedule" in err


def test_the_bootstrap_interval_has_the_width_that_theory_gives():
    gaps = np.random.default_rng(0).normal(1, 0.2, 400)
    once = pd.DataFrame({"gap": gaps, "fleet_digest": range(400)})
    for runs in (once, pd.concat([once] * 5)):  # Repeats on one fleet add no certainty.
        mean, median = statistics.bootstrap(runs)
        assert mean == pytest.approx(gaps.mean() + np.array([-1.96, 1.96]) * 0.01, abs=0.003)
        assert median[0] < np.median(gaps) < median[1]


@pytest.mark.parametrize(
    "run", [("error", None, None, 0), ("feasible", 3, None, 1), ("skipped", None, None, 0)]
)
def test_a_sweep_without_any_gap_yet_has_a_report(run, tmp_path):
    report(stored(tmp_path, {"exact": [run, run]}))
    assert "<table>" in (tmp_path / "report.html").read_text(encoding="utf-8")
