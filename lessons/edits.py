"""Finding the edits that the lessons' own models cannot honour."""

import math
from typing import Any

import pyomo.environ as pyo
from pyomo.common.collections import ComponentMap
from pyomo.repn import generate_standard_repn

from wflopt.core.tolerances import RULE_TOLERANCE
from wflopt.lessons import naming
from wflopt.lessons.read import Refusal

_TAUGHT_ROWS = (
    *("one_at_a_time", "compute_first", "no_batch_unless_selected"),
    *("back_to_back", "all_uploads", "tangents"),
)
_ORDER_MATTERS = (
    "singles out a phone's batch. Another upload order may then be better, and this model "
    "cannot change its order. Add the constraint to "
    'wflopt.build_model(instance, "pyomo-free-order").model, which chooses the order too.'
)
_START_MATTERS = (
    "limits a phone's start. Another upload order may then be better, and this model cannot "
    "change its order. It takes rules on who is selected, the total batch and the round time."
)
_LOSS_IS_ESTIMATED = (
    "limits m.loss, which is only the tangents' estimate of the loss. "
    "For a loss of at most L, write m.total >= A / L."
)
_PAUSE_MAY_HELP = (
    "limits a start. A pause between two uploads may then be best, and this model has none. "
    "State a rule about the order with the binaries m.before."
)
_LOSSES_ARE_ESTIMATED = "limits m.loss, which is only the tangents' estimate of each phone's loss."


def require_fixed_order(model: Any) -> None:
    """Raise a Refusal unless solving this model of lesson 3 or 4 still proves an optimum.

    For any set and round time, the order by rising rate over upload time can collect every total
    that another order can. So constraints on those three keep it best, and others may not.
    """
    batches = list(model.batch.values())
    starts = [model.start[i] for i in model.PHONES]
    losses = [model.loss] if hasattr(model, "loss") else []
    _require_no_bounds(batches, _ORDER_MATTERS)
    for row in _added_rows(model):
        factor = _factors(row)
        if len({factor.get(batch, 0) for batch in batches}) > 1:
            raise Refusal(f"The constraint {row.name} {_ORDER_MATTERS}")
    _require_untouched(model, starts, _START_MATTERS)
    _require_untouched(model, losses, _LOSS_IS_ESTIMATED)


def require_back_to_back(model: Any) -> None:
    """Raise a Refusal unless solving this model of lesson 6 still proves an optimum.

    For any order and round time, uploads back to back give each phone its latest start. So
    constraints on those two keep that best, and others may not.
    """
    _require_untouched(model, [model.first_start, *model.start.values()], _PAUSE_MAY_HELP)
    _require_untouched(model, list(model.loss.values()), _LOSSES_ARE_ESTIMATED)


def require_big_m(model: Any, horizon: float) -> None:
    """Raise a Refusal if a big-M forbids a batch that fits into a round of this length."""
    for i in model.PHONES:
        rate = abs(_factors(model.compute_first[i]).get(model.start[i], 0))
        upload_time = abs(_factors(model.one_at_a_time[i]).get(model.selected[i], 0))
        big_m = abs(_factors(model.no_batch_unless_selected[i]).get(model.selected[i], math.inf))
        largest_batch = rate * (horizon - upload_time)
        if big_m < largest_batch - RULE_TOLERANCE * rate * horizon:
            raise Refusal(
                f"The big-M of {naming.phone(i)} is {big_m:.6g}, but a round of length "
                f"{horizon:.6g} allows it a batch of {largest_batch:.6g}. "
                "That could cut off the optimum."
            )


def _require_untouched(model: Any, variables: list[Any], why: str) -> None:
    _require_no_bounds(variables, why)
    for row in _added_rows(model):
        factor = _factors(row)
        if any(variable in factor for variable in variables):
            raise Refusal(f"The constraint {row.name} {why}")


def _require_no_bounds(variables: list[Any], why: str) -> None:
    for variable in variables:
        if variable.fixed or variable.bounds != (0, None) or not variable.is_continuous():
            raise Refusal(f"The bound on {variable.name} {why}")


def _added_rows(model: Any) -> list[Any]:
    rows = model.component_data_objects(pyo.Constraint, active=True)
    return [row for row in rows if row.parent_component().name not in _TAUGHT_ROWS]


def _factors(row: Any) -> Any:
    """Each variable of a linear constraint, and what it is multiplied by."""
    terms = generate_standard_repn(row.body)
    if not terms.is_linear():
        raise Refusal(f"The constraint {row.name} is not linear, as HiGHS needs it to be.")
    return ComponentMap(zip(terms.linear_vars, terms.linear_coefs, strict=True))
