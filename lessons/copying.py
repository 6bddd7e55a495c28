"""Handing the lessons out."""

import shutil
from pathlib import Path

from wflopt.benchmarks.families.instances import generate
from wflopt.core import Status
from wflopt.solvers.run.solving import solve

HOME = Path(__file__).parent
_SOLVERS = {
    "exact": ("Numba", Status.OPTIMAL),
    "pyomo": ("Pyomo with HiGHS", Status.OPTIMAL),
    "cvxpy": ("CVXPY with SCIP", Status.OPTIMAL),
    "cvxpy-convex": ("CVXPY with Clarabel", Status.FEASIBLE),
}


def copy_lessons(folder: str | Path, *, solutions: bool = False) -> dict[Path, bool]:
    """Copy the lessons' notebooks into a folder.

    Parameters
    ----------
    folder : str or Path
        It is made if need be. A file that is there may hold a student's work, and is kept.
    solutions : bool
        Copy the solutions too, into the subfolder `solutions`.

    Returns
    -------
    dict of Path to bool
        Each file, and whether it was written.

    Examples
    --------
    >>> import wflopt
    >>> [file.name for file in wflopt.copy_lessons("my-lessons")][:2]
    ['1-one-round.ipynb', '2-convex-batches.ipynb']
    >>> any(wflopt.copy_lessons("my-lessons").values())
    False
    """
    sources = sorted(HOME.glob("*.ipynb"))
    if solutions:
        sources += sorted(HOME.glob("solutions/*.md"))
    written = {}
    for source in sources:
        target = Path(folder) / source.relative_to(HOME)
        written[target] = not target.exists()
        if written[target]:
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, target)
    return written


def solver_troubles() -> dict[str, str | None]:
    """For each solver that the lessons use: what is wrong with it, if anything."""
    instance, troubles = generate(size=4), {}
    for method, (name, wanted) in _SOLVERS.items():
        try:
            result = solve(instance, method)
            troubles[name] = (
                None if result.status == wanted else f"{result.status}: {result.reason}"
            )
        except (ImportError, OSError) as error:
            troubles[name] = f"cannot be loaded: {error}"
    return troubles
