"""A user's own method: `def mine(instance, rng)`, which returns an order or a Schedule."""

import copy
import inspect
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from wflopt.core import InputError, Instance, Schedule
from wflopt.core.schedule import as_rows
from wflopt.solvers.method import Options, Outcome, Run
from wflopt.solvers.plugins.isolation import isolated
from wflopt.solvers.plugins.loading import allow_local_imports, load_function


def load_plugin(target: str | Callable[..., Any], parameters: Mapping[str, Any] = {}) -> Run:
    """Adapt a function, `path/to/file.py:function` or `module:function` to a method."""
    function = target if callable(target) else load_function(target)
    try:
        signature = inspect.signature(function)
        timed = "time_limit" in signature.parameters
        signature.bind(None, None, **{**parameters, **({"time_limit": 0} if timed else {})})
    except (TypeError, ValueError) as error:
        raise InputError(f"{target} cannot be called as mine(instance, rng): {error}") from None

    def run(instance: Instance, options: Options) -> Outcome:
        keywords = {**({"time_limit": options.time_limit} if timed else {}), **parameters}
        if isinstance(target, str):
            allow_local_imports(target)
        # NumPy's read-only flag does not stop every write, so the method gets copies.
        own_instance, keywords = copy.deepcopy((instance, keywords))
        with isolated():
            answer = function(own_instance, np.random.default_rng(options.seed), **keywords)
        if answer is None or isinstance(answer, Schedule):
            return Outcome(copy.deepcopy(answer), final=True)
        order = as_rows(answer)
        return Outcome(order if len(order) else None, final=True)

    return run
