"""Ctrl-C is a KeyboardInterrupt in Python, and exit code 130 without a traceback in a command."""

import contextlib
import ctypes
import os
import signal
import subprocess
import sys

import numpy as np
import pytest
from numba import config
from numba.core import event

from wflopt import solve
from wflopt.core.compiled import compiled

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals")


@pytest.fixture(autouse=True)
def usual_handler(tmp_path, monkeypatch):
    monkeypatch.setattr(config, "CACHE_DIR", str(tmp_path))
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    assert signal.signal(signal.SIGINT, before) is signal.default_int_handler


def two_arrays(send, number, array):
    send(number)
    return array, array


def test_inside_a_compiled_call():
    send = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_int)(("raise", ctypes.CDLL(None)))
    kernel = compiled(two_arrays)
    kernel(send, 0, np.ones(1))
    with pytest.raises(KeyboardInterrupt):
        kernel(send, int(signal.SIGINT), np.ones(1))
    assert len(kernel(send, 0, np.ones(1))) == 2


def half(x):
    return x / 2


def test_compiling_stops_at_once_and_works_the_next_time():
    class Impatient(event.RecordingListener):
        def on_end(self, _):
            with contextlib.suppress(KeyboardInterrupt):  # As a callback from LLVM would.
                signal.raise_signal(signal.SIGINT)

    kernel = compiled(half)
    with event.install_listener("numba:run_pass", Impatient()), pytest.raises(KeyboardInterrupt):
        kernel(1.0)
    assert not kernel.signatures
    assert kernel(1.0) == 0.5


def swallows(instance, rng):
    with contextlib.suppress(BaseException):
        signal.raise_signal(signal.SIGINT)
    return [0]


def renames(instance, rng):
    try:
        signal.raise_signal(signal.SIGINT)
    except KeyboardInterrupt:
        raise ImportError("initialization failed") from None


def loses(instance, rng):
    class Litter:
        def __del__(self):
            signal.raise_signal(signal.SIGINT)

    Litter()
    while True:
        yield [0]


@pytest.mark.parametrize("method", [swallows, renames, loses])
def test_whatever_the_code_inside_does_with_it(method, phones, monkeypatch):
    complaints = []
    monkeypatch.setattr(sys, "unraisablehook", complaints.append)
    with pytest.raises(KeyboardInterrupt):
        solve(phones, method, time_limit=2)
    assert not complaints
    assert solve(phones, "closed-form").status == "feasible"


def test_a_programs_own_handler_still_decides(phones):
    heard = []
    signal.signal(signal.SIGINT, lambda *_: heard.append(True))
    result = solve(phones, swallows)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    assert (result.status, heard) == ("feasible", [True])


AT_AN_IMPORT = """
import runpy, signal, sys

class Finder:
    def find_spec(self, name, *_):
        if name == {module!r}:
            exec("signal.raise_signal(signal.SIGINT)")

signal.signal(signal.SIGINT, signal.default_int_handler)
sys.meta_path.insert(0, Finder())
sys.argv = ["wflopt", "methods"]
runpy.run_module("wflopt", run_name="__main__")
"""


@pytest.mark.parametrize("module", ["typer", "numpy", "wflopt.solvers.methods.registry"])
def test_a_command_during_its_imports(module):
    script = AT_AN_IMPORT.format(module=module)
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr) == (130, "", "")


def test_the_end_of_a_file_is_not_taken_for_it(command, monkeypatch):
    def cut_short(*_, **__):
        raise EOFError("Ran out of input")

    command("generate -n 3 --load 100 --out small.json")
    monkeypatch.setattr("wflopt.solve", cut_short)
    code, _, messages = command("solve small.json")
    assert (code, messages) == (2, "error: a file or stream ends too soon: Ran out of input\n")
