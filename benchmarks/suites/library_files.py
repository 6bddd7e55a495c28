"""A library's two files: `NAME.toml` lists its instances, and `NAME.known.json` their results."""

import json
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Literal, Self

from pydantic import Field, model_validator

from wflopt.benchmarks.suites.known import Known
from wflopt.benchmarks.suites.suite import Block, parse_toml
from wflopt.core import InputError
from wflopt.files.json_files import StrictModel, require_format, require_keys, to_json, validated
from wflopt.files.new_files import replacing
from wflopt.files.text_files import reading

KNOWN_FORMAT = 1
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
    problem: Literal["iid", "noniid", "noniid-select"] | None = None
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


class _Library(StrictModel):
    instances: list[Member] = Field(min_length=1)


class _Results(StrictModel):
    format: int
    instances: dict[str, Known]


def read_members(library: Path) -> list[Member]:
    with reading(library) as file:
        content = parse_toml(file.read(), "a library")
        require_keys(content, "a library", ("instances",))
        members = validated(_Library, content).instances
        name, uses = Counter(member.name for member in members).most_common(1)[0]
        if uses > 1:
            raise InputError(f"{uses} instances are called {name}")
        return members


def results_file(library: Path) -> Path:
    return library.with_suffix(".known.json")


def read_known(library: Path) -> dict[str, Known]:
    """By name. A new library has none."""
    if not results_file(library).exists():
        return {}
    with reading(results_file(library)) as file:
        try:
            content = json.load(file)
        except json.JSONDecodeError as error:
            raise InputError(f"not valid JSON: {error}") from None
        require_format(content, KNOWN_FORMAT)
        return validated(_Results, content).instances


def write_known(library: Path, results: Mapping[str, Known]) -> None:
    """With a line for each instance, so that a change is easy to review."""
    lines = ",\n".join(
        f"{to_json(name)}: {to_json(known.model_dump(exclude_none=True))}"
        for name, known in results.items()
    )
    text = f'{{"format": {KNOWN_FORMAT}, "instances": {{\n{lines}\n}}}}\n'
    with replacing(results_file(library)) as draft:
        draft.write_text(text, encoding="utf-8")
