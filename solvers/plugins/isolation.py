"""Running a user's code so that the ordinary things it does cannot reach anyone else's results."""

import atexit
import contextlib
import ctypes
import gc
import os
import sys
import threading
import traceback
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import NoReturn

import numpy as np


@contextlib.contextmanager
def isolated() -> Iterator[None]:
    """Inside, all that is printed goes to standard error, and a forked child ends with the block.
    Afterwards the current folder and the handling of warnings are as they were."""
    atexit.unregister(gc.freeze)  # The command's quick exit would not close a file left open.
    process, folder = os.getpid(), Path.cwd()
    error = None
    with _process_settings.shared(), np.errstate():
        try:
            yield
        except BaseException as raised:
            error = raised
            raise
        finally:
            if os.getpid() != process:
                _end_forked_child(error)
            os.chdir(folder)


def _end_forked_child(error: BaseException | None) -> NoReturn:
    """A child that went on into our code would solve, print and store everything a second time."""
    exit_code = 0
    if isinstance(error, SystemExit):
        exit_code = error.code if isinstance(error.code, int) else int(error.code is not None)
    elif error is not None:
        traceback.print_exception(error)
        exit_code = 1
    _flush_output()
    os._exit(exit_code)


class _ProcessSettings:
    """Streams and warning filters belong to the whole process. With several threads, the first
    to enter saves them and the last to leave puts them back."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.users = 0
        self.undo = contextlib.ExitStack()

    @contextlib.contextmanager
    def shared(self) -> Iterator[None]:
        with self.lock:
            if self.users == 0:
                self.undo.enter_context(warnings.catch_warnings())
                self.undo.enter_context(_descriptor_to_errors())
                self.undo.enter_context(contextlib.redirect_stdout(sys.stderr))
            self.users += 1
        try:
            yield
        finally:
            with self.lock:
                self.users -= 1
                if self.users == 0:
                    self.undo.close()


@contextlib.contextmanager
def _descriptor_to_errors() -> Iterator[None]:
    """Programs and compiled libraries write to the descriptor, not to Python's sys.stdout."""
    _flush_output()
    saved = os.dup(1)
    os.dup2(2, 1)
    try:
        yield
    finally:
        _flush_output()
        os.dup2(saved, 1)
        os.close(saved)


def _flush_output() -> None:
    for stream in filter(None, (sys.stdout, sys.__stdout__, sys.stderr)):
        stream.flush()
    _C_LIBRARY.fflush(None)


_C_LIBRARY = ctypes.CDLL("ucrtbase" if sys.platform == "win32" else None)
_process_settings = _ProcessSettings()
