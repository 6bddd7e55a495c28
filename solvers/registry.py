"""The table of methods. A new method is one function and one row here."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import partial
from importlib import import_module
from typing import Any

from wflopt.core import PROBLEMS, Instance
from wflopt.core.errors import unknown_name
from wflopt.core.goals import GOAL_NAMES
from wflopt.solvers.method import Run
from wflopt.solvers.paper import unless_homogeneous, unless_weights
from wflopt.solvers.plugins.calling import load_plugin
from wflopt.solvers.restricted.whole_batches import relaxed

GOALS = tuple(GOAL_NAMES.values())


@dataclass(frozen=True)
class Method:
    name: str
    summary: str
    load: Callable[[], Run]
    """Imports the method's code, which can take seconds, only when it is needed."""
    problems: tuple[str, ...] = PROBLEMS
    goals: tuple[str, ...] = GOALS
    caps: bool = True
    max_devices: Mapping[str, int] = field(default_factory=dict)
    """By problem; under the key "caps", for any fleet with caps."""
    outside_claim: Callable[[Instance], str | None] = lambda instance: None
    warm_up: bool = False
    """Whether a first call compiles or imports, which must not be timed."""

    def why_unfit(self, instance: Instance) -> str | None:
        """Why this method cannot run on this instance, if that is so."""
        if instance.problem not in self.problems:
            return f"only for {' and '.join(self.problems)}, not {instance.problem}"
        if (goal := GOAL_NAMES[type(instance.goal)]) not in self.goals:
            return f"only for the goal {' or '.join(self.goals)}, not {goal}"
        if instance.fleet.has_caps and not self.caps:
            return "cannot honour the column max_batch"
        for key in (instance.problem, "caps") if instance.fleet.has_caps else (instance.problem,):
            if len(instance.fleet) > (limit := self.max_devices.get(key, len(instance.fleet))):
                under = " with max_batch" if key == "caps" else ""
                return f"at most {limit:,} devices{under}, not {len(instance.fleet):,}"
        return None


def _ours(module: str, function: str, **fixed: Any) -> Callable[[], Run]:
    """Built-in methods solve for fractional batches, and `solve` makes them whole."""

    def load() -> Run:
        run = getattr(import_module(f".{module}", __package__), function)
        return lambda instance, options: run(relaxed(instance), options, **fixed)

    return load


def _models(tool: str, solver: str) -> list[Method]:
    row = partial(Method, warm_up=True)
    run = partial(_ours, f"mip.{tool}_driver", "run")
    # Models that order every pair grow as n^3, and past these sizes take too long to build.
    pairs = 60
    return [
        row(
            tool,
            f"the best mixed-integer model, by {solver}",
            run(variant="best"),
            max_devices={"iid": 5000, "noniid": 400, "noniid-select": pairs, "caps": pairs},
        ),
        row(
            f"{tool}-textbook",
            f"the big-M model, by {solver}",
            run(variant="textbook"),
            problems=("iid",),
            caps=False,
            max_devices={"iid": 5000},
        ),
        row(
            f"{tool}-free-order",
            f"the model that assumes no rule about the order, by {solver}",
            run(variant="free-order"),
            max_devices=dict.fromkeys(PROBLEMS, pairs),
        ),
    ]


_paper = partial(Method, goals=("weights", "total-batch"), caps=False)
_algorithm1 = partial(_paper, problems=("iid",), outside_claim=unless_weights)
_algorithm2 = partial(
    _paper,
    problems=("noniid",),
    goals=("weights",),
    max_devices={"noniid": 10_000},
    outside_claim=unless_homogeneous,
)
_ROWS = [
    Method("exact", "our own exact algorithms", _ours("exact", "exact"), warm_up=True),
    Method("fast", "our own heuristics", _ours("fast", "fast"), warm_up=True),
    *_models("pyomo", "HiGHS"),
    *_models("cvxpy", "SCIP"),
    Method(
        "cvxpy-convex",
        "the order of closed-form, with batches from the convex model, by Clarabel",
        _ours("mip.cvxpy_driver", "run_convex"),
        goals=("weights", "total-batch"),
        max_devices=dict.fromkeys(PROBLEMS, 10_000),
        warm_up=True,
    ),
    Method(
        "enumerate",
        "every set and every order",
        _ours("enumeration", "enumerate_orders"),
        max_devices=dict.fromkeys(PROBLEMS, 9),
    ),
    _paper("closed-form", "everyone, by Theorems 1-3 or 5-6", _ours("paper", "closed_form")),
    _paper(
        "greedy",
        "Proposition 1",
        _ours("paper", "greedy"),
        problems=("iid",),
        outside_claim=unless_homogeneous,
    ),
    _algorithm1(
        "algorithm1",
        "Algorithm 1, with f(empty) infinite",
        _ours("paper", "algorithm1", reading="infinite"),
    ),
    _algorithm1(
        "algorithm1-zero",
        "Algorithm 1, with h(empty) = 0",
        _ours("paper", "algorithm1", reading="zero"),
    ),
    _algorithm1(
        "algorithm1-reversed",
        "Algorithm 1, scanning in the introduction's order",
        _ours("paper", "algorithm1", reading="reversed"),
    ),
    _algorithm2(
        "algorithm2",
        "Algorithm 2, with its printed score",
        _ours("paper", "algorithm2", corrected=False),
    ),
    _algorithm2(
        "algorithm2-corrected",
        "Algorithm 2, scoring by the true objective",
        _ours("paper", "algorithm2", corrected=True),
    ),
]
METHODS = {method.name: method for method in _ROWS}
MAIN_METHODS = tuple(name for name in METHODS if not name.startswith(("pyomo-", "cvxpy-")))
_READINGS = (
    ("algorithm1", "algorithm1-zero", "algorithm1-reversed"),
    ("algorithm2", "algorithm2-corrected"),
)

MethodLike = str | Method | Callable[..., Any]


def find_method(method: MethodLike) -> Method:
    """A row by its name, or a new one for `file.py:function`, `module:function` or a function."""
    if isinstance(method, Method):
        return method
    if callable(method) or ":" in method:
        name = method if isinstance(method, str) else getattr(method, "__name__", repr(method))
        return Method(name, "a user's own method", partial(load_plugin, method))
    if method not in METHODS:
        raise unknown_name("method", method, [*METHODS, "path/to/file.py:function"])
    return METHODS[method]


def companions(names: Iterable[str]) -> list[str]:
    """What must be shown beside these methods to be fair to the paper: every reading of an
    algorithm that is among them, and `greedy`."""
    named = set(names)
    wanted = [name for group in _READINGS if named & set(group) for name in ("greedy", *group)]
    return [name for name in dict.fromkeys(wanted) if name not in named]
