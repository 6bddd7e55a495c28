"""Ctrl-C around code that is not Python."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType


@contextmanager
def holding_interrupts(*, also_at_once: bool = False) -> Iterator[None]:
    """Deliver Ctrl-C after the block.

    Inside a Numba call that returns several arrays, it would turn into a SystemError or a crash.
    HiGHS needs it `also_at_once` in order to stop, but then swallows it.
    """
    usual = signal.getsignal(signal.SIGINT)
    if threading.current_thread() is not threading.main_thread() or not callable(usual):
        yield  # No KeyboardInterrupt can come here.
        return
    held = []

    def hold(number: int, frame: FrameType | None) -> None:
        held.append(number)
        if also_at_once:
            usual(number, frame)

    signal.signal(signal.SIGINT, hold)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, usual)
    if held:
        usual(signal.SIGINT, None)
