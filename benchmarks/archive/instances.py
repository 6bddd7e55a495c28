"""`instances.json`: each instance of a sweep as data, so that making it runs no user's code."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field, RootModel

from wflopt.benchmarks.archive import blocks, store
from wflopt.benchmarks.archive.arrays import ARRAYS, BlockWriter, erase, read_block
from wflopt.benchmarks.families import FAMILIES, draw_fleet
from wflopt.benchmarks.provenance import digests
from wflopt.benchmarks.suites.cases import Case, Description, Draw
from wflopt.benchmarks.suites.entries import as_strict_json
from wflopt.benchmarks.suites.suite import GoalSetting
from wflopt.core import Constraint, Cost, Fleet, InputError, Instance
from wflopt.core.goals import GOALS
from wflopt.core.instance import Part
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
    def of(cls, draw: Draw) -> "Recipe | None":
        """None for a user's family, or for a parameter that JSON cannot hold, such as inf."""
        if draw.family not in FAMILIES or as_strict_json(draw.parameters) != draw.parameters:
            return None
        return cls(family=draw.family, parameters=draw.parameters)

    def draw(self, size: int, seed: int) -> Fleet:
        if self.family not in FAMILIES:  # Any other name would be loaded as a user's code.
            raise InputError(f"{self.family} is no built-in family")
        return draw_fleet(self.family, size, seed, self.parameters)

    def draw_again(self, about: Description) -> Fleet:
        fleet = self.draw(about.size, about.seed)
        if digests.fleet_digest(fleet) != about.fleet_digest:
            raise DrawnDifferentlyError(
                f"the family {self.family} draws another fleet here than the sweep had"
            )
        return fleet


class StoredInstance(Description):
    goal: str
    goal_numbers: dict[str, float]
    integer: bool
    recipe: Recipe | None = None
    fleet: str | None = None
    constraints: str | None = None
    costs: str | None = None
    """These three are addresses in `arrays.bin`."""
    without_names: str | None = None
    """The devices' names count in an instance's digest, but are not stored. If they had any, this
    is a digest of the two digests, with the names and without."""

    def instance(self, folder: Path, digest: str | None) -> Instance:
        """Raises InputError unless it comes out with this digest."""

        def parts(kind: type[Part], address: str | None) -> list[Part]:
            return blocks.parts_in(read_block(folder, address), kind) if address else []

        try:
            goal = GOALS[self.goal](**self.goal_numbers)
            rows, costs = parts(Constraint, self.constraints), parts(Cost, self.costs)
            instance = Instance(self._fleet(folder), self.problem, goal, self.integer, rows, costs)
        except (LookupError, TypeError, AttributeError):
            raise InputError(f"what {INSTANCES} and {ARRAYS} hold is no instance") from None
        own = digests.instance_digest(instance)
        if own != digest and self.without_names != digests.json_digest([digest, own]):
            raise InputError("the stored instance is not the one that the sweep ran on")
        return instance

    def _fleet(self, folder: Path) -> Fleet:
        if self.fleet is not None:
            return blocks.fleet_in(read_block(folder, self.fleet))
        if self.recipe is None:
            raise InputError(f"{INSTANCES} has neither its fleet nor a recipe for it")
        return self.recipe.draw_again(self)


_InstanceList = RootModel[dict[str, StoredInstance]]


def read_instances(folder: Path) -> dict[str, StoredInstance]:
    """By name."""
    with reading(folder / INSTANCES) as file:
        instances = store.parsed(_InstanceList, file.read()).root
    for name, stored in instances.items():
        store.complete_description(stored, name)
    return instances


def write_instances(folder: Path, cases: Iterable[Case], arrays: BlockWriter) -> None:
    earlier: list[StoredInstance] = []
    with suppress(InputError):  # A new sweep has no such file, and a damaged one is replaced.
        earlier += read_instances(folder).values()
    arrays.share(address for one in earlier for address in (one.fleet, one.constraints, one.costs))
    stored = {case.name: _stored(case, arrays) for case in cases}
    store.write_whole(folder / INSTANCES, _InstanceList(stored).model_dump_json(exclude_none=True))
    # An earlier fleet may hold names, or numbers that its owner has since taken out.
    replaced = {one.fleet for one in earlier} - {one.fleet for one in stored.values()}
    for address in filter(None, replaced):
        erase(folder, address)


def _stored(case: Case, arrays: BlockWriter) -> StoredInstance:
    instance = case.instance()
    stored = StoredInstance(
        **vars(case.about),
        goal=instance.goal.name,
        goal_numbers=vars(instance.goal),
        integer=instance.integer,
        recipe=None if case.draw is None else Recipe.of(case.draw),
    )
    if stored.recipe is None or stored.size <= MOST_DEVICES_STORED:
        stored.fleet = arrays.add(blocks.fleet_block(instance.fleet))
    if digests.own_names(instance.fleet) is not None:
        numbered = replace(instance, fleet=instance.fleet.replace(name=None))
        stored.without_names = digests.json_digest([case.digest, digests.instance_digest(numbered)])
    if instance.constraints:
        stored.constraints = arrays.add(blocks.parts_block(instance.constraints))
    if instance.costs:
        stored.costs = arrays.add(blocks.parts_block(instance.costs))
    return stored


def instance_described_by(run: Description) -> Instance:
    """For a sweep of format 1, which stored none: a run names all that a built-in family needs."""
    if run.family not in FAMILIES:
        raise InputError("it comes from a user's file, which a sweep of format 1 does not store")
    fleet = Recipe(family=run.family).draw_again(run)
    if run.goal_value is None:
        raise InputError(f"{run.setting!r} is no setting")
    setting = GoalSetting(run.goal_kind, run.goal_value)  # type: ignore[arg-type]
    return Instance(fleet, run.problem, setting.goal_for(fleet))
