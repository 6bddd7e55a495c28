"""The command `check`."""

import csv
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import wflopt
from wflopt.commands.flags import AsJson, File, GoalFlags, with_goal_flags
from wflopt.commands.output import show

if TYPE_CHECKING:
    from wflopt import Instance, Result, Schedule

_SCHEDULE = "A CSV file with name, batch and upload_start, or what `solve` printed."


@with_goal_flags
def check(
    flags: GoalFlags,
    file: File,
    schedule: Annotated[Path | None, typer.Argument(help=_SCHEDULE)] = None,
    order: Annotated[str | None, typer.Option(help="Or only the names, in order: a,b,c.")] = None,
    time_limit: Annotated[float, typer.Option(help="Seconds to find the optimum.")] = 5,
    as_json: AsJson = False,
) -> None:
    """Say whether a schedule or an order is feasible, what it costs, and its gap."""
    from wflopt.core import display
    from wflopt.core.result import cost_lines
    from wflopt.solvers.run.solving import checked_result

    if (schedule is None) == (order is None):
        raise wflopt.InputError("give a schedule's file or --order, but not both")
    instance = flags.instance(file)
    try:
        if schedule is not None:
            given, notes = _from_file(instance, schedule)
        else:
            given, notes = _with_best_batches(instance, order or ""), []
        cost = wflopt.check(instance, given)
    except wflopt.InvalidScheduleError as error:
        verdict = {"status": "invalid", "reason": str(error)}
        show(display.printable(f"invalid: {error}"), lambda: verdict, as_json)
        raise typer.Exit(1) from None
    best = wflopt.solve(instance, time_limit=time_limit)
    gap_line, gaps = _gap(checked_result(instance, "the schedule", given), best)
    figures = f"objective {display.objective(cost.objective)}, round time {cost.round_time:.6g} s"
    lines = [f"feasible: {figures}", *cost_lines(cost.costs), gap_line, *notes]
    text = "\n".join(map(display.printable, lines))
    show(text, lambda: {"status": "feasible", **vars(cost), **gaps}, as_json)


def _with_best_batches(instance: "Instance", order: str) -> "Schedule":
    from wflopt.core.checker import check_order
    from wflopt.core.schedule import rows_named
    from wflopt.solvers.batches.step import best_schedule

    # As a line of CSV, so that a name with a comma can be put in quotes.
    cells = next(csv.reader(order.splitlines() or [""], skipinitialspace=True))
    rows = rows_named(instance.fleet, [cell.strip() for cell in cells if cell.strip()])
    check_order(instance, rows)
    return best_schedule(instance, rows)


def _from_file(instance: "Instance", path: Path) -> tuple["Schedule", list[str]]:
    """With a note if it had to be moved."""
    from wflopt.files.schedule_files import read_written
    from wflopt.solvers.batches.last_digits import within_rounding

    written = read_written(path, instance.fleet)
    real = within_rounding(instance, *written)
    note = "These figures are of a schedule that rounds to the numbers in the file."
    return real, [] if real is written.schedule else [note]


def _gap(given: "Result", best: "Result") -> tuple[str, dict[str, Any]]:
    """As a line, and as fields."""
    from wflopt.core.display import objective, percent
    from wflopt.solvers.run.gaps import Reference

    reference = Reference.of([best, given])
    gaps, optimum = reference.gaps(given), reference.objective if reference.proved else None
    line = f"gap {percent(gaps.gap)} to the optimum, {objective(optimum)}"
    if gaps.gap_range is not None:
        ends = " to ".join("?" if end is None else percent(end) for end in gaps.gap_range)
        line = f"gap {ends}, since no optimum was proved within the time limit"
    return line, {"optimum": optimum, **vars(gaps)}
