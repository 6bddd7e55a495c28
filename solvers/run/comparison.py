"""Several methods on one instance, each measured against the best that is proven."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypedDict, Unpack

from wflopt.core import Instance, Result, Status, display
from wflopt.core.tables import Shown, Table
from wflopt.solvers.base.calls import CALLS
from wflopt.solvers.base.method import Method
from wflopt.solvers.base.options import LATE
from wflopt.solvers.methods.registry import (
    COMPARE,
    METHODS,
    MethodLike,
    companions,
    each_named,
    find_method,
    tagged,
)
from wflopt.solvers.run.calling import load_method, with_shared_parameters
from wflopt.solvers.run.gaps import Gaps, Reference
from wflopt.solvers.run.solving import solve

MAIN_METHODS = tagged(COMPARE)
_OPEN_ENDED_SECONDS = 5.0
"""For `exact` where a proof is out of reach, unless a time limit is given."""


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
        results = self.results + self.added
        rows = [self._row(result) for result in results]
        cells = [list(row.values()) for row in rows]
        return Table(self.title, list(rows[0]), cells, self._notes(results), text_columns=(0, 1))

    def to_list(self) -> list[dict[str, Any]]:
        """What `wflopt compare --json` prints."""
        return [result.to_dict() | vars(self.gaps(result)) for result in self]

    def _row(self, result: Result) -> dict[str, str]:
        """By the column's heading."""
        gaps = self.gaps(result)
        ends = ("?" if end is None else display.percent(end) for end in gaps.gap_range or ())
        row = {
            "method": display.starred(result.method, result.outside_claim),
            "status": result.status,
            "objective": display.objective(result.objective),
            "gap": " to ".join(ends) or display.percent(gaps.gap),
        }
        if not result.instance.selects:  # Otherwise nothing is fixed, and the two gaps are equal.
            row["controllable gap"] = display.percent(gaps.controllable_gap)
        row["devices"] = "-" if result.selected is None else str(result.selected)
        row["round time"] = display.number(result.round_time)
        if self.sums_rounds:
            row["fairness"] = display.number(result.stats.get("jain_index"), 3)
        row["seconds"] = "-" if result.status == Status.SKIPPED else f"{result.seconds:.4f}"
        return row

    def _notes(self, results: list[Result]) -> list[str]:
        notes = []
        if self.reference.objective is not None and not self.reference.proved:
            notes.append(
                "No optimum is proved. Each gap is a range, from the gap to the best schedule "
                "to the gap to the best bound."
            )
        if not results[0].instance.selects:
            notes.append(
                "The controllable gap leaves out the uploads and drift, which all orders pay."
            )
        if self.sums_rounds:
            notes.append(
                "Fairness is Jain's index of the devices' shares of the rounds: 1 if equal."
            )
        notes += [f"* {note}" for note in _grouped(results, lambda result: result.outside_claim)]
        notes += _grouped(results, _trouble)
        notes += _grouped(results, _calls)
        if refuted := [result.method for result in results if self.reference.refutes_bound(result)]:
            notes.append(
                f"{', '.join(refuted)}: its bound is false, since a checked schedule costs "
                f"{display.objective(self.reference.objective)}. No gap rests on a user's bound."
            )
        if self.added:
            added = ", ".join(result.method for result in self.added)
            notes.append(f"Shown for reference, though not asked for: {added}.")
        return notes


def _trouble(result: Result) -> str | None:
    if result.late:
        return f"{LATE}, and so has no gap"
    return f"skipped ({result.reason})" if result.status == Status.SKIPPED else result.reason


def _calls(result: Result) -> str | None:
    return f"calls wflopt's {result.stats[CALLS]}" if CALLS in result.stats else None


def _grouped(results: list[Result], text_of: Callable[[Result], str | None]) -> list[str]:
    """One note for each text, with all the methods that it is about."""
    methods: dict[str, list[str]] = {}
    for result in results:
        if text := text_of(result):
            methods.setdefault(text, []).append(result.method)
    return [f"{', '.join(names)}: {text}." for text, names in methods.items()]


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
    only_caps = plain.fleet.has_caps and not (plain.constraints or plain.costs)
    return (plain.integer or only_caps) and len(plain.fleet) > MOST_DEVICES


def compare_with(
    run: Callable[[Method], Result],
    methods: Sequence[MethodLike],
    title: str,
    parameters: Mapping[str, Any] | None = None,
) -> Comparison:
    chosen = list(map(find_method, each_named([methods] if isinstance(methods, str) else methods)))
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
