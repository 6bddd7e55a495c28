"""`instances.json`: each instance of a sweep as data, so that making it runs no user's code."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field, NonNegativeInt, RootModel

from wflopt.benchmarks.archive import blocks, store
from wflopt.benchmarks.archive.arrays import ARRAYS, BlockWriter, erase, read_block
from wflopt.benchmarks.catalogue import FAMILIES
from wflopt.benchmarks.families.instances import generate_rounds
from wflopt.benchmarks.provenance import digests
from wflopt.benchmarks.provenance.redaction import device_numbers, rule_numbers
from wflopt.benchmarks.suites.cases import Case, Description, Draw
from wflopt.benchmarks.suites.entries import as_strict_json
from wflopt.benchmarks.suites.suite import GoalSetting
from wflopt.core import (
    Constants,
    Constraint,
    Cost,
    Fleet,
    InputError,
    Instance,
    RunConstraint,
    WholeRun,
)
from wflopt.core.goals import GOALS
from wflopt.core.progress import each
from wflopt.files.text_files import reading
from wflopt.planning.solvable import Solvable, fleets_of, parts_of, rounds_of

INSTANCES = "instances.json"
MOST_DEVICES_STORED = 1000
"""A built-in family's larger fleets are not stored, but drawn again."""


class _StoredFleet(BaseModel):
    """Addresses in `arrays.bin`."""

    fleet: str
    constraints: str | None = None
    costs: str | None = None
    run_constraints: str | None = None


class StoredRun(BaseModel):
    constants: Constants
    time_budget: float | None = None
    fleets: list[_StoredFleet]
    places: list[NonNegativeInt]
    """For each round, that of its fleet among those."""

    @classmethod
    def of(cls, run: WholeRun, arrays: BlockWriter) -> "StoredRun":
        place_of, stored = {}, list[_StoredFleet]()
        for fleet, parts in parts_of(run).items():
            place_of[fleet] = len(stored)
            addresses = {key: blocks.add_parts(arrays, own) for key, own in parts._asdict().items()}
            stored.append(_StoredFleet(fleet=arrays.add(blocks.fleet_block(fleet)), **addresses))
        places = [place_of[fleet] for fleet in fleets_of(run)]
        return cls(
            constants=run.constants, time_budget=run.time_budget, fleets=stored, places=places
        )

    def addresses(self) -> Iterator[str | None]:
        return (address for one in self.fleets for address in vars(one).values())

    def run(self, folder: Path, problem: str, integer: bool) -> WholeRun:
        firsts, rules = [], {}
        for one in self.fleets:
            fleet = blocks.fleet_in(read_block(folder, one.fleet))
            rows = blocks.read_parts(folder, one.constraints, Constraint)
            costs = blocks.read_parts(folder, one.costs, Cost)
            firsts.append(Instance(fleet, problem, self.constants.weights(1), integer, rows, costs))
            spanning = blocks.read_parts(folder, one.run_constraints, Constraint)
            rules[fleet] = tuple(RunConstraint(**vars(row)) for row in spanning)
        rounds = [
            replace(firsts[place], goal=self.constants.weights(number))
            for number, place in enumerate(self.places, start=1)
        ]
        return WholeRun(rounds, self.constants, rules, self.time_budget)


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

    def draw(self, size: int, seed: int, rounds: int = 1) -> list[Fleet]:
        if self.family not in FAMILIES:  # Any other name would be loaded as a user's code.
            raise InputError(f"{self.family} is no built-in family")
        return generate_rounds(self.family, size, rounds, seed=seed, parameters=self.parameters)

    def draw_again(self, about: Description) -> Fleet:
        (fleet,) = self.draw(about.size, about.seed)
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
    run: StoredRun | None = None
    """For a whole run, in place of the goal and the three addresses."""

    def fleet_addresses(self) -> list[str | None]:
        return [self.fleet] if self.run is None else [one.fleet for one in self.run.fleets]

    def addresses(self) -> Iterable[str | None]:
        return self.run.addresses() if self.run else (self.fleet, self.constraints, self.costs)

    def instance(self, folder: Path, digest: str | None) -> Solvable:
        """Raises InputError unless it comes out with this digest."""
        try:
            instance = self._unchecked(folder)
            own = digests.instance_digest(instance)
        except (LookupError, TypeError, AttributeError):
            raise InputError(f"what {INSTANCES} and {ARRAYS} hold is no instance") from None
        if own != digest and self.without_names != digests.json_digest([digest, own]):
            raise InputError("the stored instance is not the one that the sweep ran on")
        return instance

    def _unchecked(self, folder: Path) -> Solvable:
        if self.run is not None:
            return self.run.run(folder, self.problem, self.integer)
        goal = GOALS[self.goal](**self.goal_numbers)
        rows = blocks.read_parts(folder, self.constraints, Constraint)
        costs = blocks.read_parts(folder, self.costs, Cost)
        return Instance(self._fleet(folder), self.problem, goal, self.integer, rows, costs)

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


def write_instances(folder: Path, cases: list[Case], arrays: BlockWriter) -> None:
    earlier: list[StoredInstance] = []
    with suppress(InputError):  # A new sweep has no such file, and a damaged one is replaced.
        earlier += read_instances(folder).values()
    arrays.share(address for one in earlier for address in one.addresses())
    stored = {case.name: _stored(case, arrays) for case in each(cases, "instances stored")}
    store.write_whole(folder / INSTANCES, _InstanceList(stored).model_dump_json(exclude_none=True))
    # An earlier fleet may hold names, or numbers that its owner has since taken out.
    replaced = {address for one in earlier for address in one.fleet_addresses()}
    replaced -= {address for one in stored.values() for address in one.fleet_addresses()}
    for address in filter(None, replaced):
        erase(folder, address)


def _stored(case: Case, arrays: BlockWriter) -> StoredInstance:
    named = case.instance()
    stored = StoredInstance(
        **vars(case.about),
        goal="constants",
        goal_numbers={},
        integer=rounds_of(named)[0].integer,
        recipe=None if case.draw is None else Recipe.of(case.draw),
    )
    instance = _numbered(named)
    if instance is not named:
        stored.without_names = digests.json_digest([case.digest, digests.instance_digest(instance)])
    if isinstance(instance, WholeRun):
        stored.run = StoredRun.of(instance, arrays)
        return stored
    stored.goal = instance.goal.name
    stored.goal_numbers = {key: float(value) for key, value in vars(instance.goal).items()}
    if stored.recipe is None or stored.size <= MOST_DEVICES_STORED:
        stored.fleet = arrays.add(blocks.fleet_block(instance.fleet))
    stored.constraints = blocks.add_parts(arrays, instance.constraints)
    stored.costs = blocks.add_parts(arrays, instance.costs)
    return stored


def _numbered(instance: Solvable) -> Solvable:
    """Itself, if its devices have no names of their own."""
    if isinstance(instance, WholeRun):
        return _numbered_run(instance)
    if digests.own_names(instance.fleet) is None:
        return instance
    return replace(instance, fleet=instance.fleet.replace(name=None))


def _numbered_run(run: WholeRun) -> WholeRun:
    """With a number for each name, by which a method still knows a device from round to round."""
    if not (numbers := device_numbers(list(run.rules))):
        return run
    fleets = {one: one.replace(name=[numbers[name] for name in one.name]) for one in run.rules}
    names = rule_numbers(numbers)
    rules = {
        fleets[fleet]: tuple(replace(rule, name=names.get(rule.name, rule.name)) for rule in own)
        for fleet, own in run.rules.items()
    }
    rounds = [replace(instance, fleet=fleets[instance.fleet]) for instance in run.rounds]
    return replace(run, rounds=rounds, rules=rules)


def instance_described_by(run: Description) -> Instance:
    """For a sweep of format 1, which stored none: a run names all that a built-in family needs."""
    if run.family not in FAMILIES:
        raise InputError("it comes from a user's file, which a sweep of format 1 does not store")
    fleet = Recipe(family=run.family).draw_again(run)
    if run.goal_value is None:
        raise InputError(f"{run.setting!r} is no setting")
    setting = GoalSetting(run.goal_kind, run.goal_value)  # type: ignore[arg-type]
    return Instance(fleet, run.problem, setting.goal_for(fleet))
