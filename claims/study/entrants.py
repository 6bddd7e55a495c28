"""The methods that are held to the 1/3, and how each run of one ends."""

from collections.abc import Sequence
from dataclasses import dataclass

from wflopt.benchmarks.families import generate
from wflopt.claims.study.parameters import Parameters, labelled, shared_out
from wflopt.claims.theorem4_claims import READINGS
from wflopt.claims.worst_case.sandbox import Sandbox
from wflopt.core import InputError, Instance, Result, Status
from wflopt.core.goals import require_positive
from wflopt.files.new_files import numbered
from wflopt.solvers.base.method import Method
from wflopt.solvers.methods.registry import METHODS, MethodLike, find_method
from wflopt.solvers.run.calling import load_method
from wflopt.solvers.run.solving import solve

PAPERS = (*READINGS, "greedy")
RUN_LIMIT = 1.0
MOST_PROCESSES_LOST = 4
"""Each costs seconds, so a method that always hangs would take hours."""

SCHEDULED, SKIPPED, UNPROVED = "scheduled", "skipped", "unproved"
NOBODY, NOT_RUN = "nobody", "not-run"
FAILURES = {
    NOBODY: "selected nobody",
    "crash": "crashed",
    "hang": "ran out of time",
    "invalid": "gave an invalid schedule",
    NOT_RUN: f"was not run, having lost its process {MOST_PROCESSES_LOST} times,",
}
"""The endings that count against a method, and the words for them."""
_WITHOUT_SCHEDULE = {
    Status.NO_SCHEDULE: NOBODY,
    Status.TIME_LIMIT: "hang",
    Status.INVALID: "invalid",
    Status.SKIPPED: SKIPPED,
}


def ending(result: Result) -> str:
    if result.status == Status.ERROR:
        return "crash"
    return _WITHOUT_SCHEDULE[result.status] if result.schedule is None else SCHEDULED


@dataclass(frozen=True)
class Entrant:
    label: str
    method: Method
    """Without the parameters that were given for it."""
    parameters: Parameters


def entrants(methods: Sequence[MethodLike], parameters: Parameters) -> list[Entrant]:
    """Each with a label of its own. Raises InputError for one that cannot take part."""
    found: list[Method] = []
    for method in map(find_method, methods):
        if method not in found:
            found.append(method)
    shares = shared_out(parameters, [method.function for method in found], "method")
    named: dict[str, Entrant] = {}
    for method, own in zip(found, shares, strict=True):
        if reason := method.why_unfit(generate(size=2)):
            raise InputError(f"the 1/3 is about selection in iid, and {method.name} is {reason}")
        if method.built_in:
            load_method(method.with_parameters(own))  # It refuses a parameter that is not its own.
        taken = set(named) if method.built_in else {*named, *METHODS}
        label = next(one for one in numbered(labelled(method.name, own)) if one not in taken)
        named[label] = Entrant(label, method, own)
    return list(named.values())


class Runner:
    """Runs a user's method in a process of its own, and a built-in one here. Close it."""

    def __init__(self, entrant: Entrant, run_limit: float) -> None:
        self.method = entrant.method.with_parameters(entrant.parameters)
        self.run_limit = require_positive("run_limit", run_limit)
        self.sandbox = None if self.method.built_in else Sandbox(self.method, run_limit)

    def load(self) -> None:
        """Raises InputError for a method that cannot be loaded or called."""
        if self.sandbox is not None:
            self.sandbox.load(generate(size=2))

    @property
    def given_up(self) -> bool:
        return self.sandbox is not None and self.sandbox.processes_lost >= MOST_PROCESSES_LOST

    def solve(self, instance: Instance, seeds: Sequence[int]) -> list[Result]:
        """A result for each seed, up to the first that costs a process its life."""
        if self.sandbox is not None:
            return self.sandbox.solve(instance, seeds)
        return [solve(instance, self.method, time_limit=self.run_limit, seed=one) for one in seeds]

    def close(self) -> None:
        if self.sandbox is not None:
            self.sandbox.close()
