"""The paper's algorithms as methods, and the instances for which it claims them."""

import numpy as np
from numpy.random import Generator

from wflopt.closed_form import ordering, selection
from wflopt.core import Deadline, Instance, Rows, Weights
from wflopt.solvers.base.options import Options


def closed_form(instance: Instance, rng: Generator) -> Rows:
    return ordering.papers_order(instance)


def greedy(instance: Instance, rng: Generator) -> Rows:
    assert not isinstance(instance.goal, Deadline)
    return selection.greedy(instance.fleet, instance.goal)


def algorithm1(instance: Instance, rng: Generator, reading: selection.Reading) -> Rows:
    assert not isinstance(instance.goal, Deadline)
    return selection.algorithm1(instance.fleet, instance.goal, reading)


def algorithm2(instance: Instance, rng: Generator, options: Options) -> Rows:
    assert isinstance(instance.goal, Weights)
    return ordering.algorithm2(instance.fleet, instance.goal, options.must_stop)


def algorithm2_corrected(instance: Instance, rng: Generator, options: Options) -> Rows:
    assert isinstance(instance.goal, Weights)
    return ordering.algorithm2_corrected(instance.fleet, instance.goal, options.must_stop)


def outside_the_paper(instance: Instance) -> str | None:
    if instance.fleet.has_caps or instance.constraints:
        return "the paper has no caps or other constraints"
    if instance.costs:
        return "the paper has no costs"
    return None


def outside_theorem4(instance: Instance) -> str | None:
    if instance.goal.total_batch is not None:
        return outside_the_paper(instance) or "the paper claims it only for the weighted objective"
    return outside_the_paper(instance)


def outside_algorithm2(instance: Instance) -> str | None:
    """Section V orders a given set of devices. It calls choosing that set future work."""
    if instance.selects:
        return "the paper leaves selection in (5) open, so everyone takes part"
    return outside_propositions(instance)


def outside_propositions(instance: Instance) -> str | None:
    """The scope of Propositions 1, 3 and 4."""
    if np.ptp(instance.fleet.rate) and np.ptp(instance.fleet.upload_time):
        mixed = "the paper claims it only for equal rates or equal upload times"
        return outside_the_paper(instance) or mixed
    return outside_theorem4(instance)
