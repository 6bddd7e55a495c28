"""Parameters for several methods or families: who takes which, and how a command spells them."""

import json
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from wflopt.core import InputError
from wflopt.solvers.plugins.loading import takes

Parameters = Mapping[str, Any]


def shared_out(
    parameters: Parameters, functions: Sequence[str | Callable[..., Any]], kind: str
) -> list[Parameters]:
    """For each function, those that it takes. Raises InputError for one that none takes."""
    if len(functions) == 1 or not parameters:
        return [parameters] * len(functions)  # Its own check says best what it does take.
    shares: list[Parameters] = [
        {key: value for key, value in parameters.items() if takes(function, key)}
        for function in functions
    ]
    for key in parameters:
        if not any(key in share for share in shares):
            raise InputError(f"no {kind} that you named takes the parameter {key}")
    return shares


def as_flags(parameters: Parameters) -> list[str] | None:
    """The words of a command that give these; None if only Python can give one of them."""
    words = []
    for key, value in parameters.items():
        if not _fits_a_flag(value):
            return None
        words += ["--param", f"{key}={json.dumps(value, ensure_ascii=False)}"]
    return words


def _fits_a_flag(value: Any) -> bool:
    if isinstance(value, list):
        return all(map(_fits_a_flag, value))
    return isinstance(value, int | float | str)
