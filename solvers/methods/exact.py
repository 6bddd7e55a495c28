"""The method `exact`: our own algorithms. docs/algorithms.md says why each is exact."""

from functools import partial

from numpy.random import Generator

from wflopt.core import Instance
from wflopt.formulations.catalogue import BEST, ModelMethod, Tool
from wflopt.solvers.base.answers import Outcome, Search
from wflopt.solvers.base.options import Options
from wflopt.solvers.batches.incumbent import Incumbent
from wflopt.solvers.batches.whole_orders import search_then_round
from wflopt.solvers.caps.exact import close_the_gap
from wflopt.solvers.caps.start import briefly_under_caps, start_under_caps
from wflopt.solvers.caps.subsets import MOST_DEVICES
from wflopt.solvers.iid.exact import exact_iid
from wflopt.solvers.methods.under_constraints import exact_under_constraints
from wflopt.solvers.noniid.exact import exact_order
from wflopt.solvers.noniid.selection.exact import exact_selection


def exact(instance: Instance, rng: Generator, options: Options) -> Outcome:
    """Caps and whole batches have searches of their own."""
    plain = instance.simplified
    if plain.constraints and plain.integer:
        return _whole_under_constraints(plain, rng, options)
    if plain.constraints or not (plain.integer or plain.fleet.has_caps):
        return exact_briefly(instance, options)
    search: Search = search_exactly
    if plain.fleet.has_caps:
        search = partial(start_under_caps, exact=search_exactly)
    # The fractional optimum is only a start and a bound, so it must leave time for the rest.
    first = options.for_another_instance(options.seconds_left / 2) if plain.integer else options
    return close_the_gap(plain, search_then_round(search, plain, first), options)


def _whole_under_constraints(instance: Instance, rng: Generator, options: Options) -> Outcome:
    """A small fleet goes to the integer model. A larger one is proved if the rows do not bind."""
    from wflopt.solvers.mip import search as model

    if len(instance.fleet) <= model.MOST_WITH_WHOLE_BATCHES:
        return model.run(instance, rng, options, ModelMethod(Tool.PYOMO, BEST))
    if len(instance.fleet) <= MOST_DEVICES:
        brief = options.for_another_instance(options.seconds_left / 2)
        loose = exact(instance.without_constraints(), rng, brief)
        if not loose.stopped and Incumbent(instance).offer(loose.answer):
            return loose
    return exact_briefly(instance, options)


def exact_briefly(instance: Instance, options: Options) -> Outcome:
    """Whole batches are only rounded, and caps on many devices get only a bound. That is quick
    enough for each round of a plan."""
    return search_then_round(search_exactly, instance, options)


def search_exactly(instance: Instance, options: Options) -> Outcome:
    """The search that suits an instance with fractional batches."""
    if instance.constraints:
        return exact_under_constraints(instance, options, search_exactly)
    if instance.fleet.has_caps:
        return briefly_under_caps(instance, options, search_exactly)
    if instance.pooled:
        return exact_iid(instance, options)
    if instance.selects:
        return exact_selection(instance, options)
    return exact_order(instance, options)
