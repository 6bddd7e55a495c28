"""The command `wflopt`. It is ready for Ctrl-C before it imports anything slow."""

import atexit
import gc
import os
import signal
from types import FrameType

_INTERRUPTED = 130


class _CtrlC(KeyboardInterrupt):
    """If a plain one passes through `exec`, as in an import, `python -m` ignores our exit code."""


def _hear_ctrl_c(number: int, frame: FrameType | None) -> None:
    """A command that is at work has put its own handler in front of this one, and unwinds.
    Before and after that, there is nothing to tidy up."""
    if signal.getsignal(signal.SIGINT) is _hear_ctrl_c:
        os._exit(_INTERRUPTED)
    import logging

    logging.disable()  # Pyomo would log each step that unwinds as an error.
    raise _CtrlC


def main(arguments: list[str] | None = None) -> None:
    """Exit codes: 0 done, 1 no schedule or a failed check, 2 bad input, 130 interrupted."""
    is_the_program = arguments is None
    if is_the_program and signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, _hear_ctrl_c)
    if is_the_program:  # Or Python would end by freeing each library's objects, for half a second.
        atexit.register(gc.freeze)
    from wflopt.commands.application import run

    run(arguments)
