"""A solver that gives up or is interrupted proves nothing, in each tool."""

import os
import subprocess
from dataclasses import replace

import cvxpy as cp
import numpy as np
import pyomo.environ as pyo
import pytest
from model_cases import INSTANCE, big_m, in_cvxpy, in_pyomo

from wflopt import Model, TotalBatch, build_model, generate, solve, solve_model
from wflopt.solvers.mip import cvxpy_solvers, pyomo_solvers

GIVING_UP = {"highs": {"mip_max_nodes": 0}, "scip": {"limits/nodes": 0}}
PAIRS = [(tool, solver) for tool in ("pyomo", "cvxpy") for solver in GIVING_UP]


@pytest.fixture
def giving_up(monkeypatch):
    """Each solver ends at a limit that wflopt does not know of."""
    for name, solver in (("highs", pyomo_solvers.Highs), ("scip", pyomo_solvers.Scip)):
        monkeypatch.setattr(solver, "settings", solver.settings | GIVING_UP[name])
    monkeypatch.setattr(cvxpy_solvers.Highs, "settings", lambda *_: dict(GIVING_UP["highs"]))
    monkeypatch.setattr(cvxpy_solvers.Scip, "settings", lambda *_: dict(GIVING_UP["scip"]))


@pytest.mark.usefixtures("giving_up")
@pytest.mark.parametrize(("tool", "solver"), PAIRS)
def test_a_solver_that_gives_up_proves_nothing(tool, solver):
    beyond_presolving = replace(generate("uniform", 15), goal=TotalBatch(1000))
    ours = solve(beyond_presolving, f"{tool}-textbook", solver=solver)
    assert (ours.status, ours.stats["borrowed"]) == ("feasible", True)
    edited = solve_model(build_model(beyond_presolving, f"{tool}-textbook"), solver=solver)
    users = solve(INSTANCE, in_pyomo(big_m) if tool == "pyomo" else in_cvxpy(), solver=solver)
    for result in (edited, users):
        assert (result.status, "ended without a proof" in result.reason) == ("no_schedule", True)


def hard_model(tool):
    """Six equations over 50 binaries, which no solver settles in minutes."""
    weights = np.random.default_rng(0).integers(0, 100, (6, 50))
    halves = weights.sum(axis=1) // 2
    if tool == "cvxpy":
        x = cp.Variable(50, boolean=True)
        return cp.Problem(cp.Minimize(cp.sum(x)), [weights @ x == halves])
    m = pyo.ConcreteModel()
    m.x = pyo.Var(range(50), domain=pyo.Binary)
    m.rows = pyo.Constraint(
        range(6), rule=lambda m, k: weights[k] @ list(m.x.values()) == halves[k]
    )
    m.cost = pyo.Objective(expr=sum(m.x.values()))
    return m


@pytest.mark.slow
@pytest.mark.skipif(os.name == "nt", reason="There the signal would end the process")
@pytest.mark.parametrize(("tool", "solver"), [*PAIRS, ("cvxpy-textbook", "scip")])
def test_ctrl_c_ends_each_solver(tool, solver):
    """The signal comes from another process, since SCIP lets no other thread run."""
    instance = generate("uniform", 60, load=1000)
    method = tool if "-" in tool else lambda instance, rng: Model(hard_model(tool), list)
    solve(instance, method, solver=solver, time_limit=0.1)
    with subprocess.Popen(["sh", "-c", f"sleep 2; kill -INT {os.getpid()}"]) as presser:
        try:
            with pytest.raises(KeyboardInterrupt):
                solve(instance, method, solver=solver, time_limit=60)
        finally:
            presser.kill()


def test_the_convex_model_stops_at_the_time_limit():
    result = solve(generate(size=20, problem="noniid"), "cvxpy-convex", time_limit=1e-9)
    assert (result.status, result.schedule) == ("time_limit", None)
