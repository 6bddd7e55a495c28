"""Ctrl-C around code that is not Python.

A KeyboardInterrupt inside Numba turns into a SystemError or a crash, so there it waits. Solvers
and imports swallow it, or turn it into another error, so it is remembered and raised again.
"""

import signal
import sys
import threading
from collections.abc import Callable
from functools import wraps
from types import FrameType
from typing import Any, ParamSpec, TypeVar

Arguments = ParamSpec("Arguments")
Value = TypeVar("Value")


class _State(threading.local):
    """Only that of the main thread ever holds an interrupt."""

    heeding = False
    waiting = False
    interrupt: BaseException | None = None


_state = _State()


def heeds_interrupts(function: Callable[Arguments, Value]) -> Callable[Arguments, Value]:
    """After Ctrl-C, the function ends with KeyboardInterrupt, whatever the code inside it does."""

    @wraps(function)
    def heeding(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> Value:
        try:
            if _state.heeding:
                return function(*arguments, **keywords)
            return _with_own_handler(lambda: function(*arguments, **keywords))
        finally:
            raise_if_interrupted()

    return heeding


@heeds_interrupts
def uninterrupted(function: Callable[..., Value], /, *arguments: Any, **keywords: Any) -> Value:
    """Call the function. Ctrl-C waits for its end, or for a call of `raise_if_interrupted`."""
    was_waiting, _state.waiting = _state.waiting, True
    try:
        return function(*arguments, **keywords)
    finally:
        _state.waiting = was_waiting


def raise_if_interrupted() -> None:
    if (interrupt := _state.interrupt) is not None:
        if not _state.heeding:
            _state.interrupt = None
        raise interrupt


def _with_own_handler(work: Callable[[], Value]) -> Value:
    usual, usual_hook = signal.getsignal(signal.SIGINT), sys.unraisablehook
    can_come = callable(usual) and threading.current_thread() is threading.main_thread()

    def hear(number: int, frame: FrameType | None) -> None:
        assert callable(usual)
        try:
            usual(number, frame)  # A program's own handler decides whether Ctrl-C ends the work.
        except BaseException as interrupt:
            _state.interrupt = interrupt
            if _state.heeding and not _state.waiting:
                raise

    def complain(lost: "sys.UnraisableHookArgs") -> None:
        if lost.exc_value is not _state.interrupt:
            usual_hook(lost)

    try:
        _state.heeding = True
        if can_come:
            signal.signal(signal.SIGINT, hear)
            sys.unraisablehook = complain
        return work()
    finally:
        _state.heeding = False
        if can_come:
            sys.unraisablehook = usual_hook
            signal.signal(signal.SIGINT, usual)
