"""The methods `pyomo` and `cvxpy`, and their variants: build a model, and prove it."""

from dataclasses import replace
from functools import partial
from typing import Any

from numpy.random import Generator

from wflopt.core import Instance
from wflopt.formulations.catalogue import ModelMethod, Tool
from wflopt.solvers.answers import Outcome
from wflopt.solvers.bounds import quick_bound
from wflopt.solvers.mip.outer_approximation import prove
from wflopt.solvers.mip.pace import fits
from wflopt.solvers.mip.reference import find_reference
from wflopt.solvers.mip.turns import own_turn
from wflopt.solvers.options import OUT_OF_TIME, Options
from wflopt.solvers.restricted.whole_orders import search_then_round


def run(instance: Instance, rng: Generator, options: Options, formulation: ModelMethod) -> Outcome:
    return search_then_round(partial(search, method=formulation), instance, options)


def search(instance: Instance, options: Options, method: ModelMethod) -> Outcome:
    """For fractional batches. A build cannot be interrupted, so one that would not fit in the
    time that is left is not begun."""
    driver = driver_of(method.tool)
    pace = driver.seconds_per_coefficient(options)
    with own_turn(options):
        reference = find_reference(instance, options)
        data = method.scaled(instance, reference)
        if not fits(method.coefficients(data) * pace, options):
            reason = f"{OUT_OF_TIME}, which is too short to build the model"
            bound = quick_bound(instance)
            return Outcome(reference.schedule, controllable_bound=bound, stopped=reason)
        built = method.build(data)
        build_seconds = options.elapsed
        return replace(prove(driver(built, options), options), build_seconds=build_seconds)


def driver_of(tool: Tool) -> Any:
    """The class of its `Driver`. Each tool is slow to import, so only the one in use is."""
    if tool is Tool.PYOMO:
        from wflopt.solvers.mip.pyomo_driver import PyomoDriver

        return PyomoDriver
    from wflopt.solvers.mip.cvxpy_driver import CvxpyDriver

    return CvxpyDriver
