"""A report credits a model with what its solver found and proved."""

import pytest
from stored_runs import PROOF, cells, costs, stored

from wflopt import report

MODELS, RANKING = "iid: the models", "iid: the methods, best first"
pytestmark = pytest.mark.usefixtures("no_figures")


def timed_out(**stats):
    """With the optimal schedule, and with a bound of wflopt's that is close to it."""
    return "time_limit", 10, 9.9, 9, {"stats": {"variables": 4, **stats}, "trace": [[0.1, 10]]}


def credited(found, given):
    return {"help": given, "solver_bound": 4.0, "solver_found": found, "borrowed": not found}


@pytest.mark.parametrize(
    ("stats", "found", "given"),
    [
        (credited(False, ["units", "start"]), "0/1", "units, start"),
        ({"history": [[4.0, 10.0]]}, "-", "not recorded"),
    ],
)
def test_the_heuristics_schedule_wins_nothing_for_a_model(tmp_path, stats, found, given):
    runs = {"exact": [PROOF], "pyomo-textbook": [timed_out(**stats)], "other": [costs(11)]}
    made = report(stored(tmp_path, runs))
    assert "other is best" in str(made)
    ranked = cells(made, RANKING, "pyomo-textbook")
    assert (ranked["optimal"], ranked["worst"]) == ("0%", "no result")
    row = cells(made, MODELS, "pyomo-textbook")
    assert [row[name] for name in ("proved", "bound gap")] == ["0/1", "60.0%"]
    assert (row["found"], row["help"]) == (found, given)


def test_a_schedule_that_the_solver_found_counts_without_a_proof(tmp_path):
    runs = {"exact": [PROOF], "mine": [timed_out(**credited(True, []))], "other": [costs(11)]}
    made = report(stored(tmp_path, runs))
    assert cells(made, RANKING, "mine")["optimal"] == "100%"
    row = cells(made, MODELS, "mine")
    assert (row["found"], row["help"]) == ("1/1", "none")
