"""Each stored instance against the suite and its family, and then the runs on it."""

from collections import Counter
from collections.abc import Iterator
from itertools import starmap

import numpy as np

from wflopt.benchmarks.archive.instances import DrawnDifferentlyError, Recipe, StoredInstance
from wflopt.benchmarks.archive.store import Record
from wflopt.benchmarks.archive.stored_sweep import StoredSweep
from wflopt.benchmarks.audit.findings import Audit, Doubts, Finding
from wflopt.benchmarks.audit.runs import check_runs, differences
from wflopt.benchmarks.catalogue import RULES
from wflopt.benchmarks.provenance import machine
from wflopt.benchmarks.suites.cases import Draw
from wflopt.benchmarks.suites.suite import Block
from wflopt.core import Fleet, InputError, WholeRun
from wflopt.core.display import counted
from wflopt.core.progress import each
from wflopt.core.tolerances import MACHINE_ROUNDING
from wflopt.planning.solvable import Solvable, fleets_of, parts_of, rounds_of


def check_instances(sweep: StoredSweep, draws: dict[str, Draw], audit: Audit) -> list[str]:
    """Returns the names of those that could be made."""
    at_hand, doubts = [], Doubts()
    for name, runs in each(sweep.runs_on.items(), "instances checked"):
        instance = _instance(sweep, name, audit, doubts)
        audit.findings += check_runs(sweep, runs, instance)
        if instance is not None:
            at_hand.append(name)
        if instance is not None and sweep.has_archive:
            faults = _faults(sweep, name, instance, draws.get(name), doubts)
            audit.findings += [Finding(fault, instance=name) for fault in faults]

    answered = [run for name in at_hand for run in sweep.runs_on[name] if run.schedule is not None]
    kinds = Counter("plan" if run.is_of_a_whole_run else "schedule" for run in answered)
    for kind, count in kinds.items():
        audit.checked.append(f"{counted(count, kind)}, and their costs, by the checker")
    audit.checked.append(
        f"the statuses and bounds of {counted(len(sweep.runs), 'run')} "
        f"on {counted(len(sweep.runs_on), 'instance')}"
    )
    if count := sum(run.schedule is None and run.objective is not None for run in sweep.runs):
        audit.not_checked.append(
            f"the objectives of {counted(count, 'run')}, since format 1 stores no schedules"
        )
    audit.not_checked += doubts.notes()
    return at_hand


def _instance(sweep: StoredSweep, name: str, audit: Audit, doubts: Doubts) -> Solvable | None:
    runs = sweep.runs_on[name]
    try:
        return sweep.instance(name)
    except InputError as error:
        drawn_differently = isinstance(error, DrawnDifferentlyError)
        if drawn_differently and not _made_as_here(runs):
            doubts.add(name, f"schedules and optima, as {error}, with another NumPy or processor")
        elif drawn_differently or sweep.has_archive:
            audit.findings += [
                Finding.of_run(run, f"its instance is lost: {error}") for run in runs
            ]
        else:
            doubts.add(name, f"the optimum, as {error}")
        return None


def _faults(
    sweep: StoredSweep, name: str, instance: Solvable, draw: Draw | None, doubts: Doubts
) -> Iterator[str]:
    stored = sweep.instances[name]
    try:
        if draw is not None:
            yield from _unlike_the_suite(stored, instance, draw)
        is_drawn = _follows_its_recipe(stored, fleets_of(instance))
    except InputError as error:
        yield str(error)
        return
    if not is_drawn and _made_as_here(sweep.runs_on[name]):
        yield "its fleet is not the one that its family draws with its seed"
    elif not is_drawn:
        doubts.add(name, "that a family drew the fleet, as this NumPy draws another")
    if stored.recipe is None or (draw is not None and _users_keys(draw.block)):
        doubts.add(name, "that a user's code or file gave the stored instance")


def _unlike_the_suite(stored: StoredInstance, instance: Solvable, draw: Draw) -> Iterator[str]:
    asked = draw.about.model_dump(exclude={"family_parameters", "fleet_digest"})
    yield from differences(stored, asked, "the suite says")
    yield from dict.fromkeys(_unlike_its_block(instance, draw))
    if stored.recipe != Recipe.of(draw):
        yield f"it is not stored as a draw from the family {draw.family}"


def _unlike_its_block(instance: Solvable, draw: Draw) -> Iterator[str]:
    """Built-in rules are made again. Of what a user's function gives, nothing is known."""
    block, users = draw.block, _users_keys(draw.block)
    if len(rounds := rounds_of(instance)) != block.rounds:
        yield f"it has {counted(len(rounds), 'round')}, but the suite says {block.rounds:,}"
        return
    ours = {key: name for key, name in block.functions().items() if key not in users}
    asked = block.instance_on(fleets_of(instance), draw.goal, ours)
    if not _same_goal(instance, asked):
        yield f"its goal is not that of {draw.goal}"
    for own, parts in zip(parts_of(instance).values(), parts_of(asked).values(), strict=True):
        for key, found, right in zip(
            ("constraints", "costs", "constraints"), own, parts, strict=True
        ):
            if (found[: len(right)] if key in users else found) != right:
                yield f"its {key} are not those of the suite"
    if rounds[0].integer != block.integer:
        yield "its whole batches are not those of the suite"


def _same_goal(one: Solvable, other: Solvable) -> bool:
    if isinstance(one, WholeRun) and isinstance(other, WholeRun):
        return (one.constants, one.time_budget) == (other.constants, other.time_budget)
    if isinstance(one, WholeRun) or isinstance(other, WholeRun):
        return False
    numbers, right = (list(vars(goal).values()) for goal in (one.goal, other.goal))
    return one.goal.name == other.goal.name and np.allclose(numbers, right, MACHINE_ROUNDING, 0)


def _users_keys(block: Block) -> set[str]:
    """The keys that name a function which an audit must not run."""
    return {key for key, name in block.functions().items() if name.rpartition(":")[0] != RULES}


def _follows_its_recipe(stored: StoredInstance, fleets: list[Fleet]) -> bool:
    if stored.recipe is None or not any(stored.fleet_addresses()):
        return True
    drawn = stored.recipe.draw(len(fleets[0]), stored.seed, len(fleets))
    return all(starmap(_same_fleet, set(zip(drawn, fleets, strict=True))))


def _same_fleet(drawn: Fleet, fleet: Fleet) -> bool:
    """Within rounding, since processors differ in the last digit of a logarithm."""
    if len(drawn) != len(fleet):
        return False
    ours, theirs = ({**one.columns(), **one.extra} for one in (drawn, fleet))
    return ours.keys() == theirs.keys() and all(
        np.allclose(ours[column], theirs[column], MACHINE_ROUNDING, 0) for column in ours
    )


def _made_as_here(runs: list[Record]) -> bool:
    """If so, a built-in family must draw here what it drew then."""
    here = machine.packages()
    return any(
        run.processor == machine.processor()
        and all(run.packages.get(package) == here[package] for package in ("numpy", "wflopt"))
        for run in runs
    )
