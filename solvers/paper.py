"""The paper's methods, as rows of the table of methods."""

import numpy as np

from wflopt.closed_form import iid, ordering, selection
from wflopt.core import Deadline, Instance, TotalBatch, Weights
from wflopt.solvers.method import Options, Outcome


def closed_form(instance: Instance, options: Options) -> Outcome:
    rule = iid.upload_order if instance.problem == "iid" else ordering.base_order
    return Outcome(rule(instance.fleet), final=True)


def greedy(instance: Instance, options: Options) -> Outcome:
    assert not isinstance(instance.goal, Deadline)
    return Outcome(selection.greedy(instance.fleet, instance.goal), final=True)


def algorithm1(instance: Instance, options: Options, reading: selection.Reading) -> Outcome:
    assert not isinstance(instance.goal, Deadline)
    order = selection.algorithm1(instance.fleet, instance.goal, reading)
    return Outcome(order if len(order) else None, final=True)


def algorithm2(instance: Instance, options: Options, corrected: bool) -> Outcome:
    assert isinstance(instance.goal, Weights)
    rule = ordering.algorithm2_corrected if corrected else ordering.algorithm2
    return Outcome(rule(instance.fleet, instance.goal), final=True)


def unless_homogeneous(instance: Instance) -> str | None:
    """The scope of Propositions 1, 3 and 4."""
    if np.ptp(instance.fleet.rate) and np.ptp(instance.fleet.upload_time):
        return "the paper claims it only for equal rates or equal upload times"
    return unless_weights(instance)


def unless_weights(instance: Instance) -> str | None:
    """The scope of Theorem 4."""
    if isinstance(instance.goal, TotalBatch):
        return "the paper claims it only for the weighted objective"
    return None
