"""The instances of a suite, each with a name that tells it from all others."""

import glob
import itertools
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import BaseModel, Field

from wflopt.benchmarks.families import DEFAULT_LOAD, FAMILIES, Family, find_family
from wflopt.benchmarks.provenance.digests import instance_digest
from wflopt.benchmarks.provenance.places import is_absolute, shortened
from wflopt.benchmarks.provenance.user_functions import (
    UserFunction,
    anchored,
    forget_users_modules,
    names_a_function,
)
from wflopt.benchmarks.suites.known import HOW_TO_PROVE, Known
from wflopt.benchmarks.suites.library_files import Member, read_known, read_members
from wflopt.benchmarks.suites.suite import Block, GoalSetting, Suite
from wflopt.core import InputError, Instance
from wflopt.files.device_files import DeviceFile, read_devices
from wflopt.solvers.plugins.constraints import constraints_for

OWN_GOAL, OWN_CONSTRAINTS = "the file's goal", "the file's constraints"
_BYTES_KEPT = 100_000_000
"""Instances beyond these are made again when they are needed, so memory does not grow."""


class Description(BaseModel):
    """What tables say of an instance. A sweep stores it with the instance, and with each run."""

    problem: str
    family: str
    size: int
    setting: str
    """The goal and the variant, in the suite's words."""
    goal_setting: str = ""
    """The goal alone, such as `load=100`."""
    variant: str = ""
    """The constraints and whole batches. Empty for the paper's own problem."""
    drawn: bool = False
    """The suite has drawn it from its family, with its seed. A file's or a library's is not."""
    seed: int
    family_parameters: dict[str, Any] = Field(default_factory=dict)
    fleet_digest: str


@dataclass(frozen=True, eq=False)
class Case:
    """One instance of a suite, and how to make it."""

    name: str
    problem: str
    family: str
    size: int
    goal: str
    variant: str
    """The constraints and whole batches, in words. Empty for the paper's own problem."""
    seed: int
    drawn: bool
    make: Callable[[], Instance]
    users_code: bool
    """Whether making it calls a user's function."""
    family_parameters: Mapping[str, Any] = field(default_factory=dict)
    built_in_family: str | None = None
    """The name of the one that draws its fleet, if one does."""
    known: Known | None = None
    """A library's result for it."""
    digest: str = ""
    """What stored runs must match to be of this instance."""
    kept: Instance | None = None

    @property
    def setting(self) -> str:
        return f"{self.goal}, {self.variant}" if self.variant else self.goal

    def settled(self, room: int) -> "Case":
        """With its digest, and with the instance itself if that fits in so many bytes."""
        instance = self._made()
        case = replace(self, digest=instance_digest(instance))
        if self.users_code:
            case.instance()  # Which refuses one that cannot be repeated.
        return replace(case, kept=instance) if _bytes_of(instance) <= room else case

    def instance(self) -> Instance:
        """Raises InputError unless it comes out the same each time."""
        if self.kept is not None:
            return self.kept
        instance = self._made()
        if instance_digest(instance) != self.digest:
            raise InputError(
                f"{self.name} came out differently when it was made again, so no result on it "
                "could be repeated. A family must take all its random numbers from its argument "
                "rng, and constraints must depend on the fleet alone"
            )
        return instance

    def _made(self) -> Instance:
        try:
            instance = self.make()
            if self.known is not None:
                self.known.result(instance)  # Which refuses one that does not fit.
        except InputError as error:
            raise InputError(f"{self.name}: {error}") from error
        return instance


def _bytes_of(instance: Instance) -> int:
    """Roughly: its objects, 8 for a number in an array, and 32 for one in a constraint."""
    columns = len(instance.fleet.columns()) + len(instance.fleet.extra)
    coefficients = 2 * len(instance.constraints)
    return 3000 + len(instance.fleet) * (8 * columns + 32 * coefficients)


def count_cases(suite: Suite, folder: Path) -> int:
    """At most how many there are, without expanding any grid."""
    count = 0
    for block in suite.instances:
        if block.library is not None:
            fleets = len(read_members(folder / block.library))
        elif block.files:
            fleets = sum(len(_matches(pattern, folder)) for pattern in block.files)
        else:
            families = sum(listed.combinations for listed in block.families)
            fleets = families * len(block.sizes) * block.count
        count += fleets * max(len(block.goals()), 1)
    return count


def cases_of(suite: Suite, folder: Path) -> list[Case]:
    """Each is made once here, so that a mistake shows now and not midway through the sweep."""
    for name in _functions_named(suite):
        forget_users_modules(anchored(name, folder))
    cases: dict[str, Case] = {}
    room = _BYTES_KEPT
    for block in suite.instances:
        for planned in _cases_in(block, folder, suite.seed):
            case = planned.settled(room)
            if case.kept is not None:
                room -= _bytes_of(case.kept)
            if cases.setdefault(case.name, case).digest != case.digest:
                raise InputError(
                    f"two different instances are called {case.name}. "
                    "Give each family a label of its own"
                )
    return list(cases.values())


def _cases_in(block: Block, folder: Path, first_seed: int) -> Iterator[Case]:
    if block.library is not None:
        return library_cases(folder / block.library)
    rules = _Rules(block, folder)
    if block.files:
        return _read_cases(block, rules, folder)
    return _drawn_cases(block, rules, folder, first_seed)


def library_cases(library: Path) -> Iterator[Case]:
    members, results = read_members(library), read_known(library)
    for member in members:
        if member.name not in results:
            raise InputError(
                f"{library} has no result for {member.name}. `{HOW_TO_PROVE} LIBRARY` makes it"
            )
        yield replace(member_case(member, library.parent), known=results[member.name])


def member_case(member: Member, folder: Path) -> Case:
    """Without its result."""
    case, *others = _cases_in(member.block(), folder, member.seed)
    if others:
        raise InputError(f"{member.name} is one instance, but several files match {member.file}")
    return replace(case, name=member.name, family=member.group, drawn=False)


def _functions_named(suite: Suite) -> list[str]:
    names = [block.constraints or "" for block in suite.instances]
    names += [listed.family for block in suite.instances for listed in block.families]
    return list(filter(names_a_function, dict.fromkeys(names)))


class _Rules:
    """A block's constraints and whole batches."""

    def __init__(self, block: Block, folder: Path) -> None:
        self.block, self.function = block, None
        if block.constraints is not None:
            self.function = UserFunction(anchored(block.constraints, folder), block.constraints)

    def added_to(self, instance: Instance) -> Instance:
        """As on the command line, a rule replaces a file's rule of the same name."""
        block = self.block
        rows = constraints_for(instance.fleet, block.min_devices, block.max_devices, self.function)
        names = {row.name for row in rows}
        kept = [row for row in instance.constraints if row.name not in names]
        return replace(instance, integer=instance.integer or block.integer, constraints=kept + rows)


class Draw(NamedTuple):
    """All that a suite says of an instance from a family. Listing these runs no user's code."""

    block: Block
    family: str
    label: str
    parameters: dict[str, Any]
    goal: GoalSetting
    size: int
    seed: int

    @property
    def problem(self) -> str:
        return self.block.problem or "iid"

    @property
    def setting(self) -> str:
        return ", ".join([str(self.goal), *self.block.rules()])

    @property
    def name(self) -> str:
        return f"{self.problem}/{self.label}/n={self.size}/{self.setting}/seed={self.seed}"


def draws_of(block: Block, first_seed: int) -> Iterator[Draw]:
    goals = block.goals() or [GoalSetting("load", DEFAULT_LOAD)]
    seeds = range(first_seed, first_seed + block.count)
    for listed in block.families:
        for label, parameters in listed.points():
            for goal, size, seed in itertools.product(goals, block.sizes, seeds):
                yield Draw(block, listed.family, label, parameters, goal, size, seed)


def _drawn_cases(block: Block, rules: _Rules, folder: Path, first_seed: int) -> Iterator[Case]:
    families = {listed.family: find_family(listed.family, folder) for listed in block.families}

    def make(family: Family, draw: Draw) -> Instance:
        fleet = family.draw(draw.size, draw.seed)
        return rules.added_to(Instance(fleet, draw.problem, draw.goal.goal_for(fleet)))

    for draw in draws_of(block, first_seed):
        family = families[draw.family].with_parameters(draw.parameters)
        yield Case(
            name=draw.name,
            problem=draw.problem,
            family=draw.label,
            family_parameters=shortened(draw.parameters),
            built_in_family=draw.family if draw.family in FAMILIES else None,
            size=draw.size,
            goal=str(draw.goal),
            variant=", ".join(block.rules()),
            seed=draw.seed,
            drawn=True,
            make=partial(make, family, draw),
            users_code=family.users_own or block.constraints is not None,
        )


def _read_cases(block: Block, rules: _Rules, folder: Path) -> Iterator[Case]:
    """A name holds only what the suite says, so a file that is edited keeps its name."""
    goals: Sequence[GoalSetting | None] = block.goals()
    for pattern in block.files:
        for path in _matches(pattern, folder):
            file = read_devices(folder / path)
            for goal in goals or [None]:
                stored = _instance_in(file, block.problem, goal)
                setting = ", ".join(([] if goal is None else [str(goal)]) + block.rules())
                yield Case(
                    name="/".join(filter(None, [block.problem, _shown(path, pattern), setting])),
                    problem=stored.problem,
                    family=_shown(pattern, pattern),
                    size=len(stored.fleet),
                    goal=OWN_GOAL if goal is None else str(goal),
                    variant=_variant_of(stored, block),
                    seed=0,
                    drawn=False,
                    make=partial(rules.added_to, stored),
                    users_code=block.constraints is not None,
                )


def _shown(path: str, pattern: str) -> str:
    """An absolute path keeps only the last folder before the file's name or the first wildcard."""
    if not is_absolute(pattern):
        return path
    fixed = next(above for above in Path(pattern).parents if glob.escape(str(above)) == str(above))
    return Path(path).relative_to(fixed.parent).as_posix()


def _matches(pattern: str, folder: Path) -> list[str]:
    """A file's own name, or those that a pattern such as `hard/*.json` matches."""
    if (folder / pattern).is_file() or glob.escape(pattern) == pattern:
        return [pattern]
    found = glob.glob(pattern, root_dir=folder, recursive=True)  # noqa: PTH207 (it may be absolute)
    if not found:
        raise InputError(f"no file matches {folder / pattern}")
    return sorted(Path(path).as_posix() for path in found)


def _instance_in(file: DeviceFile, problem: str | None, goal: GoalSetting | None) -> Instance:
    """The block's problem and goal replace the file's."""
    fleet, stored = file.fleet(), file.instance
    try:
        if stored is not None:
            own_goal = stored.goal if goal is None else goal.goal_for(fleet)
            return replace(stored, problem=problem or stored.problem, goal=own_goal)
        if goal is not None:
            return Instance(fleet, problem or "iid", goal.goal_for(fleet))
    except InputError as error:
        raise InputError(f"{file.path}: {error}") from None
    raise InputError(
        f"{file.path} has devices but no goal. "
        "Give its block loads, loss_weights, deadlines or total_batches"
    )


def _variant_of(stored: Instance, block: Block) -> str:
    words = block.rules()
    if stored.constraints:
        words.insert(0, OWN_CONSTRAINTS)
    if stored.integer and not block.integer:
        words.append("integer")
    return ", ".join(words)
