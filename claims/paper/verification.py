"""Testing claims: by search, or on a user's own fleet."""

import zlib
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from wflopt.benchmarks.families.family import Family
from wflopt.claims.paper.catalogue import CLAIMS
from wflopt.claims.paper.claim import Claim
from wflopt.claims.paper.counterexamples import search_for_counterexamples
from wflopt.claims.paper.entrants import Entrant, entrants, running
from wflopt.claims.paper.own_fleet import verify_on_own_fleet
from wflopt.claims.paper.own_method import MethodTest, MethodVerdict
from wflopt.claims.paper.verdicts import Verdict
from wflopt.core import InputError, Instance
from wflopt.core.errors import unknown_name
from wflopt.core.goals import require_positive
from wflopt.core.progress import stage
from wflopt.solvers.methods.registry import MethodLike
from wflopt.solvers.run.runner import RUN_LIMIT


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
        Its goal must be `Weights`, without caps, whole batches, constraints or costs.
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
    with stage(entrant.label), running(entrant, run_limit) as runner:
        test = MethodTest(runner, seed, searching=instance is None)
        claim = replace(
            CLAIMS["theorem4"],
            statement=f"h(X) >= h(S*)/3, tried on {entrant.label}",
            readings={"": test},
            condition="an optimum that leaves a device out, and a fleet that the method takes",
        )
        found = _test(claim, instance, seed, trials, family)
    if family is not None:
        found.notes.append(f"The search took its devices from {family.name}, for their columns.")
    found.notes += test.notes()
    return MethodVerdict(
        **vars(found), entrant=entrant, seed=seed, run_limit=run_limit, random=test.random
    )


def _test(
    claim: Claim,
    instance: Instance | None,
    seed: int,
    trials: int | None,
    family: Family | None = None,
) -> Verdict:
    require_positive("seed", seed, or_zero=True)
    if trials is not None:
        require_positive("trials", trials)
    rng = np.random.default_rng([seed, zlib.crc32(claim.name.encode())])
    with stage(claim.name):
        if instance is not None:
            return verify_on_own_fleet(claim, instance, rng, trials)
        return search_for_counterexamples(claim, trials or claim.trials, rng, family)
