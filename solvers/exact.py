"""The method `exact`: our own algorithms. docs/algorithms.md says why each is exact."""

from numpy.random import Generator

from wflopt.core import Instance
from wflopt.solvers.answers import Outcome
from wflopt.solvers.constrained.exact import exact_under_constraints
from wflopt.solvers.iid.exact import exact_iid
from wflopt.solvers.noniid.exact import exact_order
from wflopt.solvers.noniid.selection.exact import exact_selection
from wflopt.solvers.options import Options
from wflopt.solvers.restricted.caps import exact_under_caps
from wflopt.solvers.restricted.whole_orders import search_then_round


def exact(instance: Instance, rng: Generator, options: Options) -> Outcome:
    return search_then_round(search_exactly, instance, options)


def search_exactly(instance: Instance, options: Options) -> Outcome:
    """The search that suits an instance with fractional batches."""
    if instance.constraints:
        return exact_under_constraints(instance, options, search_exactly)
    if instance.fleet.has_caps:
        return exact_under_caps(instance, options, search_exactly)
    if instance.pooled:
        return exact_iid(instance, options)
    if instance.selects:
        return exact_selection(instance, options)
    return exact_order(instance, options)
