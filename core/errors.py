"""The errors that are a user's to mend. Each message is one line that names the cause."""

import difflib
import traceback
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from wflopt.core.display import printable


class _OneLineError(ValueError):
    def _render_traceback_(self) -> list[str]:
        """A notebook shows these lines in place of a traceback through our code."""
        return [printable(self)]


class InputError(_OneLineError):
    """A value, file or request that cannot be used. The message names the cause.

    Examples
    --------
    >>> import wflopt
    >>> try:
    ...     wflopt.Deadline(-1)
    ... except wflopt.InputError as error:
    ...     print(error)
    deadline must be greater than 0, but is -1
    """


class LaterFormatError(InputError):
    """A file may be whole, but a later wflopt wrote it."""


class DeviceError(InputError):
    """A bad value of one device. `naming_rows` says where it is in a file."""

    def __init__(self, position: int, column: str, cause: str) -> None:
        super().__init__(position, column, cause)
        self.position, self.column, self.cause = position, column, cause

    def __str__(self) -> str:
        return f"{self.column}[{self.position}]: {self.cause}"


class InvalidScheduleError(_OneLineError):
    """A schedule that cannot be carried out, or that has no finite cost.

    Examples
    --------
    >>> import wflopt
    >>> try:
    ...     wflopt.evaluate(wflopt.generate(size=2), [0, 0])
    ... except wflopt.InvalidScheduleError as error:
    ...     print(error)
    device '1' (index 0) uploads twice
    """


class BrokenConstraintError(InvalidScheduleError):
    """A schedule, or every schedule in an order, breaks one of the instance's constraints."""

    def __init__(self, constraint: str, cause: str) -> None:
        super().__init__(constraint, cause)
        self.constraint, self.cause = constraint, cause

    def __str__(self) -> str:
        return f"the constraint {self.constraint!r} is broken: {self.cause}"


class ContradictionError(RuntimeError):
    """A checked schedule is cheaper than a bound that was called proven."""


@contextmanager
def naming(subject: object) -> Iterator[None]:
    """Start the message of an InputError from the block with what it is about."""
    try:
        yield
    except InputError as error:
        kind = LaterFormatError if isinstance(error, LaterFormatError) else InputError
        raise kind(f"{subject}: {error}") from error.__cause__


@contextmanager
def naming_rows(rows: Any, advice: str = "") -> Iterator[None]:
    """Turn the position in a DeviceError into a file's row. `rows` has one for each position."""
    try:
        yield
    except DeviceError as error:
        place = f"row {rows[error.position]}, column {error.column}"
        raise InputError(f"{place}: {error.cause}{advice}") from None


def describe_crash(error: BaseException) -> str:
    """An exception in one line, with the place where it was raised."""
    frame = traceback.extract_tb(error.__traceback__)[-1]
    return f"{type(error).__name__}: {error} ({Path(frame.filename).name}, line {frame.lineno})"


def unknown_name(kind: str, name: str, known: Iterable[str]) -> InputError:
    """The error for a name that is not among `known`, with the likeliest meaning."""
    choices = list(known)
    close = difflib.get_close_matches(str(name), choices, n=1)
    hint = f" Did you mean {close[0]}?" if close else ""
    return InputError(f"unknown {kind} {name!r}.{hint} Choose from: {', '.join(choices)}")
