"""The statistics that tell a solver's own work from the help that wflopt gave it.

help           what the model took from wflopt: units, start, bounds, dominance or rounding
solver_bound   the bound that the solver proved, on the controllable part
solver_found   the solver found the schedule, and so bettered any start
borrowed       the schedule is the start, which the solver neither bettered nor proved optimal
"""

import math
from dataclasses import replace
from typing import Any

from wflopt.core.tolerances import PROOF_TOLERANCE
from wflopt.formulations.data.scaling import Scaled
from wflopt.solvers.base.answers import Outcome


def credit(data: Scaled, start: float, best: float, bound: float) -> dict[str, Any]:
    """From the costs of the start and of the best schedule, which are infinite if there is none,
    and from the solver's bound."""
    given = {"start": start < math.inf, "bounds": data.has_cutoff, "dominance": data.dominance}
    has_schedule, slack = best < math.inf, PROOF_TOLERANCE * abs(best)
    found = has_schedule and best + slack < start
    return {
        "help": ["units", *(name for name, is_given in given.items() if is_given)],
        "solver_bound": float(bound) if math.isfinite(bound) else None,
        "solver_found": bool(found),
        "borrowed": bool(has_schedule and not found and bound < best - slack),
    }


def continuing(earlier: Outcome, later: Outcome) -> Outcome:
    """A solve that began from an earlier one's schedule keeps what the solver had earned there."""
    before, stats = earlier.stats, dict(later.stats)
    bounds = [one["solver_bound"] for one in (before, stats) if one.get("solver_bound") is not None]
    stats["solver_bound"] = max(bounds, default=None)
    if earlier.answer is not None:
        stats["solver_found"] = before["solver_found"] or stats.get("solver_found", False)
        stats["borrowed"] = before["borrowed"] and stats.get("borrowed", True)
    if later.stopped and later.answer is None:
        return replace(later, answer=earlier.answer, stats=stats)
    return replace(later, stats=stats)
