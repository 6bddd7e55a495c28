"""The methods that are held to the 1/3, and how each run of one ends."""

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass

from wflopt.benchmarks.families.instances import generate
from wflopt.claims.paper.guarantee_claims import READINGS
from wflopt.claims.paper.parameters import Parameters, shared_out
from wflopt.core import InputError, Result, Status
from wflopt.files.new_files import numbered
from wflopt.plots.labels import labelled
from wflopt.solvers.base.method import Method
from wflopt.solvers.methods.registry import METHODS, MethodLike, each_named, find_method
from wflopt.solvers.run.calling import load_method
from wflopt.solvers.run.runner import Runner, failure_of

PAPERS = (*READINGS, "greedy")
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


def ending(result: Result) -> str:
    if result.status == Status.SKIPPED:
        return SKIPPED
    failure = failure_of(result)
    return NOBODY if failure == "no-schedule" else failure or SCHEDULED


@dataclass(frozen=True)
class Entrant:
    label: str
    method: Method
    """Without the parameters that were given for it."""
    parameters: Parameters


def entrants(methods: Sequence[MethodLike], parameters: Parameters) -> list[Entrant]:
    """Each with a label of its own. Raises InputError for one that cannot take part."""
    found: list[Method] = []
    for method in map(find_method, each_named(methods)):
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


@contextmanager
def running(entrant: Entrant, run_limit: float) -> Iterator[Runner]:
    """A user's method runs in a process of its own. Raises InputError if it cannot be loaded."""
    method = entrant.method.with_parameters(entrant.parameters)
    with closing(Runner(method, run_limit, here=method.built_in)) as runner:
        runner.load(generate(size=2))
        yield runner


def is_given_up(runner: Runner) -> bool:
    return runner.processes_lost >= MOST_PROCESSES_LOST
