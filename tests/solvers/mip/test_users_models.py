"""A user's model is honoured whole or refused by name, and each ending has its true cause."""

import cvxpy as cp
import numpy as np
import pyomo.environ as pyo
import pytest
from model_cases import FLEET, INSTANCE, OPTIMUM, ROWS, big_m, in_cvxpy, in_pyomo
from pyomo.gdp import Disjunction
from pyomo.mpec import Complementarity, complements

from wflopt import Fleet, Instance, Model, TotalBatch, build_model, solve

SOLVERS = ["highs", "scip"]


def sos(m):
    m.off = pyo.Var(ROWS, bounds=(0, 1))
    m.either = pyo.Constraint(ROWS, rule=lambda m, i: m.off[i] == 1 - m.x[i])
    m.mine = pyo.SOSConstraint(ROWS, rule=lambda m, i: [m.batch[i], m.off[i]], sos=1)


def disjunction(m):
    m.mine = Disjunction(ROWS, rule=lambda m, i: [[m.x[i] == 1], [m.batch[i] == 0]])


def logical(m):
    m.used, m.chosen = pyo.BooleanVar(ROWS), pyo.BooleanVar(ROWS)
    m.w = pyo.Var(ROWS, domain=pyo.Binary)
    for i in ROWS:
        m.used[i].associate_binary_var(m.w[i])
        m.chosen[i].associate_binary_var(m.x[i])
        m.rows.add(m.batch[i] <= 200 * m.w[i])
    m.mine = pyo.LogicalConstraint(ROWS, rule=lambda m, i: m.used[i].implies(m.chosen[i]))


def complementarity(m):
    m.mine = Complementarity(ROWS, rule=lambda m, i: complements(m.batch[i] >= 0, m.x[i] <= 1))


def piecewise(m, representation="SOS2"):
    big_m(m)
    m.end = pyo.Var()
    points = {"pw_pts": [0, 1, 10, 20], "f_rule": [0.5, 1, 10, 30], "pw_constr_type": "EQ"}
    m.curve = pyo.Piecewise(m.end, m.start[5], pw_repn=representation, **points)
    m.cost.expr = m.end


def with_big_m(edit):
    return lambda m: (big_m(m), edit(m))


def transformed(edit, *names):
    return lambda m: (edit(m), [pyo.TransformationFactory(name).apply_to(m) for name in names])


def in_an_inactive_block(m):
    m.spare = pyo.Block()
    m.spare.never = Disjunction(expr=[[m.start[5] <= 1], [m.start[5] <= 2]])
    m.spare.deactivate()


def with_a_fixed_truth(m):
    m.truth = pyo.BooleanVar()
    m.truth.associate_binary_var(m.x[0])
    m.truth.fix(True)


@pytest.mark.parametrize(
    ("edit", "solver"),
    [
        (sos, "scip"),
        (piecewise, "scip"),
        (lambda m: piecewise(m, "INC"), "highs"),
        (transformed(disjunction, "gdp.hull"), "highs"),
        (transformed(complementarity, "mpec.simple_disjunction", "gdp.bigm"), "highs"),
        (with_big_m(in_an_inactive_block), "highs"),
    ],
)
def test_what_reaches_the_solver_gives_the_optimum(edit, solver):
    result = solve(INSTANCE, in_pyomo(edit), solver=solver)
    assert (result.status, result.objective) == ("optimal", pytest.approx(OPTIMUM))
    assert result.stats["root_bound"] < 0.9 * OPTIMUM


@pytest.mark.parametrize(
    ("edit", "words"),
    [
        (disjunction, "mine is a Disjunction"),
        (logical, "mine is a LogicalConstraint"),
        (complementarity, "mine is a Complementarity"),
        (sos, "mine is a SOSConstraint"),
        (piecewise, "curve.SOS2_sosconstraint is a SOSConstraint"),
        (lambda m: big_m(m, 1e16), "mine[0] has the coefficient -1e+16"),
        (lambda m: m.rows.add(1e-10 * m.batch[0] >= 1e-9), "rows[12] has the coefficient 1e-10"),
        (lambda m: setattr(m.batch[2], "domain", pyo.RangeSet(0, 200, 50)), "domain of batch[2]"),
        (lambda m: m.add_component("other", pyo.Objective(expr=m.x[0])), "has cost, other"),
        (with_a_fixed_truth, "truth is fixed"),
    ],
)
def test_what_would_not_reach_the_solver_is_refused_by_name(edit, words):
    result = solve(INSTANCE, in_pyomo(edit))
    assert (result.status, result.lower_bound) == ("error", None)
    assert words in result.reason


@pytest.mark.parametrize(
    ("rows", "solver", "words"),
    [
        (lambda x, start: [cp.log(start[5]) >= 0], "scip", "SCIP cannot take the non-linear"),
        (lambda x, start: [cp.norm(start) <= 99], "highs", "non-linear constraint Pnorm"),
        (lambda x, start: [start[5] ** 2 >= 1], "scip", "is not convex"),
        (lambda x, start: [start[0] <= 1e16 * x[0]], "highs", "has the coefficient -1e+16"),
    ],
)
def test_so_it_is_in_cvxpy(rows, solver, words):
    result = solve(INSTANCE, in_cvxpy(rows), solver=solver)
    assert (result.status, words in result.reason) == ("error", True), result.reason


@pytest.mark.parametrize("solver", SOLVERS)
def test_the_bounds_of_a_cvxpy_binary_hold(solver):
    only_the_last = cp.Variable(5, boolean=True, bounds=[np.zeros(5), np.eye(5)[4]])
    result = solve(INSTANCE, in_cvxpy(selected=only_the_last), solver=solver)
    assert (result.status, result.objective) == ("optimal", pytest.approx(200 / 10 + 0.5))


@pytest.mark.parametrize("solver", SOLVERS)
def test_a_model_without_integers_has_its_optimum_as_its_bound(solver):
    best = [0, 0, 1, 1, 1]

    def fix(m):
        for i in ROWS:
            m.x[i].domain, m.x[i].bounds = pyo.Reals, (best[i], best[i])

    for method in (in_pyomo(with_big_m(fix)), in_cvxpy(selected=cp.Constant(best))):
        result = solve(INSTANCE, method, solver=solver)
        assert (result.status, result.lower_bound) == ("optimal", pytest.approx(OPTIMUM))


@pytest.mark.parametrize("solver", SOLVERS)
def test_a_tiny_objective_is_not_taken_for_zero(solver):
    quick = Fleet(FLEET.rate * 1e10, FLEET.upload_time * 1e-10)
    for method in (in_pyomo(big_m, unit=1e-10), in_cvxpy(unit=1e-10)):
        result = solve(Instance(quick, "iid", TotalBatch(200)), method, solver=solver)
        assert (result.status, result.objective * 1e10) == ("optimal", pytest.approx(OPTIMUM))


def unbounded(m):
    m.free = pyo.Var()
    m.cost.expr += m.free


def too_short(m):
    m.rows.add(m.start[5] <= 1)


@pytest.mark.parametrize("solver", SOLVERS)
@pytest.mark.parametrize(
    ("method", "cause"),
    [
        (in_pyomo(with_big_m(too_short)), "infeasible"),
        (in_pyomo(with_big_m(unbounded)), "unbounded"),
        (in_pyomo(with_big_m(lambda m: (too_short(m), unbounded(m)))), "infeasible"),
        (in_cvxpy(lambda x, start: [start[5] <= 1]), "infeasible"),
        (in_cvxpy(cost=cp.Variable()), "unbounded"),
        (in_cvxpy(lambda x, start: [start[5] <= 1], cost=cp.Variable()), "infeasible"),
    ],
)
def test_a_model_without_an_optimum_says_which_kind_it_is(method, cause, solver):
    result = solve(INSTANCE, method, solver=solver)
    assert (result.status, result.lower_bound) == ("no_schedule", None)
    assert result.reason.startswith(f"the model is {cause}:")
    assert "root_bound" not in result.stats


def test_a_solution_that_reads_as_no_schedule_is_not_blamed_on_the_solver():
    def method(instance, rng):
        return Model(in_cvxpy()(instance, rng).model, list)

    assert "read_order gave none" in solve(INSTANCE, method).reason


@pytest.mark.parametrize(("tool", "part"), [("pyomo", "model"), ("cvxpy", "problem")])
def test_one_of_our_models_is_not_taken_to_be_in_the_instances_units(tool, part):
    def method(instance, rng):
        return Model(getattr(build_model(instance, tool), part), lambda: [4])

    assert "Solve it with solve_model" in solve(INSTANCE, method).reason
