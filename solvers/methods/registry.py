"""The built-in methods. A new one is a function and one row here, and every command knows it."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from typing import Any

from wflopt.core import PROBLEMS
from wflopt.core.errors import InputError, unknown_name
from wflopt.formulations.catalogue import BEST, MODEL_METHODS, MOST_FOR_PAIRS, ModelMethod, Tool
from wflopt.solvers.base.method import (
    SOLVER,
    Method,
    require_amount,
    require_count,
    require_flag,
    require_name,
    require_number,
)
from wflopt.solvers.methods import paper
from wflopt.solvers.plugins.loading import matches_of, name_of

COMPARE = "compare"
"""The tag of the methods that `compare` runs unless it is told which."""
QUICK = "quick"
"""Of those that a suite and `compare --all-rounds` run unless told which."""
MODEL = "model"
"""Of the mixed-integer models, which take `--solver` and can be read and edited."""
PAPER = "paper"
"""Of the paper's algorithms, which `train` runs."""
BASELINE = "baseline"
"""Of the field's usual schedulers, which `train` runs too."""

OFFLINE = "offline"
"""Of those that see all the rounds of a run at once, if rules span them."""
ONLINE = "online"
"""Of those that heed such rules round by round. A comparison adds them where there are any."""

_ALGORITHM1 = ("greedy", "algorithm1", "algorithm1-zero", "algorithm1-reversed")
_ALGORITHM2 = ("greedy", "algorithm2", "algorithm2-corrected")


def _model_row(method: ModelMethod) -> Method:
    variant = method.variant
    tool, solver = ("Pyomo", "HiGHS") if method.tool is Tool.PYOMO else ("CVXPY", "SCIP")
    return Method(
        method.name,
        f"{variant.summary}, by {solver}",
        "wflopt.solvers.mip.search:run",
        title=tool + variant.suffix.replace("-", ", ", 1).replace("-", " "),
        parameters={"formulation": method},
        checks={SOLVER: require_name, "warm_start": require_flag},
        tags=(MODEL, COMPARE) if variant == BEST else (MODEL,),
        problems=tuple(variant.most_devices),
        caps=variant.takes_limited_batches,
        max_devices={**variant.most_devices, "caps": MOST_FOR_PAIRS},
        implementation="solver",
        warm_up=True,
    )


_ours = partial(Method, tags=(COMPARE, QUICK, OFFLINE), implementation="compiled", warm_up=True)
_papers = partial(
    Method,
    tags=(COMPARE, QUICK, PAPER),
    goals=("weights", "total-batch"),
    implementation="compiled",
    warm_up=True,
)
_algorithm1 = partial(
    _papers,
    function=paper.algorithm1,
    problems=("iid",),
    outside_claim=paper.outside_theorem4,
    shown_with=_ALGORITHM1,
)
_algorithm2 = partial(
    _papers,
    problems=("noniid", "noniid-select"),
    goals=("weights",),
    # Its time grows as n^2: this many devices take a few seconds.
    max_devices={"noniid": 30_000, "noniid-select": 30_000},
    outside_claim=paper.outside_algorithm2,
    shown_with=_ALGORITHM2,
)
_baseline = partial(
    Method, tags=(BASELINE,), problems=("iid", "noniid-select"), implementation="NumPy"
)
_ranking = partial(
    _baseline,
    checks={"devices": require_count},
    implementation="compiled",
)
_ROWS = [
    _ours(
        "exact",
        "our own exact algorithms",
        "wflopt.solvers.methods.exact:exact",
        title="Exact",
    ),
    _ours(
        "fast",
        "our own heuristics",
        "wflopt.solvers.methods.fast:fast",
        title="Fast",
    ),
    Method(
        "approximate",
        "our own scheme, within 1 + epsilon of the optimum",
        "wflopt.solvers.iid.approximate:approximate",
        checks={"epsilon": require_number},
        title="Approximate",
        problems=("iid",),
        caps=False,
        knows=frozenset(),  # Each would void its guarantee.
        implementation="compiled",
        warm_up=True,
    ),
    *map(_model_row, MODEL_METHODS.values()),
    Method(
        "cvxpy-convex",
        "the order of closed-form, with batches from the convex model, by Clarabel",
        "wflopt.solvers.methods.convex:run",
        title="CVXPY, fixed order",
        goals=("weights", "total-batch"),
        max_devices=dict.fromkeys(PROBLEMS, 10_000),
        implementation="solver",
        warm_up=True,
    ),
    Method(
        "enumerate",
        "every set and every order",
        "wflopt.solvers.methods.enumeration:enumerate_all",
        title="Enumeration",
        tags=(COMPARE,),
        max_devices=dict.fromkeys(PROBLEMS, 9),
        implementation="NumPy",
    ),
    _papers(
        "closed-form",
        "everyone, with the paper's formulas for the order and batches",
        paper.closed_form,
        title="Closed form",
        tags=(COMPARE, QUICK),
        outside_claim=paper.outside_the_paper,
        implementation="NumPy",
        warm_up=False,
    ),
    _papers(
        "greedy",
        "the paper's rule: add devices by falling rate / upload time while that helps",
        paper.greedy,
        title="Greedy",
        problems=("iid",),
        outside_claim=paper.outside_propositions,
    ),
    _algorithm1(
        "algorithm1",
        "the paper's double greedy, which always keeps the first device that it scans",
        parameters={"reading": "infinite"},
        title="Algorithm 1",
    ),
    _algorithm1(
        "algorithm1-zero",
        "the paper's double greedy, read so that it may select nobody",
        parameters={"reading": "zero"},
        title="Algorithm 1, from zero",
    ),
    _algorithm1(
        "algorithm1-reversed",
        "the paper's double greedy, scanning the best devices first",
        parameters={"reading": "reversed"},
        title="Algorithm 1, reversed",
    ),
    _algorithm2(
        "algorithm2",
        "the paper's search for the order, with its printed score",
        paper.algorithm2,
        title="Algorithm 2",
    ),
    _algorithm2(
        "algorithm2-corrected",
        "the paper's search for the order, scoring by the true objective",
        paper.algorithm2_corrected,
        title="Algorithm 2, corrected",
    ),
    _ranking(
        "random",
        "devices drawn at random",
        "wflopt.solvers.baselines.rankings:random",
        title="Random",
        random=True,
    ),
    _ranking(
        "round-robin",
        "the devices in turn",
        "wflopt.solvers.baselines.rankings:round_robin",
        title="Round robin",
    ),
    _ranking(
        "best-channel",
        "the devices with the best channels",
        "wflopt.solvers.baselines.rankings:best_channel",
        title="Best channel",
    ),
    _ranking(
        "proportional-fair",
        "the best channels, each relative to its own average",
        "wflopt.solvers.baselines.rankings:proportional_fair",
        title="Proportional fair",
    ),
    _baseline(
        "fedcs",
        "as many devices as meet a deadline, with one batch size",
        "wflopt.solvers.baselines.fedcs:fedcs",
        title="FedCS",
        checks={"batch": require_amount, "deadline": require_amount},
        own_batches=True,
        implementation="compiled",
        warm_up=True,
    ),
    _baseline(
        "equal-batches",
        "everyone, with the best batch size for all",
        "wflopt.solvers.baselines.equal_batches:equal_batches",
        title="Equal batches",
        problems=PROBLEMS,
        own_batches=True,
    ),
    Method(
        "virtual-queues",
        "drift plus penalty: each limit of a whole run has a queue, which is its price",
        "wflopt.solvers.priced.drift_plus_penalty:virtual_queues",
        title="Virtual queues",
        tags=(ONLINE,),
        checks={"step": require_amount},
        max_devices=dict.fromkeys(PROBLEMS, 2000),  # Its guards are dense.
        implementation="compiled",
        warm_up=True,
    ),
]
METHODS = {method.name: method for method in _ROWS}
"""The built-in methods, by the names that `solve` takes.

Each has a `summary`, and lists the `problems` and `goals` that it takes.

Examples
--------
>>> import wflopt
>>> wflopt.METHODS["greedy"].problems
('iid',)
"""

MethodLike = str | Method | Callable[..., Any]


def tagged(tag: str) -> tuple[str, ...]:
    return tuple(name for name, method in METHODS.items() if tag in method.tags)


def find_method(method: MethodLike) -> Method:
    """A row by its name, or a new one for `file.py:function`, `module:function` or a function."""
    if isinstance(method, Method):
        return method
    if callable(method):
        return Method(name_of(method), "a user's own method", method, random=True, built_in=False)
    if not isinstance(method, str):
        raise InputError(f"a method is a name or a function, but this is {method!r:.60}")
    if ":" in method:
        return Method(method, "a user's own method", method, random=True, built_in=False)
    if method not in METHODS:
        raise unknown_name("method", method, [*METHODS, "path/to/file.py:function"])
    return METHODS[method]


def each_named(methods: Iterable[MethodLike]) -> list[MethodLike]:
    """The same, but with a method for each file in place of a pattern."""
    found: list[MethodLike] = []
    for method in methods:
        if (files := matches_of(method)) is None:
            found.append(method)
        else:
            found += [replace(find_method(file), submission=True) for file in files]
    return found


def companions(methods: Iterable[Method]) -> list[str]:
    """What must be shown beside these methods to be fair to the paper: every reading of an
    algorithm that is among them, and `greedy`."""
    built_in = [method for method in methods if method.built_in]
    wanted = dict.fromkeys(name for method in built_in for name in method.shown_with)
    present = {method.name for method in built_in}
    return [name for name in wanted if name not in present]
