"""One method on instance after instance, in a worker that is replaced whenever it is lost."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from wflopt.core import Instance, Result, Status
from wflopt.core.goals import require_positive
from wflopt.solvers.base.method import Method
from wflopt.solvers.run.solving import solve
from wflopt.solvers.run.task import PackedMethod, Task
from wflopt.solvers.run.worker import Worker

RUN_LIMIT = 1.0
FIRST_CALL_SECONDS = 8.0
"""Added for a process's first call, in which a user's method may import or compile."""
_FAILURES = {
    Status.ERROR: "crash",
    Status.TIME_LIMIT: "hang",
    Status.INVALID: "invalid",
    Status.NO_SCHEDULE: "no-schedule",
}


def failure_of(result: Result) -> str | None:
    """Its kind, if the method crashed, or ran and gave no schedule."""
    has_failed = result.schedule is None or result.status == Status.ERROR
    return _FAILURES.get(result.status) if has_failed else None


class Runner:
    def __init__(self, method: Method, run_limit: float, *, here: bool = False) -> None:
        """A method that is known to end may run `here`, which saves starting a process."""
        self.method, self.run_limit = method, require_positive("run_limit", run_limit)
        self.packed = None if here else PackedMethod.of(method, method.name)
        self.worker: Worker | None = None
        self.called = False
        self.answered: Instance | None = None
        """One that the method is known to finish."""
        self.processes_lost = 0

    def load(self, instance: Instance) -> None:
        """Start the process for instances like this. Raises InputError for a method that is bad."""
        if self.packed is not None:
            self.worker = Worker(Path.cwd())
            loading = partial(_prepare, self.packed, instance)
            self.worker.load(self.method.name, loading, Task.memory_limit)

    def solve(self, instance: Instance, seeds: Sequence[int]) -> list[Result]:
        """A result for each seed, up to the first that costs the process its life."""
        if self.packed is None:
            run = partial(solve, instance, self.method, time_limit=self.run_limit)
            return [run(seed=seed) for seed in seeds]
        task = Task(instance, self.packed, seeds, self.run_limit)
        if self.worker is None and self.answered is not None:
            # This takes the first call's allowance, so that the next hang does not.
            self._run(replace(task, instance=self.answered, seeds=[0]))
        results = self._run(task)
        if self.worker is not None:
            self.answered = instance
        outside_claim = self.method.outside_claim(instance)
        return [replace(result, outside_claim=outside_claim) for result in results]

    def _run(self, task: Task) -> list[Result]:
        self.worker = self.worker or Worker(Path.cwd())
        if not self.called:
            task, self.called = replace(task, extra_seconds=FIRST_CALL_SECONDS), True
        results = [run.result for run in self.worker.run(task)]
        if self.worker.lost:
            self.worker, self.called = None, False
            self.processes_lost += 1
            last = results[-1]  # It has failed, whatever it had yielded until then.
            results[-1] = Result(task.instance, last.method, last.status, reason=last.reason)
        return results

    def close(self) -> None:
        if self.worker is not None:
            self.worker.close()


def _prepare(method: PackedMethod, instance: Instance) -> None:
    method.prepare(instance)
