"""A suite: which methods run on which instances. Built in, or a user's TOML file."""

import hashlib
import itertools
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, JsonValue, field_validator, model_validator

from wflopt.benchmarks.families import (
    DEFAULT_LOAD,
    TIME_WEIGHT,
    draw_fleet,
    find_family,
    weights_for,
)
from wflopt.core import Deadline, Fleet, Goal, InputError, Instance, TotalBatch, Weights
from wflopt.core.errors import unknown_name
from wflopt.core.fleet import MAX_DEVICES
from wflopt.files.json_files import StrictModel, require_keys, validated
from wflopt.files.text_files import reading
from wflopt.solvers.method import Method
from wflopt.solvers.plugins.calling import load_method
from wflopt.solvers.registry import QUICK, find_method, tagged

BUILT_IN = Path(__file__).parent / "suites"
MAX_RUNS = 1_000_000
DEFAULT_METHODS = tagged(QUICK)
_Positive = Annotated[float, Field(gt=0, allow_inf_nan=False)]
_GOAL_KEYS = ("loads", "loss_weights", "deadlines", "total_batches")


class Entry(StrictModel):
    """A method as a suite lists it."""

    method: str
    label: str = ""
    parameters: dict[str, JsonValue] = Field(default_factory=dict)
    repeats: int = Field(default=1, ge=1)
    warm_up: bool = False

    @model_validator(mode="after")
    def _name_it(self) -> Self:
        settings = ", ".join(f"{key}={value}" for key, value in self.parameters.items())
        self.label = self.label or self.method + (f" ({settings})" if settings else "")
        return self

    @property
    def is_plugin(self) -> bool:
        return ":" in self.method

    @property
    def owner(self) -> str | None:
        """Whose worker processes run it: its own, or (None) those of the built-in methods."""
        return self.label if self.is_plugin else None

    def as_method(self) -> Method:
        method = find_method(self.method).with_parameters(self.parameters)
        return replace(method, warm_up=method.warm_up or self.warm_up)

    def anchored(self, folder: Path) -> Self:
        """With a file's path made absolute, so that it means the same in any process."""
        method = self.as_method()
        if self.parameters and method.built_in:
            load_method(method)  # Which refuses a parameter that it does not take.
        source, _, function = self.method.rpartition(":")
        if not source.endswith(".py"):
            return self
        return self.model_copy(update={"method": f"{(folder / source).resolve()}:{function}"})


class Grid(StrictModel):
    """Instances for every combination of these lists."""

    problem: Literal["iid", "noniid", "noniid-select"] = "iid"
    families: list[str] = Field(["uniform"], min_length=1)
    sizes: list[Annotated[int, Field(ge=1, le=MAX_DEVICES)]] = Field(min_length=1)
    count: int = Field(3, ge=1)
    loads: list[_Positive] = Field(default_factory=list)
    loss_weights: list[_Positive] = Field(default_factory=list)
    deadlines: list[_Positive] = Field(default_factory=list)
    total_batches: list[_Positive] = Field(default_factory=list)

    def goals(self) -> list[tuple[str, float]]:
        given = [(key, value) for key in _GOAL_KEYS for value in getattr(self, key)]
        return given or [("loads", DEFAULT_LOAD)]

    def size(self) -> int:
        return len(self.families) * len(self.sizes) * len(self.goals()) * self.count


class Suite(StrictModel):
    name: str
    description: str = ""
    seed: int = Field(0, ge=0)
    time_limit: _Positive = 10.0
    memory_limit: _Positive = 4000.0
    drop_after_timeout: bool = False
    methods: list[Entry] = Field([Entry(method=name) for name in DEFAULT_METHODS], min_length=1)
    instances: list[Grid] = Field(min_length=1)

    @field_validator("methods", mode="before")
    @classmethod
    def _names_are_entries(cls, methods: Any) -> Any:
        if not isinstance(methods, list):
            return methods
        return [{"method": entry} if isinstance(entry, str) else entry for entry in methods]


@dataclass(frozen=True)
class Case:
    """One instance of a suite, not yet drawn."""

    problem: str
    family: str
    source: str | Fleet
    size: int
    goal_key: str
    goal_value: float
    seed: int

    @property
    def setting(self) -> str:
        kind = {"total_batches": "total_batch"}.get(self.goal_key, self.goal_key[:-1])
        return f"{kind}={self.goal_value:.12g}"

    @property
    def name(self) -> str:
        return f"{self.problem}/{self.family}/n={self.size}/{self.setting}/seed={self.seed}"

    def instance(self) -> Instance:
        fleet, value = draw_fleet(self.source, self.size, self.seed), self.goal_value
        goal: Goal
        if self.goal_key == "loads":
            goal = weights_for(fleet, value)
        elif self.goal_key == "loss_weights":
            goal = Weights(value, TIME_WEIGHT)
        else:
            goal = Deadline(value) if self.goal_key == "deadlines" else TotalBatch(value)
        return Instance(fleet, self.problem, goal)


def read_suite(name: str | Path) -> tuple[Suite, Path]:
    """A built-in suite or a TOML file, and the folder that its paths start from."""
    built_in = sorted(path.stem for path in BUILT_IN.glob("*.toml"))
    path = BUILT_IN / f"{name}.toml" if name in built_in else Path(name)
    if not path.suffix and not path.is_file():
        raise unknown_name("suite", str(name), [*built_in, "paper", "FILE.toml"])
    with reading(path) as file:
        text = file.read()
        try:
            content = tomllib.loads(text)
        except ValueError as error:
            raise InputError(
                f"not valid TOML: {error}. This needs a suite, which may name device files "
                "among its families"
            ) from None
        require_keys(content, "a suite", ("instances",))
        suite = validated(Suite, {"name": path.stem} | content)
        suite.methods = [entry.anchored(path.parent) for entry in suite.methods]
    return suite, path.parent


def cases_of(suite: Suite, folder: Path, runs_each: int) -> list[Case]:
    if (runs := runs_each * sum(grid.size() for grid in suite.instances)) > MAX_RUNS:
        raise InputError(f"the suite has up to {runs:,} runs, and the limit is {MAX_RUNS:,}")
    cases = (case for grid in suite.instances for case in _grid_cases(grid, suite.seed, folder))
    return list({case.name: case for case in cases}.values())


def _grid_cases(grid: Grid, first_seed: int, folder: Path) -> Iterator[Case]:
    for family in grid.families:
        source = find_family(family, folder)
        for key, value in grid.goals():
            case = Case(grid.problem, family, source, 1, key, value, first_seed)
            case.instance()  # A mistake in the suite shows now, not midway through the sweep.
            for size, step in itertools.product(grid.sizes, range(grid.count)):
                yield replace(case, size=size, seed=first_seed + step)


def fleet_digest(fleet: Fleet) -> str:
    """Changes if any number in the fleet does."""
    digest = hashlib.sha256()
    for values in fleet.columns().values():
        digest.update(values.tobytes())
    return digest.hexdigest()[:16]
