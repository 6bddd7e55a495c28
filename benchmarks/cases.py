"""The instances of a suite, each with a name that tells it from all others."""

import glob
import itertools
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from wflopt.benchmarks.digests import instance_digest
from wflopt.benchmarks.families import DEFAULT_LOAD, Family, find_family
from wflopt.benchmarks.suite import Block, GoalSetting, Suite
from wflopt.benchmarks.user_functions import (
    UserFunction,
    anchored,
    forget_users_modules,
    names_a_function,
)
from wflopt.core import InputError, Instance
from wflopt.files.device_files import DeviceFile, read_devices
from wflopt.solvers.plugins.constraints import constraints_for

_OWN_GOAL, _OWN_CONSTRAINTS = "the file's goal", "the file's constraints"
_BYTES_KEPT = 100_000_000
"""Instances beyond these are made again when they are needed, so memory does not grow."""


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
    make: Callable[[], Instance]
    users_code: bool
    """Whether making it calls a user's function."""
    family_parameters: Mapping[str, Any] = field(default_factory=dict)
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
            return self.make()
        except InputError as error:
            raise InputError(f"{self.name}: {error}") from error


def _bytes_of(instance: Instance) -> int:
    """Roughly: its objects, 8 for a number in an array, and 32 for one in a constraint."""
    columns = len(instance.fleet.columns()) + len(instance.fleet.extra)
    coefficients = 2 * len(instance.constraints)
    return 3000 + len(instance.fleet) * (8 * columns + 32 * coefficients)


def count_cases(suite: Suite, folder: Path) -> int:
    """At most how many there are, without expanding any grid."""
    count = 0
    for block in suite.instances:
        if block.files:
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
        rules = _Rules(block, folder)
        if block.files:
            found = _read_cases(block, rules, folder)
        else:
            found = _drawn_cases(block, rules, folder, suite.seed)
        for planned in found:
            case = planned.settled(room)
            if case.kept is not None:
                room -= _bytes_of(case.kept)
            if cases.setdefault(case.name, case).digest != case.digest:
                raise InputError(
                    f"two different instances are called {case.name}. "
                    "Give each family a label of its own"
                )
    return list(cases.values())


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


def _drawn_cases(block: Block, rules: _Rules, folder: Path, first_seed: int) -> Iterator[Case]:
    problem = block.problem or "iid"
    goals = block.goals() or [GoalSetting("load", DEFAULT_LOAD)]
    seeds = range(first_seed, first_seed + block.count)

    def make(family: Family, goal: GoalSetting, size: int, seed: int) -> Instance:
        fleet = family.draw(size, seed)
        return rules.added_to(Instance(fleet, problem, goal.goal_for(fleet)))

    for label, family in _families(block, folder):
        for goal, size, seed in itertools.product(goals, block.sizes, seeds):
            setting = ", ".join([str(goal), *block.rules()])
            yield Case(
                name=f"{problem}/{label}/n={size}/{setting}/seed={seed}",
                problem=problem,
                family=label,
                family_parameters=family.parameters,
                size=size,
                goal=str(goal),
                variant=", ".join(block.rules()),
                seed=seed,
                make=partial(make, family, goal, size, seed),
                users_code=family.users_own or block.constraints is not None,
            )


def _families(block: Block, folder: Path) -> Iterator[tuple[str, Family]]:
    for listed in block.families:
        family = find_family(listed.family, folder)
        for label, parameters in listed.points():
            yield label, family.with_parameters(parameters)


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
                    name="/".join(filter(None, [block.problem, path, setting])),
                    problem=stored.problem,
                    family=pattern,
                    size=len(stored.fleet),
                    goal=_OWN_GOAL if goal is None else str(goal),
                    variant=_variant_of(stored, block),
                    seed=0,
                    make=partial(rules.added_to, stored),
                    users_code=block.constraints is not None,
                )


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
        words.insert(0, _OWN_CONSTRAINTS)
    if stored.integer and not block.integer:
        words.append("integer")
    return ", ".join(words)
