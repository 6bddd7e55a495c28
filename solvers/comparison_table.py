"""A comparison as a table."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

from wflopt.core import Result, Status, display
from wflopt.core.tables import Table

if TYPE_CHECKING:
    from wflopt.solvers.comparison import Comparison, Gaps


def comparison_table(comparison: "Comparison") -> Table:
    results = comparison.results + comparison.added
    reference, instance = comparison.reference, results[0].instance
    header = ["method", "status", "objective", "gap", "controllable gap"]
    header += ["devices", "round time", "seconds"]
    rows = [_row(result, reference.gaps(result)) for result in results]
    if instance.problem != "noniid":
        header, *rows = [row[:4] + row[5:] for row in (header, *rows)]

    notes = []
    if reference.objective is not None and not reference.proved:
        notes.append(
            "No optimum is proved. Each gap is a range, from the gap to the best schedule "
            "to the gap to the best bound."
        )
    if instance.problem == "noniid":
        notes.append("The controllable gap leaves out the uploads and drift, which all orders pay.")
    notes += _grouped("* {methods}: {text}.", ((r.method, r.outside_claim) for r in results))
    notes += _grouped("{methods}: {text}.", ((r.method, _trouble(r)) for r in results))
    if false := [result.method for result in results if reference.refutes_bound(result)]:
        notes.append(
            f"{', '.join(false)}: its bound is false, since a checked schedule costs "
            f"{display.objective(reference.objective)}. No gap rests on a user's bound."
        )
    if comparison.added:
        added = ", ".join(result.method for result in comparison.added)
        notes.append(f"Shown for reference, though not asked for: {added}.")
    return Table(comparison.title, header, rows, notes, text_columns=(0, 1))


def _row(result: Result, gaps: "Gaps") -> list[str]:
    gap = display.percent(gaps.gap)
    if gaps.gap_range:
        gap = " to ".join("?" if end is None else display.percent(end) for end in gaps.gap_range)
    return [
        result.method + (" *" if result.outside_claim else ""),
        result.status,
        display.objective(result.objective),
        gap,
        display.percent(gaps.controllable_gap),
        "-" if result.selected is None else str(result.selected),
        display.number(result.round_time),
        "-" if result.status == Status.SKIPPED else f"{result.seconds:.4f}",
    ]


def _trouble(result: Result) -> str | None:
    return f"skipped ({result.reason})" if result.status == Status.SKIPPED else result.reason


def _grouped(form: str, texts: Iterable[tuple[str, str | None]]) -> list[str]:
    methods: dict[str, list[str]] = {}
    for method, text in texts:
        if text:
            methods.setdefault(text, []).append(method)
    return [form.format(methods=", ".join(names), text=text) for text, names in methods.items()]
