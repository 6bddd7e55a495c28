"""Calling a method's function, whether it is built in or a user's own."""

import copy
import inspect
from collections.abc import Callable, Generator, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np

from wflopt.core import InputError, Instance
from wflopt.solvers.base.answers import Model, Run
from wflopt.solvers.base.method import SOLVER, Method, require_name
from wflopt.solvers.base.options import Options
from wflopt.solvers.plugins.isolation import isolated
from wflopt.solvers.plugins.loading import (
    allow_local_imports,
    load_function,
    parameters_of,
    require_callable_as,
    takes,
)


def load_method(method: Method) -> Run:
    """Raises InputError if the function cannot be loaded, or called with its parameters.

    Three parameters are filled in if the function has them: `time_limit`, in seconds; `history`,
    the earlier rounds of a plan; and `options`, with the run's clock and all its limits, unless
    that parameter has a default. A `solver` goes to the function if it takes one, and to any
    `Model` that it returns.
    """
    function = _function_of(method)
    accepted = parameters_of(function)
    takes_options = "options" in accepted and accepted["options"].default is inspect.Parameter.empty
    takes_history, parameters = has_history(method), dict(method.parameters)
    if SOLVER in parameters and not takes(function, SOLVER):
        require_name(f"the solver of {method.name}", parameters.pop(SOLVER))

    def keywords(options: Options) -> dict[str, Any]:
        filled_in: dict[str, Any] = {}
        if "time_limit" in accepted:
            filled_in["time_limit"] = options.time_limit
        if takes_history:
            filled_in["history"] = options.history
        if takes_options:
            filled_in["options"] = options
        return filled_in | {key: copy.deepcopy(value) for key, value in parameters.items()}

    try:
        if method.parameters or not method.built_in:
            require_callable_as(function, method.name, ("instance", "rng"), keywords(Options()))
    except InputError as error:
        function = _always_failing(method, error)

    def run(instance: Instance, options: Options) -> Any:
        return function(instance, np.random.default_rng(options.seed), **keywords(options))

    return run if method.built_in else _kept_apart(run, method)


class NotLoadedError(Exception):
    """What each run of a submission raises if its file does not load. It says why."""


def _function_of(method: Method) -> Callable[..., Any]:
    try:
        return load_function(method.function)
    except InputError as error:
        return _always_failing(method, error)


def _always_failing(method: Method, error: InputError) -> Callable[..., Any]:
    """To stand in for a submission. For any other method, this raises the error."""

    def fail(instance: Instance, rng: object, **parameters: Any) -> None:
        raise NotLoadedError(str(error))

    if not method.submission:
        raise error
    return fail


def has_history(method: Method) -> bool:
    """Whether the method gets the earlier rounds. A `history` that a user sets is their own."""
    return "history" in parameters_of(_function_of(method)) and "history" not in method.parameters


def watches_the_time(method: Method) -> bool:
    return "time_limit" in parameters_of(_function_of(method))


def with_shared_parameters(methods: list[Method], parameters: Mapping[str, Any]) -> list[Method]:
    """Each method with those of the parameters that it takes. Some method must take each."""
    shares = [{k: v for k, v in parameters.items() if _takes(method, k)} for method in methods]
    for key in parameters:
        if not any(key in share for share in shares):
            names = ", ".join(method.name for method in methods)
            raise InputError(f"none of these methods has the parameter {key}: {names}")
    return [method.with_parameters(share) for method, share in zip(methods, shares, strict=True)]


def _takes(method: Method, key: str) -> bool:
    return key in method.checks if method.checks else takes(_function_of(method), key)


def _kept_apart(run: Run, method: Method) -> Run:
    """A user's code runs in isolation each time that it runs, on its own copy of the instance."""

    @contextmanager
    def users_turn() -> Iterator[None]:
        allow_local_imports(method.function)
        with isolated():
            yield

    def guarded(reply: Any) -> Any:
        if isinstance(reply, Model):
            solver = method.parameters.get(SOLVER, reply.solver)
            return replace(reply, read_order=users_turn()(reply.read_order), solver=solver)
        return reply

    def step_by_step(replies: Generator[Any, None, Any]) -> Generator[Any, None, Any]:
        try:
            while True:
                with users_turn():
                    try:
                        reply = next(replies)
                    except StopIteration as end:
                        return guarded(end.value)
                yield guarded(reply)
        finally:
            with users_turn():
                replies.close()

    def run_apart(instance: Instance, options: Options) -> Any:
        own_instance = copy.deepcopy(instance)  # NumPy's read-only flag does not stop every write.
        with users_turn():
            reply = run(own_instance, options)
        return step_by_step(reply) if isinstance(reply, Generator) else guarded(reply)

    return run_apart
