"""The instances of a suite, each with a name that tells it from all others."""

import glob
import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import BaseModel, Field

from wflopt.benchmarks.families.family import Family, find_family
from wflopt.benchmarks.families.instances import DEFAULT_LOAD
from wflopt.benchmarks.provenance.digests import fleets_digest, instance_digest
from wflopt.benchmarks.provenance.paths import is_absolute, shortened
from wflopt.benchmarks.provenance.user_functions import UserFunction, anchored, importing_afresh
from wflopt.benchmarks.suites import libraries
from wflopt.benchmarks.suites.entries import as_strict_json
from wflopt.benchmarks.suites.suite import Block, GoalSetting, RunSetting, Setting, Suite, matches
from wflopt.core import Fleet, InputError, Instance
from wflopt.core.errors import naming
from wflopt.core.progress import stage
from wflopt.files.device_files import DeviceFile, read_devices
from wflopt.planning.runs import require_a_fleet_for_each_round
from wflopt.planning.solvable import Solvable, parts_of, rounds_of

OWN_GOAL = "the file's goal"
OWN_PARTS = {"the file's constraints": "constraints", "the file's costs": "costs"}
"""What tables call a file's own, and their field of `Instance`."""
BYTES_KEPT = 100_000_000
"""Instances beyond these are made again when they are needed, so memory does not grow."""
_Functions = dict[str, UserFunction]


class Description(BaseModel):
    """What tables say of an instance. A sweep stores it with the instance, and with each run."""

    problem: str
    family: str
    size: int
    setting: str
    """The goal and the variant, in the suite's words."""
    goal_setting: str = ""
    """The goal alone, such as `load=100`."""
    goal_kind: str = ""
    goal_value: float | None = None
    """The two parts of that, unless the goal is a file's own."""
    variant: str = ""
    """The constraints, costs and whole batches. Empty for the paper's own problem."""
    variant_parts: list[str] = Field(default_factory=list)
    drawn: bool = False
    """The suite has drawn it from its family, with its seed. A file's or a library's is not."""
    seed: int
    family_parameters: dict[str, Any] = Field(default_factory=dict)
    fleet_digest: str
    """Empty until the instance is made."""

    @property
    def is_of_a_whole_run(self) -> bool:
        return self.goal_kind == RunSetting.kind


def _described(goal: Setting | None, rules: list[str], **facts: Any) -> Description:
    words = str(goal or OWN_GOAL)
    if goal is not None:
        facts |= {"goal_kind": goal.kind, "goal_value": float(goal.digits)}
    facts |= {"variant": ", ".join(rules), "variant_parts": rules, "fleet_digest": ""}
    return Description(setting=", ".join([words, *rules]), goal_setting=words, **facts)


class Draw(NamedTuple):
    """All that a suite says of an instance from a family. Listing these runs no user's code."""

    block: Block
    family: str
    parameters: dict[str, Any]
    goal: Setting
    about: Description

    @property
    def name(self) -> str:
        about = self.about
        return f"{about.problem}/{about.family}/n={about.size}/{about.setting}/seed={about.seed}"


@dataclass(frozen=True, eq=False)
class Case:
    """One instance of a suite, which is a round or a whole run, and how to make it."""

    name: str
    about: Description
    make: Callable[[], Solvable]
    users_code: bool
    """Whether making it calls a user's function."""
    draw: Draw | None = None
    best_known: libraries.BestKnown | None = None
    digest: str = ""
    """What stored runs must match to be of this instance."""
    kept: Solvable | None = None

    def settled(self, room: int) -> "Case":
        """With its digests, and with the instance itself if that fits in so many bytes."""
        with naming(self.name):
            instance = self.make()
            if self.best_known is not None:
                self.best_known.result(*rounds_of(instance))  # Which refuses one that does not fit.
        about = self.about.model_copy(update={"fleet_digest": fleets_digest(instance)})
        case = replace(self, about=about, digest=instance_digest(instance))
        if self.users_code:
            case.instance()  # Which refuses one that cannot be repeated.
        return replace(case, kept=instance) if _bytes_of(instance) <= room else case

    def instance(self) -> Solvable:
        """Raises InputError unless it comes out the same each time."""
        if self.kept is not None:
            return self.kept
        with naming(self.name):
            instance = self.make()
        if instance_digest(instance) != self.digest:
            raise InputError(
                f"{self.name} came out differently when it was made again, so no result on it "
                "could be repeated. A family must take all its random numbers from its argument "
                "rng, and constraints and costs must depend on the fleet alone"
            )
        return instance


def _bytes_of(instance: Solvable) -> int:
    """Roughly: its objects, 8 for a number in an array, and 32 for one in a rule or a cost."""
    total = 3000 * len(rounds_of(instance))
    for fleet, parts in parts_of(instance).items():
        columns = len(fleet.columns()) + len(fleet.extra)
        rows = len(parts.constraints) + len(parts.run_constraints)
        total += len(fleet) * (8 * columns + 32 * (2 * rows + 3 * len(parts.costs)))
    return total


def count_cases(suite: Suite, folder: Path) -> int:
    """At most how many there are, without expanding any grid."""
    count = 0
    for block in suite.instances:
        if block.library is not None:
            fleets = len(libraries.read_members(folder / block.library))
        elif block.files:
            fleets = sum(len(matches(pattern, folder)) for pattern in block.files)
        else:
            families = sum(listed.combinations for listed in block.families)
            fleets = families * len(block.sizes) * block.count
        count += fleets * max(len(block.goals()), 1)
    return count


def cases_of(suite: Suite, folder: Path) -> list[Case]:
    """Each is made once here, so that a mistake shows now and not midway through the sweep."""
    cases: dict[str, Case] = {}
    room = BYTES_KEPT
    with importing_afresh(suite.functions(folder)), stage(lambda: f"{len(cases):,} instances made"):
        for block in suite.instances:
            for planned in _cases_in(block, folder, suite.seed):
                case = planned.settled(room)
                room -= 0 if case.kept is None else _bytes_of(case.kept)
                if cases.setdefault(case.name, case).digest != case.digest:
                    raise InputError(
                        f"two different instances are called {case.name}. "
                        "Give each family a label of its own"
                    )
    return list(cases.values())


def _cases_in(block: Block, folder: Path, first_seed: int) -> Iterator[Case]:
    if block.library is not None:
        return library_cases(folder / block.library)
    functions = {
        key: UserFunction(anchored(name, folder), name) for key, name in block.functions().items()
    }
    if block.files:
        return _read_cases(block, functions, folder)
    return _drawn_cases(block, functions, folder, first_seed)


def library_cases(library: Path) -> Iterator[Case]:
    members, results = libraries.read_members(library), libraries.read_results(library)
    for member in members:
        if member.name not in results:
            raise InputError(
                f"{library} has no result for {member.name}. {libraries.HOW_TO_PROVE} makes it"
            )
        yield replace(member_case(member, library.parent), best_known=results[member.name])


def member_case(member: libraries.Member, folder: Path) -> Case:
    """Without its result."""
    case, *others = _cases_in(member.block(), folder, member.seed)
    if others:
        raise InputError(f"{member.name} is one instance, but several files match {member.file}")
    about = case.about.model_copy(update={"family": member.group, "drawn": False})
    return replace(case, name=member.name, about=about)


def draws_of(block: Block, first_seed: int) -> Iterator[Draw]:
    goals = block.goals() or [GoalSetting("load", DEFAULT_LOAD)]
    seeds, rules = range(first_seed, first_seed + block.count), block.rules()
    for listed in block.families:
        for label, parameters in listed.points(listed.family):
            facts = {"problem": block.problem or "iid", "family": label, "drawn": True}
            facts["family_parameters"] = as_strict_json(shortened(parameters))
            for goal, size, seed in itertools.product(goals, block.sizes, seeds):
                about = _described(goal, rules, size=size, seed=seed, **facts)
                yield Draw(block, listed.family, parameters, goal, about)


def _drawn_cases(
    block: Block, functions: _Functions, folder: Path, first_seed: int
) -> Iterator[Case]:
    families = {listed.family: find_family(listed.family, folder) for listed in block.families}

    def make(family: Family, draw: Draw) -> Solvable:
        fleets = family.draw_rounds(draw.about.size, draw.about.seed, block.rounds)
        return block.instance_on(fleets, draw.goal, functions)

    for draw in draws_of(block, first_seed):
        family = families[draw.family].with_parameters(draw.parameters)
        users_code = family.users_own or bool(functions)
        yield Case(draw.name, draw.about, partial(make, family, draw), users_code, draw)


def _read_cases(block: Block, functions: _Functions, folder: Path) -> Iterator[Case]:
    """A name holds only what the suite says, so a file that is edited keeps its name."""
    goals: list[Setting | None] = [*block.goals()]
    for pattern in block.files:
        for path in matches(pattern, folder):
            file = read_devices(folder / path)
            fleets, stored = _fleets_in(file, block), file.instance
            for goal in goals or [None]:
                setting = ", ".join(([] if goal is None else [str(goal)]) + block.rules())
                name = "/".join(filter(None, [block.problem, _shown(path, pattern), setting]))
                about = _described(
                    goal,
                    _rules_with_those_of(stored, block),
                    problem=block.problem or (stored.problem if stored else "iid"),
                    family=_shown(pattern, pattern),
                    size=max(map(len, fleets)),
                    seed=0,
                )
                make = partial(block.instance_on, fleets, goal, functions, stored)
                yield Case(name, about, make, bool(functions))


def _shown(path: str, pattern: str) -> str:
    """An absolute path keeps only the last folder before the file's name or the first wildcard."""
    if not is_absolute(pattern):
        return path
    fixed = next(above for above in Path(pattern).parents if glob.escape(str(above)) == str(above))
    return Path(path).relative_to(fixed.parent).as_posix()


def _fleets_in(file: DeviceFile, block: Block) -> list[Fleet]:
    """One for each round."""
    if block.constants is not None:
        with naming(file.path):
            require_a_fleet_for_each_round(file.devices, block.rounds)
        return [file.fleet(number) for number in range(1, block.rounds + 1)]
    fleet = file.fleet(advice="Keep one round's rows, or give its block constants")
    if file.instance is None and not block.goals():
        raise InputError(
            f"{file.path} has devices but no goal. "
            "Give its block loads, loss_weights, deadlines or total_batches, or constants"
        )
    return [fleet]


def _rules_with_those_of(stored: Instance | None, block: Block) -> list[str]:
    if stored is None:
        return block.rules()
    rules = [words for words, key in OWN_PARTS.items() if getattr(stored, key)] + block.rules()
    return [*rules, "integer"] if stored.integer and not block.integer else rules
