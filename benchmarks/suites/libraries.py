"""A library's two files: `NAME.toml` lists its instances, and `NAME.known.json` their results."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

import numpy as np
from pydantic import Field, FiniteFloat, model_validator

from wflopt.benchmarks.provenance.digests import instance_digest
from wflopt.benchmarks.suites.suite import Block, Problem, parse_toml
from wflopt.core import Floats, InputError, Instance, Result, Schedule, Status
from wflopt.files.json_files import StrictModel, parse_json, to_json, validated
from wflopt.files.new_files import replacing
from wflopt.files.text_files import reading
from wflopt.solvers.base.answers import Outcome
from wflopt.solvers.base.options import Options
from wflopt.solvers.run.solving import run_checked

KNOWN = "known"
"""The method whose runs in a sweep are a library's results."""
HOW_TO_PROVE = "`python -m wflopt.benchmarks.library LIBRARY`"
_RESULTS, _FORMAT = ".known.json", 1
_BITS_COMPARED = 26
"""About eight digits: too few to see a processor's rounding, and more than a proof's 1e-6."""
_LISTS_OF_A_BLOCK = {
    "file": "files",
    "family": "families",
    "size": "sizes",
    "load": "loads",
    "loss_weight": "loss_weights",
    "deadline": "deadlines",
    "total_batch": "total_batches",
}


class Member(StrictModel):
    """One instance of a library. Its keys are those of a suite's block, with one value each."""

    name: str = Field(min_length=1)
    why: str = ""
    group: str = "library"
    """Its family, in a report's tables."""
    file: str | None = None
    family: str | None = None
    size: int | None = None
    seed: int = Field(0, ge=0)
    problem: Problem | None = None
    load: float | None = None
    loss_weight: float | None = None
    deadline: float | None = None
    total_batch: float | None = None
    min_devices: int | None = None
    max_devices: int | None = None
    integer: bool = False

    @model_validator(mode="after")
    def _one_instance(self) -> Self:
        drawn = (self.family, self.size)
        if drawn.count(None) != (0 if self.file is None else len(drawn)):
            raise ValueError("give a file, or a family and a size")
        if len(self.block().goals()) > 1:
            raise ValueError("give only one of load, loss_weight, deadline and total_batch")
        return self

    def block(self) -> Block:
        given = self.model_dump(exclude={"name", "why", "group", "seed"}, exclude_none=True)
        for key, plural in _LISTS_OF_A_BLOCK.items():
            if key in given:
                given[plural] = [given.pop(key)]
        return validated(Block, given if self.file is not None else given | {"count": 1})


class BestKnown(StrictModel):
    """The best schedule and the best bound. It holds no objective, which is the checker's."""

    digest: str
    bound: FiniteFloat | None = None
    """On the controllable part."""
    method: str
    """That gave the bound."""
    seconds: float = Field(ge=0)
    """Of the processor, for the bound."""
    confirmed_by: str | None = None
    """A second method that proved the same optimum."""
    order: list[int]
    batch: list[float] | None = None
    upload_start: list[float] | None = None
    """These two are given only where the order's usual batches are not the best."""

    def result(self, instance: Instance) -> Result:
        """Raises InputError unless this is of that instance, and the checker agrees with it."""
        if library_digest(instance) != self.digest:
            raise InputError(
                "it is not the instance that the library's result is for: its file or its entry "
                "has changed, or its family draws another fleet with this wflopt or NumPy. "
                f"{HOW_TO_PROVE} makes the results again"
            )

        def recall(instance: Instance, options: Options) -> Outcome:
            if self.batch is None or self.upload_start is None:
                return Outcome(self.order, controllable_bound=self.bound)
            schedule = Schedule(self.order, self.batch, self.upload_start)
            return Outcome(schedule, controllable_bound=self.bound)

        result = run_checked(instance, KNOWN, recall, Options())
        if result.status not in (Status.OPTIMAL, Status.FEASIBLE):
            raise InputError(f"the library's result is false: {result.reason}")
        return result


def library_digest(instance: Instance) -> str:
    """Of rounded numbers, since processors differ in the last digit of a draw."""
    fleet, goal = instance.fleet, instance.goal
    columns = {name: _rounded(values) for name, values in fleet.columns().items()}
    numbers: dict[str, Any] = {name: float(_rounded(value)) for name, value in vars(goal).items()}
    rounded = replace(instance, fleet=fleet.replace(**columns), goal=replace(goal, **numbers))
    return instance_digest(rounded)


def _rounded(values: Floats) -> Floats:
    fraction, exponent = np.frexp(values)
    rounded: Floats = np.ldexp(np.round(fraction * 2**_BITS_COMPARED), exponent - _BITS_COMPARED)
    return rounded


class _Library(StrictModel):
    instances: list[Member] = Field(min_length=1)


class _Results(StrictModel):
    format: int
    instances: dict[str, BestKnown]


def read_members(library: Path) -> list[Member]:
    with reading(library) as file:
        members = validated(_Library, parse_toml(file.read(), "a library")).instances
        name, uses = Counter(member.name for member in members).most_common(1)[0]
        if uses > 1:
            raise InputError(f"{uses} instances are called {name}")
        return members


def read_results(library: Path) -> dict[str, BestKnown]:
    """By name. A new library has none."""
    if not (path := library.with_suffix(_RESULTS)).exists():
        return {}
    with reading(path) as file:
        content = parse_json(file.read(), _FORMAT, "a library's results", ("instances",))
        return validated(_Results, content).instances


def write_results(library: Path, results: Mapping[str, BestKnown]) -> None:
    """With a line for each instance, so that a change is easy to review."""
    lines = ",\n".join(
        f"{to_json(name)}: {to_json(best.model_dump(exclude_none=True))}"
        for name, best in results.items()
    )
    with replacing(library.with_suffix(_RESULTS)) as draft:
        draft.write_text(f'{{"format": {_FORMAT}, "instances": {{\n{lines}\n}}}}\n', "utf-8")
