"""The commands `model` and `lessons`."""

from pathlib import Path
from typing import Annotated

import typer

import wflopt
from wflopt.commands.flags import File, Force, GoalFlags, TimeLimit, with_goal_flags
from wflopt.commands.output import require_new, say


@with_goal_flags
def model(
    flags: GoalFlags,
    file: File,
    method: Annotated[str, typer.Option(help="Any pyomo or cvxpy method.")] = "pyomo",
    out: Annotated[Path | None, typer.Option(help="A .lp, .mps or .tex file.")] = None,
    dominance: Annotated[
        bool, typer.Option("--dominance", help="A quicker .lp or .mps file, not to be edited.")
    ] = False,
    time_limit: TimeLimit = 60,
    force: Force = False,
) -> None:
    """Show a formulation's mathematics, or export it."""
    from wflopt.core import display
    from wflopt.files.new_files import replacing

    instance = flags.instance(file)
    if out is None:
        print(wflopt.describe_model(instance, method))
        return
    require_new(out, force)
    if out.suffix.lower() == ".tex":
        with replacing(out) as draft:
            draft.write_text(wflopt.describe_model(instance, method).latex(), encoding="utf-8")
        say(f"wrote {out}")
        return
    result = wflopt.export_model(instance, out, method, time_limit=time_limit, dominance=dominance)
    solved = result.status == "optimal"
    if solved and result.objective is not None:
        say(f"wrote {out}, whose optimum is {display.objective(result.objective)}")
    elif result.status == "no_schedule":
        say(f"wrote {out}, but it has no schedule: {result.reason}")
    elif dominance:
        say(f"wrote {out}, but its optimum is only a lower bound: {result.reason}")
    else:
        say(f"wrote {out}, whose optimum is at most 0.1% below the true one")
        say(f"The solve that would give that optimum has no proof: {result.reason}")
    if (scale := result.stats["objective_scale"]) != 1:
        say(f"Solvers would take so small an objective for 0: the file's is {scale:.0e} times it")
    if dominance and not solved:
        raise typer.Exit(1)


def lessons(
    folder: Annotated[Path, typer.Argument(help="Where to put the notebooks.")],
    solutions: Annotated[bool, typer.Option("--solutions", help="Copy these too.")] = False,
) -> None:
    """Copy out the six lessons, and check that the solvers work."""
    from importlib.util import find_spec

    from wflopt.core.display import printable
    from wflopt.lessons import copying

    for path, written in copying.copy_lessons(folder, solutions=solutions).items():
        print(printable(f"wrote {path}" if written else f"kept {path}, which exists already"))
    troubles = copying.solver_troubles()
    for name, trouble in troubles.items():
        print(f"{name}: {trouble or 'works'}")
    install = "" if find_spec("jupyterlab") else "pip install jupyterlab, then "
    say(f'To open them: {install}jupyter lab "{folder}"')
    if any(troubles.values()):
        raise typer.Exit(1)
