"""A library as a table, with every objective from the checker."""

from pathlib import Path

from wflopt.benchmarks.suites.cases import library_cases
from wflopt.benchmarks.suites.known import Known
from wflopt.benchmarks.suites.library_files import read_members
from wflopt.core import Result, Status, display
from wflopt.core.tables import Table

_DIGITS = 7


def library_table(library: Path) -> Table:
    rows = []
    for member, case in zip(read_members(library), library_cases(library), strict=True):
        assert case.known is not None
        result = case.known.result(instance := case.make())
        rows.append([
            case.name,
            f"{case.problem}, {instance.goal.name}",
            f"{case.size:,}",
            display.number(result.objective, _DIGITS),
            _proof(case.known, result),
            member.why,
        ])  # fmt: skip
    header = ["name", "problem and goal", "n", "objective", "proof", "why it is here"]
    return Table(library.stem, header, rows, text_columns=(0, 1, 4, 5))


def _proof(known: Known, result: Result) -> str:
    how = f"{known.method}, {known.seconds:g} s"
    if result.status == Status.OPTIMAL:
        return how if known.confirmed_by is None else f"{how}; {known.confirmed_by}"
    if result.lower_bound is None:
        return f"open: no bound ({how})"
    return f"open: at least {display.number(result.lower_bound, _DIGITS)} ({how})"
