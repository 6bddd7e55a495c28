"""Handing the lessons out."""

import shutil
from pathlib import Path

from wflopt.benchmarks.families import generate
from wflopt.core import Status
from wflopt.solvers.solving import solve

HOME = Path(__file__).parent
_SOLVERS = {
    "exact": ("Numba", Status.OPTIMAL),
    "pyomo": ("Pyomo with HiGHS", Status.OPTIMAL),
    "cvxpy": ("CVXPY with SCIP", Status.OPTIMAL),
    "cvxpy-convex": ("CVXPY with Clarabel", Status.FEASIBLE),
}


def copy_lessons(folder: str | Path, *, solutions: bool = False) -> dict[Path, bool]:
    """Each file, and whether it was written. One that exists may hold a student's work."""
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
