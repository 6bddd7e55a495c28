"""A comparison as a table."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from wflopt.core import Result, Status, display
from wflopt.core.tables import Table
from wflopt.solvers.base.options import LATE

if TYPE_CHECKING:
    from wflopt.solvers.run.comparison import Comparison, Gaps

_HEADER = (
    "method",
    "status",
    "objective",
    "gap",
    "controllable gap",
    "devices",
    "round time",
    "seconds",
)


def comparison_table(comparison: "Comparison") -> Table:
    results = comparison.results + comparison.added
    header = list(_HEADER)
    rows = [_row(result, comparison.gaps(result)) for result in results]
    if results[0].instance.selects:  # Then nothing is fixed, and the two gaps are the same.
        column = header.index("controllable gap")
        for row in (header, *rows):
            del row[column]
    if comparison.sums_rounds:
        header.insert(-1, "fairness")
        for row, result in zip(rows, results, strict=True):
            row.insert(-1, display.number(result.stats.get("jain_index"), 3))
    return Table(comparison.title, header, rows, _notes(comparison), text_columns=(0, 1))


def _notes(comparison: "Comparison") -> list[str]:
    results, reference = comparison.results + comparison.added, comparison.reference
    notes = []
    if reference.objective is not None and not reference.proved:
        notes.append(
            "No optimum is proved. Each gap is a range, from the gap to the best schedule "
            "to the gap to the best bound."
        )
    if not results[0].instance.selects:
        notes.append("The controllable gap leaves out the uploads and drift, which all orders pay.")
    if comparison.sums_rounds:
        notes.append("Fairness is Jain's index of the devices' shares of the rounds: 1 if equal.")
    notes += _grouped("* {methods}: {text}.", ((r.method, r.outside_claim) for r in results))
    notes += _grouped("{methods}: {text}.", ((r.method, _trouble(r)) for r in results))
    if refuted := [result.method for result in results if reference.refutes_bound(result)]:
        notes.append(
            f"{', '.join(refuted)}: its bound is false, since a checked schedule costs "
            f"{display.objective(reference.objective)}. No gap rests on a user's bound."
        )
    if comparison.added:
        added = ", ".join(result.method for result in comparison.added)
        notes.append(f"Shown for reference, though not asked for: {added}.")
    return notes


def _row(result: Result, gaps: "Gaps") -> list[str]:
    gap = display.percent(gaps.gap)
    if gaps.gap_range:
        gap = " to ".join("?" if end is None else display.percent(end) for end in gaps.gap_range)
    return [
        display.starred(result.method, result.outside_claim),
        result.status,
        display.objective(result.objective),
        gap,
        display.percent(gaps.controllable_gap),
        "-" if result.selected is None else str(result.selected),
        display.number(result.round_time),
        "-" if result.status == Status.SKIPPED else f"{result.seconds:.4f}",
    ]


def _trouble(result: Result) -> str | None:
    if result.late:
        return f"{LATE}, and so has no gap"
    return f"skipped ({result.reason})" if result.status == Status.SKIPPED else result.reason


def _grouped(form: str, texts: Iterable[tuple[str, str | None]]) -> list[str]:
    """One note for each text, with all the methods that it is about."""
    methods: dict[str, list[str]] = {}
    for method, text in texts:
        if text:
            methods.setdefault(text, []).append(method)
    return [form.format(methods=", ".join(names), text=text) for text, names in methods.items()]
