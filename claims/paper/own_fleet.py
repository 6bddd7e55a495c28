"""Testing a claim on a user's fleet, and on parts of it, so that one fleet gives many trials."""

import math
from dataclasses import replace
from itertools import accumulate, combinations

import numpy as np
from numpy.random import Generator

from wflopt.claims.oracle import Oracle
from wflopt.claims.paper.claim import Claim, Find, Test, counterexample, judged
from wflopt.claims.paper.verdicts import ReadingResult, Verdict
from wflopt.claims.search.trial import describe
from wflopt.core import InputError, Instance, Weights
from wflopt.core.display import counted
from wflopt.core.progress import each

_SAMPLES = 50
"""So many parts of a fleet are tested if it is too large for a claim's test, unless told."""
Part = tuple[int, ...]
"""Rows of the fleet, in its order."""


def verify_on_own_fleet(
    claim: Claim, instance: Instance, rng: Generator, trials: int | None
) -> Verdict:
    if not isinstance(instance.goal, Weights):
        raise InputError("the claims are about the weighted objective: give weights as the goal")
    if instance.fleet.has_caps or instance.integer:
        raise InputError("the paper has neither max_batch nor whole batches: leave them out")
    if instance.constraints or instance.costs:
        raise InputError("the paper has no constraints or costs: leave them out")
    instance, fleet = replace(instance, problem=claim.problem), instance.fleet
    if claim.equal and all(np.ptp(fleet.columns()[column]) for column in claim.equal):
        return Verdict(claim, {name: ReadingResult(0) for name in claim.readings})
    fits = len(fleet) <= claim.most_devices
    wanted = trials or (1 if fits else _SAMPLES)
    parts = _distinct_parts(len(fleet), claim.most_devices, wanted, rng)
    instances = [
        instance if len(rows) == len(fleet) else replace(instance, fleet=fleet.take(rows))
        for rows in parts
    ]
    readings = {name: _test_all(test, instances, fits) for name, test in claim.readings.items()}

    notes = []
    if not fits:
        notes.append(
            f"The fleet is too large for this test, so it ran on {counted(len(parts), 'sample')} "
            f"of at most {claim.most_devices:,} devices."
        )
    elif len(parts) > 1:
        notes.append(f"It ran on the fleet and on {counted(len(parts) - 1, 'part')} of it.")
    if len(parts) < wanted:
        notes.append(f"The fleet has too few different parts for {wanted:,} trials.")
    if any(0 < reading.trials < len(parts) for reading in readings.values()):
        notes.append(f"A trial counts only if it has what the claim needs: {claim.condition}.")
    return Verdict(claim, readings, notes=notes)


def _test_all(test: Test, instances: list[Instance], first_is_whole: bool) -> ReadingResult:
    """A failure on the whole fleet is the one to show, even if a part fails by more."""
    whole = instances[0] if first_is_whole else None
    # Floats only say which of the many parts are worth judging.
    finds = [
        Find(one, found)
        for one in each(instances, "trials")
        if (found := judged(test, one) if one is whole else test(Oracle(one)))
    ]
    if not finds:
        return ReadingResult(0)
    if finds[0].finding.refutes:
        return ReadingResult(len(finds), finds[0])
    finds.sort(key=lambda find: find.finding.excess, reverse=True)
    for find in finds:
        if find.finding.fails and (confirmed := counterexample(test, find.instance)):
            return ReadingResult(len(finds), confirmed)
    closest = next((find for find in finds if not find.finding.fails), None)
    if closest and closest.instance is not whole:
        text = f"closest on {describe(closest.instance)}: {closest.finding.text}"
        closest = Find(closest.instance, replace(closest.finding, text=text))
    return ReadingResult(len(finds), worst=closest)


def _distinct_parts(devices: int, most_devices: int, wanted: int, rng: Generator) -> list[Part]:
    """So many, or all that there are. The whole fleet is first, unless it is too large; then the
    parts are as large as they may be, while there are enough of those."""
    if devices > most_devices:
        whole, sizes = [], range(most_devices, most_devices + 1)
        if math.comb(devices, most_devices) < wanted:
            sizes = range(2, most_devices + 1)
    else:
        whole, sizes = [tuple(range(devices))], range(2, devices)
    return whole + _drawn(devices, sizes, wanted - len(whole), rng)


def _drawn(devices: int, sizes: range, wanted: int, rng: Generator) -> list[Part]:
    # Drawing until none repeats is slow only where most parts are wanted.
    counts = accumulate(math.comb(devices, size) for size in sizes)
    if all(count <= 2 * wanted for count in counts):
        every = [part for size in sizes for part in combinations(range(devices), size)]
        return [every[place] for place in rng.permutation(len(every))[:wanted]]
    parts: dict[Part, None] = {}
    while len(parts) < wanted:
        rows = rng.choice(devices, rng.choice(sizes), replace=False)
        parts[tuple(sorted(rows.tolist()))] = None
    return list(parts)
