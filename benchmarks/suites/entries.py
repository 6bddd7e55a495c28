"""Methods and families as a suite lists them: with fixed parameters, and a grid of others."""

import itertools
import json
import math
import os
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import ConfigDict, Field, JsonValue, model_validator

from wflopt.benchmarks.provenance.paths import is_absolute, shortened
from wflopt.benchmarks.provenance.user_functions import anchored
from wflopt.files.json_files import StrictModel
from wflopt.plots.labels import labelled
from wflopt.solvers.base.method import SOLVER, Method
from wflopt.solvers.methods.registry import find_method
from wflopt.solvers.plugins.loading import matches_of
from wflopt.solvers.run.calling import load_method


class _Listed(StrictModel):
    model_config = ConfigDict(ser_json_inf_nan="constants")  # A parameter may be inf.

    label: str = ""
    parameters: dict[str, JsonValue] = Field(default_factory=dict)
    grid: dict[str, Annotated[list[JsonValue], Field(min_length=1)]] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _fixed_or_varied(self) -> Self:
        if both := self.parameters.keys() & self.grid.keys():
            raise ValueError(f"{min(both)} is in both parameters and grid")
        return self

    @property
    def combinations(self) -> int:
        """How many points the grid has, without making them."""
        return math.prod(map(len, self.grid.values()))

    def points(self, name: str) -> Iterator[tuple[str, dict[str, Any]]]:
        """For each point of the grid, a label and all the parameters."""
        for values in itertools.product(*self.grid.values()):
            point = dict(zip(self.grid, values, strict=True))
            parameters = self.parameters | point
            label = _labelled(self.label, point) if self.label else _labelled(name, parameters)
            yield label, parameters


class ListedFamily(_Listed):
    family: str


class ListedMethod(_Listed):
    method: str
    repeats: int = Field(default=1, ge=1)
    warm_up: bool = False

    @model_validator(mode="before")
    @classmethod
    def _solver_is_a_parameter(cls, given: Any) -> Any:
        if not isinstance(given, dict) or SOLVER not in given:
            return given
        given = dict(given)
        solver, parameters = given.pop(SOLVER), given.get("parameters", {})
        if not isinstance(solver, str):
            raise ValueError(
                'solver is one name. For several, write grid = { solver = ["a", "b"] }'
            )
        if not isinstance(parameters, dict):
            return given  # It is refused in a moment.
        if SOLVER in parameters:
            raise ValueError("solver is given both by itself and in parameters")
        return given | {"parameters": parameters | {SOLVER: solver}}

    @property
    def name(self) -> str:
        """What `--methods` and `--rerun` call it. With a grid, that stands for all its points."""
        return self.label or _labelled(self.method, self.parameters)

    def entries(self, folder: Path) -> list["Entry"]:
        """One for each point of the grid, and each file of a pattern. Paths start from `folder`."""
        if (files := matches_of(self.method, folder)) is None:
            return self._entries(self.method, folder)
        # An absolute path is never a label, and each student's file may have the same name.
        common = os.path.commonpath([Path(file).parent for file in files])
        entries = []
        for file in files:
            name = Path(file).relative_to(common).as_posix() if is_absolute(file) else file
            named = self.model_copy(update={"label": self.label and f"{self.label} {name}"})
            for entry in named._entries(file, folder, name):
                entries.append(
                    entry.model_copy(update={"submission": True, "listed_as": self.name})
                )
        return entries

    def _entries(self, target: str, folder: Path, name: str = "") -> list["Entry"]:
        entries = {
            label: Entry(
                method=anchored(target, folder),
                label=label,
                listed_as=self.name,
                parameters=parameters,
                repeats=self.repeats,
                warm_up=self.warm_up,
            )
            for label, parameters in self.points(name or target)
        }
        for entry in entries.values():
            method = entry.as_method()
            if entry.parameters and method.built_in:
                load_method(method)  # Which refuses a parameter that it does not take.
        return list(entries.values())


class Entry(StrictModel):
    """A method with one value for each parameter: a row of the report's tables."""

    model_config = ConfigDict(ser_json_inf_nan="constants")

    method: str
    label: str
    listed_as: str = ""
    """The same for all points of one grid."""
    parameters: dict[str, JsonValue] = Field(default_factory=dict)
    repeats: int = 1
    warm_up: bool = False
    submission: bool = False
    """As in `Method`."""

    @property
    def is_plugin(self) -> bool:
        return ":" in self.method

    def as_method(self) -> Method:
        method = find_method(self.method).with_parameters(self.parameters)
        return replace(method, warm_up=method.warm_up or self.warm_up, submission=self.submission)


def as_strict_json(parameters: Mapping[str, Any]) -> Any:
    """TOML has `inf` and JSON does not, so that becomes the text `Infinity`."""
    return json.loads(json.dumps(parameters), parse_constant=str) if parameters else {}


def _labelled(name: str, parameters: dict[str, Any]) -> str:
    return labelled(shortened(name), shortened(parameters))
