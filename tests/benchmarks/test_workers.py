"""Watching a worker's memory, and keeping what workers have finished."""

import contextlib
import subprocess
import sys
from concurrent.futures import Future

import psutil
import pytest

from wflopt.benchmarks.runner.processes import Worker
from wflopt.benchmarks.sweep.executors import Executor
from wflopt.benchmarks.sweep.running import run_all

PARENT = """
import subprocess, sys
hold = "import sys; held = b'x' * {}; print(flush=True); sys.stdin.read()"
children = [
    subprocess.Popen([sys.executable, "-S", "-c", hold.format(size)], stdout=subprocess.PIPE)
    for size in (1, 100_000_000)
]
for child in children:
    child.stdout.readline()
print(children[0].pid, flush=True)
sys.stdin.read()
"""


@pytest.fixture(scope="module")
def family():
    """A process with a small child and a large one, and the small one's id."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-S", "-c", PARENT], **pipes) as process:
        worker = Worker.__new__(Worker)
        worker.process = process
        yield worker, int(process.stdout.readline())


@pytest.mark.parametrize("error", [psutil.AccessDenied, psutil.NoSuchProcess, psutil.ZombieProcess])
@pytest.mark.parametrize("question", ["memory_info", "memory_full_info", "create_time"])
def test_the_memory_limit_holds_when_one_process_cannot_be_read(
    family, monkeypatch, question, error
):
    worker, small = family
    answer = getattr(psutil.Process, question)

    def refusing(process):
        if process.pid == small or question == "memory_full_info":
            raise error(process.pid)
        return answer(process)

    for name in ("cache_activate", "cache_deactivate"):  # psutil's `oneshot` calls these.
        setattr(refusing, name, getattr(answer, name, None))
    monkeypatch.setattr(psutil.Process, question, refusing)
    assert worker._uses_more_than(90e6)
    assert not worker._uses_more_than(300e6)


def test_ctrl_c_loses_no_run_that_has_finished():
    def tasks():
        yield from [("first", None), ("second", None)]
        raise KeyboardInterrupt

    def submit(task):
        future = Future()
        future.set_result(None)
        return future

    stored = []
    with contextlib.suppress(KeyboardInterrupt):
        run_all(tasks(), Executor(submit, slots=2), lambda record, *_: stored.append(record))
    assert stored == ["first", "second"]
