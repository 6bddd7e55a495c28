"""The claims, by name. No verdict is stored here or anywhere else: each is computed."""

from functools import partial
from typing import Any

from wflopt.claims.paper import guarantee_claims as guarantees
from wflopt.claims.paper import iid_claims as iid
from wflopt.claims.paper import noniid_claims as noniid
from wflopt.claims.paper.claim import Claim, Test


def _claim(
    problem: str, name: str, statement: str, test: Test | dict[str, Test], **more: Any
) -> Claim:
    return Claim(name, statement, problem, test if isinstance(test, dict) else {"": test}, **more)


_iid, _noniid = partial(_claim, "iid"), partial(_claim, "noniid")
_CONVEX: dict[str, Any] = {"trials": 200}
_ORDERS: dict[str, Any] = {"trials": 600, "most_devices": 300}
_EQUAL_UPLOADS: dict[str, Any] = {
    "equal": ("upload_time",),
    "condition": "equal upload times",
    **_ORDERS,
}
_EPSILONS = (0.5, 0.01)
"""The default, and one so large that even a few devices' envelope is trimmed."""
_SOMEONE = "the algorithm to select someone"
_each = guarantees.for_each_reading

_CLAIMS = [
    _iid(
        "theorem1",
        "non-decreasing C/M is the best order for a total batch",
        iid.theorem1,
        most_devices=6,
    ),
    _iid(
        "introduction-order",
        "non-increasing C/M is the best order",
        iid.introduction_order,
        most_devices=6,
    ),
    _iid(
        "theorem2", "the split of a total batch gives the shortest round", iid.theorem2, **_CONVEX
    ),
    _iid("theorem3", "the best total batch is max(R, sqrt(A c / B))", iid.theorem3, **_CONVEX),
    _iid("remark3", "small rates give D = R", iid.remark3, condition="rates at which D = R"),
    _iid("equation4", "(4) is the value of every set", iid.equation4),
    _iid(
        "proposition1",
        "greedy is optimal for equal C or equal M",
        iid.proposition1,
        equal=("rate", "upload_time"),
        condition="equal rates or equal upload times",
    ),
    _iid(
        "lemma1-submodular",
        "h is submodular on non-empty sets",
        iid.lemma1_submodular,
        most_devices=8,
    ),
    _iid("lemma1-nonnegative", "h is non-negative", iid.lemma1_nonnegative, most_devices=10),
    _iid(
        "theorem4",
        "h(X) >= h(S*)/3, as Remark 5 means it",
        _each(guarantees.ratio),
        trials=4000,
        condition=f"{_SOMEONE}, and an optimum that leaves a device out",
    ),
    _iid(
        "theorem4-printed",
        "f(X) >= f(S*)/3, as printed",
        _each(guarantees.printed),
        most_devices=10,  # It needs f(S*) itself, and not only a set that `exact` proposes.
        condition=_SOMEONE,
    ),
    _iid(
        "theorem4-cost",
        "f(X) <= 3 f(S*), which a reader may assume",
        _each(guarantees.cost),
        condition=_SOMEONE,
    ),
    _iid(
        "theorem4-repaired",
        "3 f(X) <= f(best set with k) + f({k}) + f(N), k scanned first",
        {name: test for name, test in _each(guarantees.repaired).items() if "zero" not in name},
        most_devices=10,
    ),
    _iid(
        "selection-grows", "the number selected grows with D", iid.selection_grows, most_devices=8
    ),
    _noniid(
        "proposition2", "uploads need no gaps and no pre-emption", noniid.proposition2, **_CONVEX
    ),
    _noniid(
        "theorem5",
        "at the best D_1, the others compute until their uploads",
        noniid.theorem5,
        **_CONVEX,
    ),
    _noniid(
        "theorem6",
        "the best D_1 solves the equation summed from 2",
        partial(noniid.theorem6, as_printed=True),
        **_CONVEX,
    ),
    _noniid(
        "theorem6-corrected",
        "the best D_1 solves it summed from 1",
        partial(noniid.theorem6, as_printed=False),
        **_CONVEX,
    ),
    _noniid(
        "proposition3",
        "for equal M, algorithm2 is optimal",
        partial(noniid.algorithm2_is_optimal, corrected=False),
        **_EQUAL_UPLOADS,
    ),
    _noniid(
        "proposition3-intended",
        "for equal M, algorithm2-corrected and the base order are optimal",
        noniid.proposition3_intended,
        **_EQUAL_UPLOADS,
    ),
    _noniid(
        "proposition4",
        "for equal C, algorithm2-corrected is optimal",
        partial(noniid.algorithm2_is_optimal, corrected=True),
        equal=("rate",),
        condition="equal rates",
        **_ORDERS,
    ),
    _noniid(
        "rounding", "batches can be rounded to the nearest integer", noniid.rounding, **_ORDERS
    ),
    _iid(
        "approximate-guarantee",
        "ours, not the paper's: approximate costs at most 1 + epsilon times the optimum",
        {f"epsilon-{one:g}": partial(guarantees.approximate, epsilon=one) for one in _EPSILONS},
        trials=200,
        condition="a run that ends within its limits",
    ),
]
CLAIMS = {claim.name: claim for claim in _CLAIMS}
"""The paper's claims, our repairs of them and our own guarantee, by the names that `verify` takes.

Each has its `statement` in words, and the `problem` that it is about.

Examples
--------
>>> import wflopt
>>> wflopt.CLAIMS["theorem1"].problem
'iid'
"""
