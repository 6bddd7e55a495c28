"""The commands `model` and `export`."""

from pathlib import Path
from typing import Annotated

import typer

import wflopt
from wflopt.benchmarks.catalogue import SUITES
from wflopt.commands.flags import File, Force, GoalFlags, with_goal_flags
from wflopt.commands.output import require_folder, require_new, say

Cones = Annotated[bool, typer.Option("--cones", help="Cones, not tangents, in LP or MPS too.")]
Dominance = Annotated[bool, typer.Option("--dominance", help="A quicker file, not to be edited.")]
_SECONDS = "Seconds to find an optimum: 2, or 60 if --dominance solves the model."
Seconds = Annotated[float | None, typer.Option(help=_SECONDS)]


@with_goal_flags
def model(
    flags: GoalFlags,
    file: File,
    method: Annotated[str, typer.Option(help="Any pyomo or cvxpy method.")] = "pyomo",
    out: Annotated[Path | None, typer.Option(help="A .lp, .mps, .nl or .tex file.")] = None,
    cones: Cones = False,
    dominance: Dominance = False,
    time_limit: Seconds = None,
    force: Force = False,
) -> None:
    """Show a formulation's mathematics, or export it."""
    from wflopt.core import display
    from wflopt.files.new_files import replacing

    instance = flags.instance(file)
    if out is None:
        print(wflopt.describe_model(instance, method))
        return
    from wflopt.solvers.modelling.model_files import files_of, format_of

    for path in files_of(out):
        require_new(path, force)
    if format_of(out) == "tex":
        with replacing(out) as draft:
            draft.write_text(wflopt.describe_model(instance, method).latex(), encoding="utf-8")
        say(f"wrote {out}")
        return
    cones = cones or format_of(out) == "nl"
    result = wflopt.export_model(
        instance, out, method, time_limit=time_limit, dominance=dominance, cones=cones
    )
    solved = result.status == "optimal"
    if solved and result.objective is not None:
        say(f"wrote {out}, whose optimum is {display.objective(result.objective)}")
    elif result.status == "no_schedule":
        say(f"wrote {out}, but it has no schedule: {result.reason}")
    elif dominance and not cones:
        say(f"wrote {out}, but its optimum is only a lower bound: {result.reason}")
    else:
        near = "" if cones else "at most 0.1% below "
        # Without any schedule, it is not known how long a round the file must allow.
        claim = "" if result.schedule is None else f", whose optimum is {near}the true one"
        say(f"wrote {out}{claim}")
        say(f"The search for that optimum has no proof: {result.reason}. Try a longer --time-limit")
    if (scale := result.stats["objective_scale"]) != 1:
        say(f"Solvers need an objective of another size: the file's is {scale:.0e} times it")
    if dominance and not cones and not solved:
        raise typer.Exit(1)


def export(
    suite: Annotated[str, typer.Argument(help=f"{', '.join(SUITES)}, or a TOML file.")],
    out: Annotated[Path, typer.Option(help="The folder for the files.")],
    format: Annotated[str, typer.Option(help="nl, lp or mps.")] = "nl",
    method: Annotated[str, typer.Option(help="Any pyomo method.")] = "pyomo",
    cones: Cones = False,
    dominance: Dominance = False,
    time_limit: Seconds = None,
    force: Annotated[
        bool, typer.Option("--force", help="Replace its files, and move other models to kept/.")
    ] = False,
) -> None:
    """Export the model of each instance of a suite or library, with their optima."""
    from wflopt.benchmarks.exporting import OPTIMA, SuiteExport
    from wflopt.solvers.modelling.export import Exporter

    exporter = Exporter(format.lower().removeprefix("."), method, time_limit, dominance, cones)
    require_folder(out)
    planned = SuiteExport(suite, out, exporter)
    for path in filter(Path.exists, planned.files()):
        require_new(path, force)
    total, written = len(planned.cases), 0
    for number, (case, outcome) in enumerate(planned.write(), 1):
        if isinstance(outcome, Path):
            written += 1
            say(f"{number} of {total}: wrote {outcome}")
        else:
            say(f"{number} of {total}: left out {case.name}: {outcome}")
    if not written:
        raise wflopt.InputError("no instance of this suite could be exported")
    say(f"Exported {written} of {total} instances. Their optima are in {out / OPTIMA}")
