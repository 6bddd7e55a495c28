"""The variables and rows that several CVXPY models share."""

import math
from typing import Any

import cvxpy as cp
import numpy as np
from scipy import sparse

from wflopt.core import Flags
from wflopt.formulations.cvxpy.cone import cone
from wflopt.formulations.cvxpy.model import CvxpyModel
from wflopt.formulations.data.precedence import Precedence


def add_selection(built: CvxpyModel) -> None:
    """Someone takes part, and the round ends within the horizon."""
    data, m = built.data, built.model
    m.selected = cp.Variable(data.size, boolean=True, name="selected")
    m.scaled_round_time = cp.Variable(bounds=[0, data.horizon], name="scaled_round_time")
    m.round_time = data.time_unit * m.scaled_round_time
    built.require("someone", cp.sum(m.selected) >= 1)


def add_before(built: CvxpyModel, precedence: Precedence, arcs: Any, fixed: Any = 0) -> None:
    """A matrix with a binary for each of these ordered pairs, and no three of them in a cycle."""
    size, m = built.data.size, built.model
    m.before = cp.Constant(np.zeros((size, size)) + fixed)
    m.before += _matrix(arcs & precedence.undecided, "before", boolean=True)
    # The set decides these, so spare the branch.
    m.before += _matrix(arcs & precedence.forced, "before_if_both", bounds=[0, 1])
    i, j, k = precedence.cycles().T
    if len(i):
        built.require("no_cycle", m.before[i, j] + m.before[j, k] + m.before[k, i] <= 2)


def _matrix(places: Flags, name: str, **kind: Any) -> Any:
    """With a variable in each of these places, and 0 in the others."""
    if not (count := int(places.sum())):
        return 0
    entries = (np.ones(count), (np.flatnonzero(places), np.arange(count)))
    spread = sparse.csr_array(entries, shape=(places.size, count))
    return cp.reshape(spread @ cp.Variable(count, name=name, **kind), places.shape, order="C")


def add_order_if_both(built: CvxpyModel, precedence: Precedence) -> None:
    """Two devices that take part are ordered, one way or the other."""
    add_before(built, precedence, precedence.possible)
    before, selected = built.model.before, built.model.selected
    i, j = np.triu_indices(built.data.size, k=1)
    if len(i):
        ordered = before[i, j] + before[j, i]
        built.require("ordered_if_both", ordered >= selected[i] + selected[j] - 1)


def add_no_other_order(built: CvxpyModel) -> None:
    """A device that is left out is in no pair, and no pair is ordered both ways."""
    before, selected = built.model.before, built.model.selected
    i, j = np.triu_indices(built.data.size, k=1)
    if len(i):
        ordered = before[i, j] + before[j, i]
        built.require("ordered_only_if_selected", ordered <= selected[i], ordered <= selected[j])


def add_batch_variables(built: CvxpyModel) -> None:
    """`batch` is the same in samples, for constraints."""
    m = built.model
    m.scaled_batch = cp.Variable(built.data.size, nonneg=True, name="scaled_batch")
    m.batch = cp.multiply(built.data.batch_unit, m.scaled_batch)


def add_batches(built: CvxpyModel) -> None:
    """Only a device that takes part has a batch, and no more than its cap."""
    data, m = built.data, built.model
    add_batch_variables(built)
    big_m = data.largest_batch
    built.require("no_batch_unless_selected", m.scaled_batch <= cp.multiply(big_m, m.selected))


def add_goal_on_total_batch(built: CvxpyModel) -> None:
    """The objective of problem (3), in a model that has batches."""
    data, m = built.data, built.model
    samples = cp.sum(m.scaled_batch)
    m.cost = data.time_weight * m.scaled_round_time
    if data.total_batch is not None:
        built.require("enough_samples", samples >= data.total_batch)
    else:
        m.loss = cp.Variable(nonneg=True, name="loss")
        m.cost += m.loss
        built.require("loss", cone(m.loss, samples, math.sqrt(data.loss_weight)))
