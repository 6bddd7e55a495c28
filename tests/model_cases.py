"""For the tests of the models: an edit, a reader of files, and a user's model in each tool."""

import math

import cvxpy as cp
import highspy
import numpy as np
import pyomo.environ as pyo
import pyscipopt

from wflopt import Fleet, Instance, Model, TotalBatch

FLEET = Fleet(rate=[4, 60, 30, 20, 10], upload_time=[3, 5, 2, 1, 0.5])
"""By rising C/M, so the best order of any set is that of its rows."""
INSTANCE, OPTIMUM = Instance(FLEET, "iid", TotalBatch(200)), 17 / 3
ROWS = range(5)


def add(built, *rows):
    if hasattr(built, "constraints"):
        built.constraints += rows
    else:
        built.model.mine = pyo.Constraint(range(len(rows)), rule=lambda _, k: rows[k])
    return built


def highs_optimum(path, fixed=None, **settings):
    highs = highspy.Highs()
    highs.silent()
    for name, value in settings.items():
        highs.setOptionValue(name, value)
    assert highs.readModel(str(path)) != highspy.HighsStatus.kError
    for name, value in (fixed or {}).items():
        highs.changeColBounds(highs.getLp().col_names_.index(name), value, value)
    highs.run()
    if highs.getModelStatus() == highspy.HighsModelStatus.kInfeasible:
        return math.inf
    assert highs.getModelStatus() == highspy.HighsModelStatus.kOptimal
    return highs.getObjectiveValue()


def scip_optimum(path, fixed=None):
    """At SCIP's default settings."""
    scip = pyscipopt.Model()
    scip.hideOutput()
    scip.readProblem(str(path))
    variables = {variable.name: variable for variable in scip.getVars()}
    for name, value in (fixed or {}).items():
        scip.fixVar(variables[name], value)
    scip.optimize()
    if scip.getStatus() == "infeasible":
        return math.inf
    assert scip.getStatus() == "optimal"
    return scip.getObjVal()


def in_pyomo(edit, unit=1):
    """`edit` must see to it that only a selected device has a batch."""

    def method(instance, rng):
        fleet, m = instance.fleet, pyo.ConcreteModel()
        m.x = pyo.Var(ROWS, domain=pyo.Binary)
        m.batch = pyo.Var(ROWS, bounds=(0, 200))
        m.start = pyo.Var(range(6), bounds=(0, 20))
        m.rows = pyo.ConstraintList()
        for i in ROWS:
            m.rows.add(m.start[i + 1] >= m.start[i] + fleet.upload_time[i] / unit * m.x[i])
            m.rows.add(m.batch[i] <= fleet.rate[i] * unit * m.start[i])
        m.rows.add(sum(m.batch.values()) >= 200)
        m.cost = pyo.Objective(expr=unit * m.start[5])
        edit(m)
        return Model(m, lambda: [i for i in ROWS if m.x[i].value > 0.5])

    return method


def in_cvxpy(rows=lambda x, start: [], cost=0, selected=None, unit=1):
    def method(instance, rng):
        x = cp.Variable(5, boolean=True) if selected is None else selected
        fleet, batch, start = instance.fleet, cp.Variable(5), cp.Variable(6, nonneg=True)
        usual = [
            start[1:] >= start[:-1] + cp.multiply(fleet.upload_time / unit, x),
            batch <= cp.multiply(fleet.rate * unit, start[:-1]),
            batch <= 200 * x,
            cp.sum(batch) >= 200,
        ]
        problem = cp.Problem(cp.Minimize(unit * start[5] + cost), usual + rows(x, start))
        return Model(problem, lambda: np.flatnonzero(x.value > 0.5))

    return method


def big_m(m, size=200):
    m.mine = pyo.Constraint(ROWS, rule=lambda m, i: m.batch[i] <= size * m.x[i])
