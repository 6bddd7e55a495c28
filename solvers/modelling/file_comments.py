"""What the first lines of a model's file say: how exact it is, and its units."""

import textwrap

from wflopt.core import Result, Status
from wflopt.formulations.pyomo.file_rows import TIME_ROOM, objective_size
from wflopt.formulations.pyomo.model import PyomoModel

_COARSE_BELOW = 1e-2
"""HiGHS stops within 1e-6 of the optimum. Below this, that is more than its relative gap."""
_COMMENT_WIDTH = 90
"""Some readers refuse a long line."""


def first_lines(
    built: PyomoModel, method: str, result: Result, scale: float, *, cones: bool, dominance: bool
) -> list[str]:
    data = built.data
    lines = [f"wflopt {method}: {data.instance.describe()}"]
    if scale == 1:
        lines.append("The objective is in the instance's own units.")
    else:
        lines.append(f"The objective is the instance's times {scale:.0e}: divide it by that.")
    if dominance:
        lines.append("Do not edit: dominance rules and bounds here hold only for this very model.")
    if cones:
        lines.append("Each row named cone is a rotated cone, z^2 <= x y, which is convex.")
    elif not dominance:
        lines += _lines_on_tangents(built, scale)
    elif result.status == Status.OPTIMAL:
        lines.append("The optimal value is exact, but the times are only rough.")
    elif result.status != Status.NO_SCHEDULE:
        lines.append("The solve did not finish, so the optimal value is only a lower bound.")
    if result.status == Status.NO_SCHEDULE:
        lines += textwrap.wrap(f"No schedule: {result.reason!a}.", _COMMENT_WIDTH)
    return [
        *lines,
        "Indices are zero-based rows of the fleet.",
        f"scaled_round_time is in units of {data.time_unit!r} s.",
        *_lines_on_batches(built),
        *_lines_on_constraints(built),
    ]


def _lines_on_tangents(built: PyomoModel, scale: float) -> list[str]:
    if not built.cones:
        return ["The model has no cones, so these rows are exact."]
    lines = [
        "Tangents stand in for the cones. The optimum is at most 0.1% below the true one,",
        "also after an edit of who takes part or in what order, or one that makes",
        f"computing times up to {TIME_ROOM:g} times shorter.",
    ]
    if scale * objective_size(built.data) < _COARSE_BELOW:
        lines.append("A solver's absolute gap, often 1e-6, can add up to 0.1% to that optimum.")
    if built.model.component("proven_bound") is not None:
        lines += [
            "Unedited, the optimal value is exact, but the solution is only within that 0.1%.",
            "The row proven_bound holds that value: delete it to time a solver or loosen a row.",
        ]
    return lines


def _lines_on_batches(built: PyomoModel) -> list[str]:
    data = built.data
    if built.model.component("scaled_batch") is None:
        return []
    lines = ["whole_batch is in samples."] if len(data.counted) else []
    if data.instance.pooled:
        return [*lines, f"scaled_batch is in units of {data.sample_unit!r} samples."]
    units = enumerate(data.batch_unit.tolist())
    return lines + [f"scaled_batch({i}) is in units of {unit!r} samples." for i, unit in units]


def _lines_on_constraints(built: PyomoModel) -> list[str]:
    """A name is quoted in ASCII, and only in a comment, so that no reader can take it for a row."""
    data = built.data
    if not data.instance.constraints:
        return []
    lines = ["The constraints are rescaled, and bounds follow from them: do not loosen one here."]
    if not data.horizon_is_safe:
        when = "After an edit they" if data.reference.feasible else "They"
        lines.append(f"{when} may need a longer round than scaled_round_time allows.")
    for number, name in enumerate(data.instance.constraint_rows.names):
        lines += textwrap.wrap(f"constraint({number}) is {name!a}", _COMMENT_WIDTH)
    return lines
