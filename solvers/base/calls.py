"""Noticing that a user's method has one of our solvers do its work."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

CALLS = "wflopt_calls"
"""The statistic that names them."""
_called: ContextVar[set[str] | None] = ContextVar("called", default=None)


@contextmanager
def noting_calls(names: set[str]) -> Iterator[None]:
    """Adds the name of each solver that the block calls. So does any such block around it."""
    token = _called.set(names)
    try:
        yield
    finally:
        _called.reset(token)
        for name in names:
            note_call(name)


def note_call(name: str) -> None:
    if (names := _called.get()) is not None:
        names.add(name)
