"""The errors that are a user's to mend. Each message is one line that names the cause."""

import difflib
from collections.abc import Iterable


class InputError(ValueError):
    """A value, file or request that cannot be used."""


class DeviceError(InputError):
    """A bad value of one device. A file reader turns `position` into the row of its file."""

    def __init__(self, position: int, column: str, cause: str) -> None:
        super().__init__(position, column, cause)
        self.position, self.column, self.cause = position, column, cause

    def __str__(self) -> str:
        return f"{self.column} of device {self.position + 1}: {self.cause}"


class InvalidScheduleError(ValueError):
    """A schedule that cannot be carried out, or that has no finite cost."""


class ContradictionError(RuntimeError):
    """A checked schedule is cheaper than a bound that was called proven."""


def unknown_name(kind: str, name: str, known: Iterable[str]) -> InputError:
    """The error for a name that is not among `known`, with the likeliest meaning."""
    choices = list(known)
    close = difflib.get_close_matches(str(name), choices, n=1)
    hint = f" Did you mean {close[0]}?" if close else ""
    return InputError(f"unknown {kind} {name!r}.{hint} Choose from: {', '.join(choices)}")
