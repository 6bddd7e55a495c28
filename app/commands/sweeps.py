"""The commands on a sweep: `bench`, `report`, `audit` and `replay`."""

from pathlib import Path
from typing import Annotated

import typer

import wflopt
from wflopt.benchmarks.catalogue import SUITES
from wflopt.commands.flags import AsJson, method_names
from wflopt.commands.output import require_new, say, show

_SUITES = f"{', '.join(SUITES)}, paper, or a TOML file."
_AGAINST = "Test every method against this one, as against the best."
_AXIS = "Draw the gap against size, load, or a parameter of a method or a family."
_Folder = Annotated[Path, typer.Argument(help="A folder that bench wrote, or a copy of it.")]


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
    folder: _Folder,
    against: Annotated[str | None, typer.Option(help=_AGAINST, metavar="METHOD")] = None,
    x: Annotated[str | None, typer.Option("--x", help=_AXIS, metavar="KEY")] = None,
    style: Annotated[str | None, typer.Option(help="screen, or ieee for a journal.")] = None,
) -> None:
    """Make tables, significance tests, figures and a page from a sweep. Flags are remembered."""
    made = wflopt.report(folder, against=against, x=x, style=style)
    _conclude(folder, made.summary, made.contradictions)


def _conclude(folder: Path, summary: str, contradictions: list[str]) -> None:
    from wflopt.benchmarks.report.index import with_folder

    print(with_folder(summary, folder))
    say("")
    say(f"The rest, with what the terms mean, is in {folder / 'report.html'}")
    say("Beside it are the figures, the tables as LaTeX in tables/, and the runs in results.csv.")
    if contradictions:
        raise typer.Exit(1)


def audit(
    folder: _Folder,
    sample: Annotated[int, typer.Option(min=0, help="Optima for a second method to prove.")] = 20,
    every: Annotated[bool, typer.Option("--all", help="Every optimum, not a sample.")] = False,
    seed: Annotated[int, typer.Option(min=0, help="For choosing the sample.")] = 0,
    time_limit: Annotated[float, typer.Option(help="Seconds for each proof.")] = 10.0,
    as_json: AsJson = False,
) -> None:
    """Check a sweep's schedules, optima and report again.

    It runs no code from the folder. The exit code is 1 if anything in it is false.
    """
    made = wflopt.audit(folder, sample=None if every else sample, seed=seed, time_limit=time_limit)
    show(made, made.to_dict, as_json)
    if not made.passed:
        raise typer.Exit(1)


def replay(
    folder: _Folder,
    instance: Annotated[str, typer.Option(help="Its name, as in results.csv.")],
    method: Annotated[str, typer.Option(help="Its label, as in results.csv.")],
    seed: Annotated[int | None, typer.Option(min=0, help="A method_seed; else the worst.")] = None,
    out: Annotated[Path | None, typer.Option(help="Save the instance as this JSON file.")] = None,
    force: Annotated[bool, typer.Option("--force", help="Replace that file.")] = False,
    as_json: AsJson = False,
) -> None:
    """Make one run of a sweep again, and show its gap.

    This runs the folder's copy of a user's method, so use it only on a folder that you trust.
    """
    from wflopt.benchmarks.sweep import replay as replaying
    from wflopt.core import InputError, WholeRun

    if out is not None:
        require_new(out, force, ".json")
    made = replaying.replay(folder, instance, method, seed)
    show(made, made.to_dict, as_json)
    if out is not None:
        if isinstance(made.instance, WholeRun):
            raise InputError(f"{out} is not written: an instance file holds one round, not a run")
        wflopt.write_instance(made.instance, out)
        say(f"wrote {out}")
    if not made.result.schedules:
        raise typer.Exit(1)
