"""A model with no help, on either solver, and the bounds that it proves on its way."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from cases import KINDS
from constrained_cases import constrained_instance, with_random_costs
from model_cases import INSTANCE, OPTIMUM, big_m, in_cvxpy, in_pyomo

from wflopt import (
    Constraint,
    Fleet,
    InputError,
    Instance,
    TotalBatch,
    Weights,
    generate,
    read_instance,
    solve,
)
from wflopt.formulations.catalogue import MODEL_METHODS
from wflopt.solvers.base.options import Options
from wflopt.solvers.mip import search

NO_HELP = {"warm_start": False}
SOLVERS = [(tool, solver) for tool in ("pyomo", "cvxpy") for solver in ("highs", "scip")]


def heard_by(method, instance, **parameters):
    """The outcome and all the bounds that were reported, before a result sifts them."""
    bounds = []
    options = Options(report_bound=bounds.append)
    outcome = search.run(instance, None, options, MODEL_METHODS[method], **parameters)
    return outcome, [bound for bound in bounds if np.isfinite(bound)]


@pytest.mark.parametrize(("tool", "solver"), SOLVERS)
def test_the_bound_rises_within_one_solve(tool, solver):
    instance = Instance(generate(size=9, seed=1).fleet, "iid", TotalBatch(2000))
    outcome, bounds = heard_by(f"{tool}-textbook", instance, solver=solver, warm_start=False)
    assert (outcome.stats["solves"], outcome.stats["help"]) == (1, ["units"])
    assert outcome.stats["solver"].lower().startswith(solver)
    assert len(set(bounds)) > 3
    assert max(bounds) <= solve(instance).objective <= max(bounds) * (1 + 1e-6)


@pytest.mark.slow
@pytest.mark.parametrize(("problem", "goal"), KINDS)
def test_with_no_help_it_agrees_under_rows_costs_and_whole_batches(problem, goal):
    with_rows = constrained_instance(3, problem, goal, 3)
    with_costs = with_random_costs(constrained_instance(2, problem, goal, 3), 2)
    for instance in (with_costs, replace(with_rows, integer=True)):
        best = solve(instance, "exact")
        for tool, solver in (("pyomo", "highs"), ("pyomo", "scip"), ("cvxpy", "scip")):
            result = solve(instance, tool, parameters=NO_HELP | {"solver": solver})
            assert result.status == best.status
            assert result.objective == (best.objective and pytest.approx(best.objective, rel=1e-6))
            assert (result.stats["help"], result.stats["borrowed"]) == (["units"], False)


@pytest.mark.parametrize("tool", ["pyomo", "cvxpy"])
def test_with_no_help_and_no_time_it_has_nothing(tool):
    helped, alone = (
        solve(INSTANCE, tool, parameters={"warm_start": warm}, time_limit=1e-9)
        for warm in (True, False)
    )
    assert helped.bound_trace[-1][1] == helped.lower_bound <= helped.objective
    assert (alone.status, alone.objective, alone.lower_bound) == ("time_limit", None, None)
    assert (alone.trace, alone.bound_trace, alone.stats["help"]) == ([], [], ["units"])


def test_with_no_help_a_proof_that_is_cut_short_gets_no_bound_of_ours(monkeypatch):
    solve(INSTANCE, "pyomo", parameters=NO_HELP)
    prove = search.prove

    def too_late(built, solver, **settings):
        solver.options = replace(solver.options, time_limit=0)
        return prove(built, solver, **settings)

    monkeypatch.setattr(search, "prove", too_late)
    result = solve(INSTANCE, "pyomo", parameters=NO_HELP)
    assert (result.status, result.objective, result.lower_bound) == ("time_limit", None, None)


def test_a_model_that_cannot_count_samples_says_that_it_was_rounded():
    whole = replace(INSTANCE, integer=True)
    result = solve(whole, "pyomo-textbook", parameters=NO_HELP)
    assert result.stats["help"] == ["units", "rounding"]
    assert result.lower_bound <= solve(whole).objective <= result.objective


def test_a_horizon_that_is_too_short_gives_no_false_bound(monkeypatch):
    """The slow device alone is best, but needs a longer round than the first model allows."""
    rows = [Constraint("fee", selected=[1, 1], at_most=1)]
    instance = Instance(Fleet([1, 1000], [1, 10]), "iid", Weights(400, 1), constraints=rows)
    prove = search.prove_with_enough_time
    monkeypatch.setattr(
        search,
        "prove_with_enough_time",
        lambda data, build, _: prove(data.with_longest_round(5), build, horizon_is_safe=False),
    )
    outcome, bounds = heard_by("pyomo", instance, warm_start=False)
    assert outcome.answer.order.tolist() == [1]
    assert 5 in bounds
    assert max(bounds) <= solve(instance).objective


def test_scip_keeps_both_limits_of_a_row_with_a_constant():
    row = Constraint("between", round_time=1, at_least=5, at_most=50)
    instance = Instance(Fleet([3, 2], [1, 2]), "noniid", Weights(900, 1), constraints=[row])
    result = solve(instance, "pyomo", solver="scip")
    assert (result.status, result.objective) == (
        "optimal",
        pytest.approx(solve(instance).objective),
    )
    late = replace(instance, constraints=[replace(row, at_least=40)])
    assert solve(late, "pyomo", solver="scip").lower_bound == pytest.approx(solve(late).objective)


@pytest.mark.parametrize(("method", "solver"), [(in_pyomo(big_m), "scip"), (in_cvxpy(), "highs")])
def test_a_users_model_takes_a_solver_and_has_its_bound_traced(method, solver):
    result = solve(INSTANCE, method, parameters={"solver": solver})
    assert result.stats["solver"].lower().startswith(solver)
    assert result.bound_trace[0][1] < result.bound_trace[-1][1] == pytest.approx(OPTIMUM)


@pytest.mark.parametrize(
    ("method", "parameters", "words"),
    [
        ("pyomo", {"warm_start": "no"}, "must be true or false"),
        ("pyomo", {"solver": 3}, "must be a name"),
        ("pyomo", {"solver": "hihgs"}, "Pyomo solver"),
        ("greedy", {"solver": "scip"}, "greedy takes no solver"),
    ],
)
def test_a_wrong_parameter_is_refused(method, parameters, words):
    with pytest.raises(InputError, match=words):
        solve(INSTANCE, method, parameters=parameters)


def test_scip_under_pyomo_does_not_presolve_the_optimum_away():
    instance = read_instance(Path(__file__).with_name("presolved_away.json"))
    result = solve(instance, "pyomo", solver="scip", parameters=NO_HELP)
    assert result.status == "optimal"
    assert result.objective == pytest.approx(solve(instance, "enumerate").objective)


@pytest.mark.slow
def test_the_root_bound_of_a_pyomo_model_is_the_same_on_both_solvers():
    instance = Instance(generate("cell", 12).fleet, "noniid-select", Weights(500, 0.5))
    on_highs, on_scip = (solve(instance, "pyomo", solver=name) for name in ("highs", "scip"))
    assert on_scip.stats["root_bound"] == pytest.approx(on_highs.stats["root_bound"], rel=1e-4)
