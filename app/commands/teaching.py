"""The command `lessons`."""

from pathlib import Path
from typing import Annotated

import typer

from wflopt.commands.output import say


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
