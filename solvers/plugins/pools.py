"""Reaching the processes that a user's method starts with `multiprocessing`.

A forked process inherits all of its parent. One from `spawn` or `forkserver`, the defaults except
on Linux before Python 3.14, inherits only what is pickled for it.
"""

import multiprocessing
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any


@dataclass
class _Call:
    """Is made in the process that unpickles it."""

    function: Callable[[Any], None]
    arguments: Iterator[Any]

    def __reduce__(self) -> tuple[Any, ...]:
        return _made, (self.function, next(self.arguments))


def _made(function: Callable[[Any], None], argument: Any) -> _Call | None:
    """Returns the call that the function has ordered for the next generation."""
    function(argument)
    return _inherited().get(function.__name__)


def _inherited() -> dict[str, Any]:
    """The settings that `multiprocessing` pickles for each process that this one starts."""
    return multiprocessing.current_process()._config  # type: ignore[attr-defined, no-any-return]


def call_in_new_processes(function: Callable[[Any], None], arguments: Iterator[Any]) -> None:
    """Have each process that is not forked begin with `function(next(arguments))`."""
    _inherited()[function.__name__] = _Call(function, arguments)


def next_argument(function: Callable[[Any], None]) -> Any:
    """The one that the next such process would get, for a fork to take."""
    return next(_inherited()[function.__name__].arguments)
