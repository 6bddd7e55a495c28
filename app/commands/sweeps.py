"""The commands `bench` and `report`."""

from pathlib import Path
from typing import Annotated

import typer

from wflopt.benchmarks.catalogue import SUITES
from wflopt.commands.flags import method_names
from wflopt.commands.output import say

_SUITES = f"{', '.join(SUITES)}, paper, or a TOML file."
_AGAINST = "Test every method against this one, as against the best."
_AXIS = "Draw the gap against size, load, or a parameter of a method or a family."


def bench(
    suite: Annotated[str, typer.Argument(help=_SUITES)] = "gaps",
    methods: Annotated[str | None, typer.Option(help="Run these, not the suite's: a,b.")] = None,
    add: Annotated[list[str] | None, typer.Option(help="Run this too: file.py:function.")] = None,
    rerun: Annotated[list[str] | None, typer.Option(help="Run this method again.")] = None,
    time_limit: Annotated[float | None, typer.Option(help="Seconds for each run.")] = None,
    seed: Annotated[int | None, typer.Option(min=0, help="Seed of the first instance.")] = None,
    jobs: Annotated[int | None, typer.Option(min=1, help="Workers; else one a core.")] = None,
    scheduler: Annotated[str | None, typer.Option(help="A Dask scheduler's address.")] = None,
    out: Annotated[Path | None, typer.Option(help="Else wflopt-results/SUITE.")] = None,
    solver: Annotated[str | None, typer.Option(help="For each model that names none.")] = None,
) -> None:
    """Run or resume a sweep, and report on it."""
    from wflopt.benchmarks.report.index import standing_report
    from wflopt.benchmarks.sweep import bench as sweep
    from wflopt.benchmarks.sweep.executors import HOW_TO_RESUME

    try:
        folder = sweep.bench(
            suite,
            out=out,
            methods=None if methods is None else method_names(methods),
            add=method_names(",".join(add)) if add else (),
            rerun=rerun or (),
            time_limit=time_limit,
            seed=seed,
            jobs=jobs,
            scheduler=scheduler,
            solver=solver,
        )
    except KeyboardInterrupt:
        say(f"Interrupted. {HOW_TO_RESUME}.")
        raise
    if index := standing_report(folder):
        _conclude(folder, index.summary, index.contradictions)
    else:
        report(folder)


def report(
    folder: Annotated[Path, typer.Argument(help="A folder that bench wrote.")],
    against: Annotated[str | None, typer.Option(help=_AGAINST, metavar="METHOD")] = None,
    x: Annotated[str | None, typer.Option("--x", help=_AXIS, metavar="KEY")] = None,
    style: Annotated[str | None, typer.Option(help="screen, or ieee for a journal.")] = None,
) -> None:
    """Make tables, significance tests, figures and a page from a sweep. Flags are remembered."""
    from wflopt.benchmarks.report import reporting

    made = reporting.report(folder, against=against, x=x, style=style)
    _conclude(folder, made.summary, made.contradictions)


def _conclude(folder: Path, summary: str, contradictions: list[str]) -> None:
    from wflopt.benchmarks.report.index import with_folder

    print(with_folder(summary, folder))
    say("")
    say(f"The rest, with what the terms mean, is in {folder / 'report.html'}")
    say("Beside it are the figures, the tables as LaTeX in tables/, and the runs in results.csv.")
    if contradictions:
        raise typer.Exit(1)
