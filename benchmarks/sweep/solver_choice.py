"""Which methods of a sweep have a solver, and whether theirs can be used. Each is tried first."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from typing import Any

from wflopt.benchmarks.suites.cases import Case
from wflopt.benchmarks.suites.entries import Entry
from wflopt.core import InputError, Instance, Result, Status
from wflopt.core.errors import naming
from wflopt.core.progress import stage
from wflopt.planning.solvable import rounds_of
from wflopt.plots.labels import Label
from wflopt.solvers.base.method import SOLVER, Method
from wflopt.solvers.methods.registry import MODEL, tagged
from wflopt.solvers.plugins.loading import parameters_of, takes
from wflopt.solvers.run.runner import RUN_LIMIT, Runner
from wflopt.solvers.run.solving import prepare
from wflopt.solvers.run.task import Task


def with_solvers(entries: list[Entry], cases: Sequence[Case], solver: str | None) -> list[Entry]:
    """With `solver` for each model that names none. Raises InputError if a solver cannot be used,
    or if a method that names one has no use for it."""
    named = [entry for entry in entries if SOLVER in entry.parameters]
    if solver is None and not named:
        return entries
    samples = _smallest_of_each_kind(cases)
    for entry in named:
        if not _uses_its_solver(entry, samples, asked_for=True):
            raise InputError(
                f"{entry.label} has no use for a solver: its function returns no wflopt.Model, "
                "and has no parameter called solver"
            )
    if solver is None:
        return entries
    changed = {}
    for entry in entries:
        if entry not in named and (entry.is_plugin or entry.method in tagged(MODEL)):
            label = str(Label.of(entry.label).with_setting(SOLVER, solver))
            parameters = entry.parameters | {SOLVER: solver}
            new = entry.model_copy(update={"label": label, "parameters": parameters})
            if _uses_its_solver(new, samples, asked_for=False):
                changed[entry.label] = new
    if not changed:
        raise InputError(f"the solver {solver} needs a model that names no solver of its own")
    # The suite may list that very method already.
    labels = {entry.label for entry in entries}
    entries = [changed.get(entry.label, entry) for entry in entries]
    return [
        entry for entry in entries if entry not in changed.values() or entry.label not in labels
    ]


def _smallest_of_each_kind(cases: Sequence[Case]) -> list[Instance]:
    """A solver may take a model under one goal, and refuse it under another."""
    kinds: dict[object, Case] = {}
    for case in sorted(cases, key=lambda case: case.about.size):
        kinds.setdefault((case.about.problem, case.about.goal_kind, case.about.variant), case)
    return [rounds_of(case.instance())[0] for case in kinds.values()]


def _uses_its_solver(entry: Entry, samples: list[Instance], *, asked_for: bool) -> bool:
    with naming(entry.label), stage(f"trying the solver of {entry.label}"):
        method = entry.as_method()
        if method.submission:  # One that cannot be tried must not stop the others.
            return asked_for
        if not method.built_in:
            return _users_method_does(method, samples, asked_for)
        from wflopt.solvers.mip.search import require_solver

        require_solver(method.parameters["formulation"], method.parameters[SOLVER])
        for instance in samples:
            if method.why_unfit(instance) is None:
                prepare(method, instance)  # It solves a tiny one of this kind.
        return True


def _users_method_does(method: Method, samples: list[Instance], asked_for: bool) -> bool:
    """Only a run shows whether it returns a model. One that has no answer in time may well."""
    with closing(Runner(method, RUN_LIMIT)) as runner:
        runner.load(samples[0])
        assert runner.worker is not None
        has_parameter = partial(takes if asked_for else _has_parameter, method.function, SOLVER)
        if runner.worker.load(method.name, has_parameter, Task.memory_limit):
            return True
        results = [runner.solve(instance, [0])[0] for instance in samples]
    for result in results:
        if result.status == Status.ERROR:
            _require_same_failure_without_solver(method, result)
    answered = [result for result in results if result.schedule or SOLVER in result.stats]
    used = {_maker(result.stats.get(SOLVER)) for result in answered}
    return _maker(method.parameters[SOLVER]) in used or not answered


def _has_parameter(function: Any, key: str) -> bool:
    return key in parameters_of(function)


def _maker(solver: object) -> str:
    """SCIP is also `scip_persistent`."""
    return str(solver).lower().partition("_")[0]


def _require_same_failure_without_solver(method: Method, failed: Result) -> None:
    """Any other fault is for the sweep to record."""
    parameters = {key: value for key, value in method.parameters.items() if key != SOLVER}
    with closing(Runner(replace(method, parameters=parameters), RUN_LIMIT)) as runner:
        (usual,) = runner.solve(failed.instance, [0])
    if usual.reason != failed.reason:
        raise InputError(str(failed.reason))
