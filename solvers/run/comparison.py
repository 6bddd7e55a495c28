"""Several methods on one instance, each measured against the best that is proven."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypedDict, Unpack

from wflopt.core import Instance, Result, Status
from wflopt.core.errors import ContradictionError
from wflopt.core.result import relative_gap
from wflopt.core.tables import Shown, Table
from wflopt.core.tolerances import PROOF_TOLERANCE
from wflopt.solvers.base.method import Method
from wflopt.solvers.methods.registry import (
    COMPARE,
    METHODS,
    MethodLike,
    companions,
    find_method,
    tagged,
)
from wflopt.solvers.run.calling import load_method, with_shared_parameters
from wflopt.solvers.run.comparison_table import comparison_table
from wflopt.solvers.run.solving import solve

MAIN_METHODS = tagged(COMPARE)
_OPEN_ENDED_SECONDS = 5.0
"""For `exact` where a proof is out of reach, unless a time limit is given."""


@dataclass(frozen=True)
class Gaps:
    gap: float | None = None
    """To the proven optimum, if there is one."""
    controllable_gap: float | None = None
    gap_range: tuple[float | None, float | None] | None = None
    """Where nothing is proved: the gap to the best schedule, and the gap to the best bound."""


@dataclass(frozen=True)
class Reference:
    """The best schedule and the best bound that are known for one instance."""

    objective: float | None = None
    controllable: float | None = None
    lower_bound: float | None = None
    proved: bool = False

    @classmethod
    def of(cls, results: Iterable[Any]) -> "Reference":
        """From results, or stored records with the same fields."""
        results = list(results)
        scheduled = [result for result in results if result.controllable is not None]
        bounded = [
            result
            for result in results
            if result.controllable_bound is not None and not result.users_bound
        ]
        if not scheduled:
            return cls()
        best = min(scheduled, key=lambda result: result.controllable)
        if not bounded:
            return cls(best.objective, best.controllable)
        prover = max(bounded, key=lambda result: result.controllable_bound)
        excess = prover.controllable_bound - best.controllable
        slack = PROOF_TOLERANCE * abs(best.controllable)
        if excess > slack:
            raise ContradictionError(
                f"{best.method} has a checked schedule that costs {best.objective:.10g}, "
                f"below the bound of {prover.lower_bound:.10g} that {prover.method} proved"
            )
        return cls(best.objective, best.controllable, prover.lower_bound, excess >= -slack)

    def refutes_bound(self, result: Any) -> bool:
        """Whether a result's bound is above the best checked schedule, as only a user's can be."""
        if result.controllable_bound is None or self.controllable is None:
            return False
        excess = result.controllable_bound - self.controllable
        return bool(excess > PROOF_TOLERANCE * abs(self.controllable))

    def gaps(self, result: Any) -> Gaps:
        if result.objective is None or self.objective is None:
            return Gaps()
        # The controllable parts differ by the same amount as the objectives, with more digits.
        to_best = relative_gap(
            self.objective + (result.controllable - self.controllable), self.objective
        )
        if self.proved:
            return Gaps(to_best, relative_gap(result.controllable, self.controllable))
        usable = self.lower_bound is not None and self.lower_bound * self.objective > 0
        to_bound = relative_gap(result.objective, self.lower_bound) if usable else None
        return Gaps(gap_range=(to_best, to_bound))


@dataclass(frozen=True)
class Comparison(Shown):
    """A sequence of the results that were asked for, in that order."""

    title: str
    results: list[Result]
    added: list[Result]
    """Run as well, and shown in tables: `exact` if nothing else proved the optimum, and the
    other readings of any algorithm of the paper's."""
    reference: Reference
    sums_rounds: bool = False
    """Each result is then a whole run, and its `stats` have the run's `jain_index`."""

    def __iter__(self) -> Iterator[Result]:
        return iter(self.results)

    def __len__(self) -> int:
        return len(self.results)

    def __getitem__(self, key: int | str) -> Result:
        """A result by position or by the method's name."""
        if isinstance(key, int):
            return self.results[key]
        return {result.method: result for result in self.results + self.added}[key]

    def gap(self, method: str) -> float | None:
        return self.gaps(self[method]).gap

    def gaps(self, result: Result) -> Gaps:
        """An answer that came after the time limit has none."""
        return Gaps() if result.late else self.reference.gaps(result)

    def table(self) -> Table:
        return comparison_table(self)

    def to_list(self) -> list[dict[str, Any]]:
        """What `wflopt compare --json` prints."""
        return [result.to_dict() | vars(self.gaps(result)) for result in self]


class SolveOptions(TypedDict, total=False):
    """The keywords of `solve`, so that editors and mypy know them in `compare` too."""

    parameters: Mapping[str, Any] | None
    time_limit: float
    memory_limit: float
    seed: int
    solver: str | None


def compare(
    instance: Instance,
    methods: Sequence[MethodLike] = MAIN_METHODS,
    *,
    on_start: Callable[[str], None] = lambda name: None,
    **options: Unpack[SolveOptions],
) -> Comparison:
    """Run several methods on one instance, and measure each one's gap to the optimum.

    Parameters
    ----------
    instance : Instance
        The round to schedule.
    methods : list of str or callable
        Each as in `solve`. `exact` runs as well if no built-in one proves the optimum.
    on_start : callable
        Called with each method's name before it runs.
    **options
        Those of `solve`, such as `time_limit` in seconds. They hold for each method, and each
        of the `parameters` goes to the methods that have it. Without a `time_limit`, `exact` gets
        5 s for caps or whole batches on more than 24 devices.

    Returns
    -------
    Comparison
        The results, by position or by the method's name. It prints as a table. `gap(name)` is a
        share of the optimum, or None without a proven optimum or a schedule that came in time.

    Examples
    --------
    >>> import wflopt
    >>> fleet = wflopt.Fleet(rate=[20, 10], upload_time=[1, 5])
    >>> instance = wflopt.Instance(fleet, "iid", wflopt.Weights(80, 1))
    >>> comparison = wflopt.compare(instance, ["exact", "closed-form"])
    >>> comparison["closed-form"].objective, round(comparison.gap("closed-form"), 2)
    (6.8, 0.36)
    """
    parameters = options.pop("parameters", None)

    def run(method: Method) -> Result:
        on_start(method.name)
        limits: SolveOptions = {}
        if method is METHODS["exact"] and _is_open_ended(instance):
            limits["time_limit"] = _OPEN_ENDED_SECONDS
        return solve(instance, method, **(limits | options))

    return compare_with(run, methods, instance.describe(), parameters)


def _is_open_ended(instance: Instance) -> bool:
    """Whether `exact` is likely to use all the time that it is given."""
    from wflopt.solvers.caps.subsets import MOST_DEVICES

    plain = instance.simplified
    restricted = (plain.integer or plain.fleet.has_caps) and not plain.constraints
    return restricted and len(plain.fleet) > MOST_DEVICES


def compare_with(
    run: Callable[[Method], Result],
    methods: Sequence[MethodLike],
    title: str,
    parameters: Mapping[str, Any] | None = None,
) -> Comparison:
    chosen = [find_method(one) for one in ([methods] if isinstance(methods, str) else methods)]
    chosen = with_shared_parameters(chosen, parameters or {})
    for method in chosen:  # One that cannot be loaded should not cost the user a long wait.
        if not method.built_in:
            load_method(method)
    results = [run(method) for method in chosen]
    unasked = companions(chosen)
    proved = any(result.status == Status.OPTIMAL and not result.users_bound for result in results)
    if not proved and METHODS["exact"] not in chosen:
        unasked.append("exact")
    added = [run(METHODS[name]) for name in unasked]
    return Comparison(title, results, added, Reference.of(results + added))
