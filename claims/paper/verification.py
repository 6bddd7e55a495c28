"""Testing claims: by search, or on a user's own fleet."""

import zlib
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from wflopt.benchmarks.families import Family
from wflopt.claims.oracle import Oracle
from wflopt.claims.paper import cuts
from wflopt.claims.paper.catalogue import CLAIMS
from wflopt.claims.paper.claim import Claim, Test, judged
from wflopt.claims.paper.counterexamples import Find, Refutation, counterexample
from wflopt.claims.paper.entrants import Entrant, entrants, running
from wflopt.claims.paper.own_method import MethodTest, MethodVerdict, claim_about
from wflopt.claims.paper.parts import distinct_parts
from wflopt.claims.paper.verdicts import ReadingResult, Verdict
from wflopt.claims.search.trial import describe
from wflopt.core import InputError, Instance, Weights
from wflopt.core.display import counted
from wflopt.core.errors import unknown_name
from wflopt.core.goals import require_positive
from wflopt.solvers.methods.registry import MethodLike
from wflopt.solvers.run.runner import RUN_LIMIT

_SAMPLES = 50
"""So many parts of a fleet are tested if it is too large for a claim's test, unless told."""


def verify(
    claim: str,
    *,
    instance: Instance | None = None,
    seed: int = 0,
    trials: int | None = None,
    method: MethodLike | None = None,
    parameters: Mapping[str, Any] | None = None,
    run_limit: float = RUN_LIMIT,
) -> Verdict:
    """Search for a counterexample to one of the paper's claims, or test it on your own instance.

    Parameters
    ----------
    claim : str
        A name in `CLAIMS`.
    instance : Instance, optional
        Its goal must be `Weights`, without caps, whole batches or constraints.
    seed : int
        For the search.
    trials : int, optional
        How many instances to try for each reading of the claim. With `instance`, they are its
        fleet and different parts of it; by default the fleet alone, or 50 parts of one that is too
        large for the claim's test.
    method : str or callable, optional
        For `theorem4`: hold this method to the 1/3, in place of Algorithm 1. It is as in `solve`.
        The verdict then has a `ratio`.
    parameters : mapping, optional
        That method's own parameters, by name.
    run_limit : float
        Seconds for that method on one instance. One that is a second late counts as hung.

    Returns
    -------
    Verdict
        Its `verdict` is `refuted`, `holds` or `not-applicable`. `holds` is no proof: it says that
        no counterexample was found. It prints as text.

    Raises
    ------
    InputError
        If the claim is unknown, the instance is not of the paper's kind, or the method cannot
        be used.

    Examples
    --------
    >>> import wflopt
    >>> wflopt.verify("theorem1", instance=wflopt.generate(size=4)).verdict
    'holds'
    """
    if claim not in CLAIMS:
        raise unknown_name("claim", claim, CLAIMS)
    if method is None:
        if parameters:
            raise InputError("parameters are for a method, but none is named")
        return _test(CLAIMS[claim], instance, seed, trials)
    if claim != "theorem4":
        raise InputError(f"only theorem4 can be tried on another method, and not {claim}")
    (entrant,) = entrants([method], parameters or {})
    return verify_method(entrant, instance, seed, trials, run_limit)


def verify_method(
    entrant: Entrant,
    instance: Instance | None,
    seed: int,
    trials: int | None,
    run_limit: float,
    family: Family | None = None,
) -> MethodVerdict:
    """With a family, the search takes that family's devices."""
    with running(entrant, run_limit) as runner:
        test = MethodTest(runner, seed, searching=instance is None)
        claim = claim_about(entrant, test, CLAIMS["theorem4"])
        found = _test(claim, instance, seed, trials, family)
    if family is not None:
        found.notes.append(f"The search took its devices from {family.name}, for their columns.")
    return MethodVerdict(
        found.claim,
        found.readings,
        notes=found.notes + test.notes(),
        entrant=entrant,
        seed=seed,
        run_limit=run_limit,
        random=test.random,
    )


def _test(
    claim: Claim,
    instance: Instance | None,
    seed: int,
    trials: int | None,
    family: Family | None = None,
) -> Verdict:
    if trials is not None:
        require_positive("trials", trials)
    rng = np.random.default_rng([seed, zlib.crc32(claim.name.encode())])
    if instance is not None:
        return _on_own_fleet(claim, instance, rng, trials)
    verdict = Verdict(claim, {})
    for name, test in claim.readings.items():
        attempt = Refutation(claim, test, rng, family)
        found = attempt.run(trials or claim.trials)
        reading = ReadingResult(attempt.applicable)
        if found is not None:
            reading.worst, reading.counterexample = found
        verdict.readings[name] = reading
    if claim.name == "theorem4-repaired":
        verdict.control = cuts.control(rng, trials or claim.trials)
    return verdict


def _on_own_fleet(
    claim: Claim, instance: Instance, rng: np.random.Generator, trials: int | None
) -> Verdict:
    if not isinstance(instance.goal, Weights):
        raise InputError("the claims are about the weighted objective: give weights as the goal")
    if instance.fleet.has_caps or instance.integer:
        raise InputError("the paper has neither max_batch nor whole batches: leave them out")
    if instance.constraints:
        raise InputError("the paper has no constraints: leave them out")
    instance, fleet = replace(instance, problem=claim.problem), instance.fleet
    if claim.equal and all(np.ptp(fleet.columns()[column]) for column in claim.equal):
        return Verdict(claim, {name: ReadingResult(0) for name in claim.readings})
    fits = len(fleet) <= claim.most_devices
    wanted = trials or (1 if fits else _SAMPLES)
    parts = distinct_parts(len(fleet), claim.most_devices, wanted, rng)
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
    findings = [judged(test, one) if one is whole else test(Oracle(one)) for one in instances]
    finds = [Find(one, found) for one, found in zip(instances, findings, strict=True) if found]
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
