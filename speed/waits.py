"""The time and peak memory of every feature, each in processes of its own."""

import argparse
import itertools
import os
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from speed.features import FEATURES, FILES, Feature
from speed.measures import Lines

_TWO_CALLS = """
import time
from wflopt import *
{first}
started = time.perf_counter()
{second}
print(time.perf_counter() - started)
"""
_STOPWATCH = """
import resource, subprocess, sys, time
started = time.perf_counter()
subprocess.run(sys.argv[1:], check=True)
peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
print("", time.perf_counter() - started, peak, sep="\\n", end="")
"""
"""A small process of its own, since on Linux a child's peak memory starts at its parent's."""
_numbers = itertools.count()


@dataclass(frozen=True)
class Wait:
    seconds: float
    megabytes: float
    """The peak of its largest process."""
    output: str


def waits(files: argparse.Namespace) -> Lines:
    """A command is cold with an empty cache of compiled code, and warm after that. The call is
    the second in its process."""
    for feature in FEATURES:
        if files.features is None or feature.name in files.features:
            with tempfile.TemporaryDirectory() as cache:
                for size in sorted(set(feature.sizes)):
                    yield f"{feature.name}, {size:,}: {_measured(feature, size, cache)}"


def _measured(feature: Feature, size: int, cache: str) -> str:
    def filled(text: str) -> str:
        return text.format(n=size, out=f"out{next(_numbers)}")

    with tempfile.TemporaryDirectory() as folder:
        for name, text in FILES.items():
            Path(folder, name).write_text(filled(text), encoding="utf-8")
        if feature.setup:
            run_command(filled(feature.setup), folder)
        first, warm = (run_command(filled(feature.command), folder, cache) for _ in range(2))
        found = f"first {first.seconds:.1f} s, warm {warm.seconds:.1f} s, {warm.megabytes:.0f} MB"
        if not feature.call:
            return found
        code = _TWO_CALLS.format(first=filled(feature.call), second=filled(feature.call))
        return f"{found}; call {float(run_python(['-c', code], folder, cache).output):.3g} s"


def run_command(words: str, folder: str, cache: str = "", package: str = "") -> Wait:
    return run_python(["-m", "wflopt", *words.split()], folder, cache, package)


def run_python(arguments: list[str], folder: str, cache: str = "", package: str = "") -> Wait:
    """`cache` is the folder for compiled code, and `package` one with another wflopt in it."""
    settings = {"NUMBA_CACHE_DIR": cache, "PYTHONPATH": package}
    environment = os.environ | {name: value for name, value in settings.items() if value}
    command = [sys.executable, "-S", "-c", _STOPWATCH, sys.executable, *arguments]
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(f"{' '.join(arguments)} failed: {done.stderr}")
    output, seconds, kilobytes = done.stdout.rsplit("\n", 2)
    return Wait(float(seconds), int(kilobytes) / 1000, output)
