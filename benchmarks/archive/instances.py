"""`instances.json`: each instance of a sweep as data, so that making it runs no user's code."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import BaseModel, Field, RootModel, ValidationError

from wflopt.benchmarks.archive.arrays import (
    ARRAYS,
    BlockWriter,
    erase,
    packed,
    read_block,
    unpacked,
)
from wflopt.benchmarks.archive.store import Record, as_strict_json, write_whole
from wflopt.benchmarks.families import FAMILIES, draw_fleet
from wflopt.benchmarks.provenance.digests import (
    fleet_digest,
    instance_digest,
    json_digest,
    own_names,
)
from wflopt.benchmarks.suites.cases import Case
from wflopt.benchmarks.suites.suite import GoalSetting
from wflopt.core import Constraint, Fleet, InputError, Instance
from wflopt.core.fleet import NUMBER_COLUMNS
from wflopt.core.goals import GOALS
from wflopt.files.text_files import reading

INSTANCES = "instances.json"
MOST_DEVICES_STORED = 1000
"""A built-in family's larger fleets are not stored, but drawn again."""


class DrawnDifferentlyError(InputError):
    """A built-in family does not give the fleet that the sweep had."""


class Recipe(BaseModel):
    """A built-in family. With the size and the seed, it gives the fleet."""

    family: str
    parameters: dict[str, Any] = Field(default_factory=dict)

    @classmethod
    def of(cls, family: str | None, parameters: Mapping[str, Any]) -> "Recipe | None":
        """None for a user's family, or for a parameter that JSON cannot hold, such as inf."""
        if family is None or family not in FAMILIES or as_strict_json(parameters) != parameters:
            return None
        return cls(family=family, parameters=dict(parameters))

    def draw(self, size: int, seed: int) -> Fleet:
        if self.family not in FAMILIES:  # Any other name would be loaded as a user's code.
            raise InputError(f"{self.family} is no built-in family")
        return draw_fleet(self.family, size, seed, self.parameters)


class StoredInstance(BaseModel):
    problem: str
    family: str
    size: int
    setting: str
    variant: str
    seed: int
    family_parameters: dict[str, Any]
    fleet_digest: str
    goal: str
    goal_numbers: dict[str, float]
    integer: bool
    recipe: Recipe | None = None
    fleet: str | None = None
    constraints: str | None = None
    """These two are addresses in `arrays.bin`."""
    without_names: str | None = None
    """The devices' names count in an instance's digest, but are not stored. If they had any, this
    is a digest of the two digests, with the names and without."""

    def instance(self, folder: Path, digest: str | None) -> Instance:
        """Raises InputError unless it comes out with this digest."""
        try:
            goal = GOALS[self.goal](**self.goal_numbers)
            rows = _constraints_in(read_block(folder, self.constraints)) if self.constraints else []
            instance = Instance(self._fleet(folder), self.problem, goal, self.integer, rows)
        except (LookupError, TypeError, AttributeError):
            raise InputError(f"what {INSTANCES} and {ARRAYS} hold is no instance") from None
        own = instance_digest(instance)
        if own != digest and self.without_names != json_digest([digest, own]):
            raise InputError("the stored instance is not the one that the sweep ran on")
        return instance

    def _fleet(self, folder: Path) -> Fleet:
        if self.fleet is not None:
            return _fleet_in(read_block(folder, self.fleet))
        if self.recipe is None:
            raise InputError(f"{INSTANCES} has neither its fleet nor a recipe for it")
        return _drawn_again(self.recipe, self.size, self.seed, self.fleet_digest)


class _InstanceList(RootModel[dict[str, StoredInstance]]):
    pass


def read_instances(folder: Path) -> dict[str, StoredInstance]:
    """By name."""
    with reading(folder / INSTANCES) as file:
        try:
            return _InstanceList.model_validate_json(file.read()).root
        except ValidationError as error:
            raise InputError(
                f"this is not what a sweep stores: {error.errors()[0]['msg']}"
            ) from None


def write_instances(folder: Path, cases: Iterable[Case], blocks: BlockWriter) -> None:
    earlier: list[StoredInstance] = []
    with suppress(InputError):  # A new sweep has no such file, and a damaged one is replaced.
        earlier += read_instances(folder).values()
    blocks.share(address for one in earlier for address in (one.fleet, one.constraints))
    stored = {case.name: _stored(case, blocks) for case in cases}
    write_whole(folder / INSTANCES, _InstanceList(stored).model_dump_json(exclude_none=True))
    # An earlier fleet may hold names, or numbers that its owner has since taken out.
    replaced = {one.fleet for one in earlier} - {one.fleet for one in stored.values()}
    for address in filter(None, replaced):
        erase(folder, address)


def instance_named_by(run: Record) -> Instance:
    """For a sweep that stored no instances: a run names all that a built-in family needs."""
    if run.family not in FAMILIES:
        raise InputError("it comes from a user's file, which a sweep of format 1 does not store")
    fleet = _drawn_again(Recipe(family=run.family), run.size, run.seed, run.fleet_digest)
    kind, _, value = run.setting.partition("=")
    try:
        goal = GoalSetting(kind, float(value)).goal_for(fleet)  # type: ignore[arg-type]
    except ValueError:
        raise InputError(f"{run.setting!r} is no setting") from None
    return Instance(fleet, run.problem, goal)


def _drawn_again(recipe: Recipe, size: int, seed: int, digest: str) -> Fleet:
    fleet = recipe.draw(size, seed)
    if fleet_digest(fleet) != digest:
        raise DrawnDifferentlyError(
            f"the family {recipe.family} draws another fleet here than the sweep had"
        )
    return fleet


def _stored(case: Case, blocks: BlockWriter) -> StoredInstance:
    instance = case.instance()
    stored = StoredInstance(
        problem=case.problem,
        family=case.family,
        size=case.size,
        setting=case.setting,
        variant=case.variant,
        seed=case.seed,
        family_parameters=as_strict_json(case.family_parameters),
        fleet_digest=fleet_digest(instance.fleet),
        goal=instance.goal.name,
        goal_numbers=vars(instance.goal),
        integer=instance.integer,
        recipe=Recipe.of(case.built_in_family, case.family_parameters),
    )
    if stored.recipe is None or case.size <= MOST_DEVICES_STORED:
        stored.fleet = blocks.add(_fleet_block(instance.fleet))
    if own_names(instance.fleet) is not None:
        numbered = replace(instance, fleet=instance.fleet.replace(name=None))
        stored.without_names = json_digest([case.digest, instance_digest(numbered)])
    if instance.constraints:
        stored.constraints = blocks.add(packed({"rows": list(map(vars, instance.constraints))}))
    return stored


def _fleet_block(fleet: Fleet) -> bytes:
    columns = [*fleet.columns().values(), *fleet.extra.values()]
    header = {"name": None, "extra": list(fleet.extra)}
    return packed(header, [values.view(np.int64) for values in columns])


def _fleet_in(block: bytes) -> Fleet:
    header, table = unpacked(block)
    columns, count = table.view(np.float64), len(NUMBER_COLUMNS)
    own = dict(zip(NUMBER_COLUMNS, columns, strict=False))
    extra = dict(zip(header["extra"], columns[count:], strict=False))
    return Fleet(**own, name=header["name"], extra=extra)


def _constraints_in(block: bytes) -> list[Constraint]:
    rows = unpacked(block)[0]["rows"]
    for row in rows:
        for field, given in row.items():
            if isinstance(given, dict):  # JSON's keys are text.
                row[field] = {int(device): value for device, value in given.items()}
    return [Constraint(**row) for row in rows]
