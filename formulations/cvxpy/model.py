"""A CVXPY model, and the parts that several models share."""

import math
from dataclasses import dataclass, field
from types import SimpleNamespace
from typing import Any

import cvxpy as cp
import numpy as np
from scipy import sparse

from wflopt.formulations.encoding import Values
from wflopt.formulations.precedence import Precedence
from wflopt.formulations.scaling import KNOWN_COST, Scaled


@dataclass
class CvxpyModel:
    """`model` holds the variables by name, as a Pyomo model does. Append to `constraints`."""

    data: Scaled
    model: Any = field(default_factory=SimpleNamespace)
    constraints: list[Any] = field(default_factory=list)
    variant: str = "best"
    editor: Any = None
    """Set in a model that is handed to a user."""

    @property
    def problem(self) -> Any:
        return cp.Problem(cp.Minimize(self.model.cost), self.constraints)

    def values(self) -> Values:
        """The variables' current values, as arrays by row."""
        names = ("selected", "before", "lead", "makespan", "work")
        return {name: part.value for name, part in vars(self.model).items() if name in names}

    def require(self, *constraints: Any) -> None:
        self.constraints += constraints


def cone(x: Any, y: Any, z: Any, x_size: float = KNOWN_COST, y_size: float = 1.0) -> Any:
    """x y >= z^2 with x, y >= 0, entry by entry, as the cone |(2z, x - y)| <= x + y.

    Solvers square this and hold it to an absolute tolerance, so x and y are first divided by
    their usual sizes. That of x is its total, which the entries share.
    """
    x_size /= x.size
    x, y, z = x / x_size, y / y_size, z / math.sqrt(x_size * y_size)
    total, difference, double = (cp.vec(part, order="C") for part in (x + y, x - y, 2 * z))
    return cp.SOC(total, cp.vstack([double, difference]), axis=0)


def add_selection(built: CvxpyModel) -> None:
    """Someone takes part, and the round ends within the horizon."""
    data, m = built.data, built.model
    m.selected = cp.Variable(data.size, boolean=True, name="selected")
    m.makespan = cp.Variable(bounds=[0, data.horizon], name="makespan")
    m.round_time = data.time_unit * m.makespan
    built.require(cp.sum(m.selected) >= 1)


def add_before(built: CvxpyModel, precedence: Precedence, arcs: Any, fixed: Any = 0) -> None:
    """A matrix with a binary for each of these ordered pairs, and no three of them in a cycle."""
    size, m = built.data.size, built.model
    m.before = cp.Constant(np.zeros((size, size)) + fixed)
    if count := int(arcs.sum()):
        arc_used = cp.Variable(count, boolean=True, name="before")
        entries = (np.ones(count), (np.flatnonzero(arcs), np.arange(count)))
        spread = sparse.csr_array(entries, shape=(size * size, count))
        m.before += cp.reshape(spread @ arc_used, (size, size), order="C")
    i, j, k = precedence.cycles().T
    if len(i):
        built.require(m.before[i, j] + m.before[j, k] + m.before[k, i] <= 2)


def add_order_of_selected(built: CvxpyModel, precedence: Precedence) -> None:
    """Two devices are ordered, one way or the other, exactly when both take part."""
    add_before(built, precedence, precedence.possible)
    m = built.model
    i, j = np.triu_indices(built.data.size, k=1)
    if len(i):
        ordered = m.before[i, j] + m.before[j, i]
        built.require(
            ordered >= m.selected[i] + m.selected[j] - 1,
            ordered <= m.selected[i],
            ordered <= m.selected[j],
        )
