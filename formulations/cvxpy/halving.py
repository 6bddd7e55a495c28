"""Problem (3): the halving model. ../pyomo/halving.py explains each row, under the same name."""

from typing import Any

import cvxpy as cp

from wflopt.formulations.cvxpy import parts
from wflopt.formulations.cvxpy.model import CvxpyModel
from wflopt.formulations.data.halving import Digits, HalvingData
from wflopt.formulations.data.scaling import Scaled


def build(data: Scaled) -> CvxpyModel:
    built = CvxpyModel(data)
    add_times(built, HalvingData(data))
    parts.add_batches(built)
    parts.add_goal_on_total_batch(built)
    m = built.model
    built.require("compute_first", m.scaled_batch <= cp.multiply(data.rate, m.start))
    return built


def add_times(built: CvxpyModel, constants: HalvingData) -> None:
    """Who takes part, in what order, and when each starts."""
    parts.add_selection(built)
    parts.add_order_if_both(built, constants.precedence)
    if not built.data.has_cutoff:  # A needless pair only costs time, unless an edit rewards it.
        parts.add_no_other_order(built)
    _add_tails(built, constants)
    m = built.model
    round_if_selected = times_selected(built, "round", m.scaled_round_time, constants.round)
    m.start = cp.Variable(built.data.size, nonneg=True, name="start")
    built.require("start_time", m.start == round_if_selected - m.tail)
    _add_groups(built, constants)


def times_selected(built: CvxpyModel, name: str, number: Any, digits: Digits) -> Any:
    """Writes a variable in digits, and returns its product with each device's binary."""
    selected, shape = built.model.selected, (built.data.size, len(digits.places))
    binary = cp.Variable(digits.binaries, boolean=True, name=f"{name}_digit")
    digit = cp.hstack([binary, cp.Variable(bounds=[0, 1], name=f"{name}_last_digit")])
    product = cp.Variable(shape, nonneg=True, name=f"{name}_digit_if_selected")
    x, b = selected[:, None], digit[None, :]
    built.require(f"{name}_digits", number == digits.least + digits.places @ digit)
    built.require(f"{name}_product", product <= x, product <= b, product >= x + b - 1)
    return digits.least * selected + product @ digits.places


def _add_tails(built: CvxpyModel, constants: HalvingData) -> None:
    size, m, upload_time = built.data.size, built.model, constants.upload_time
    m.tail = cp.Variable(size, nonneg=True, name="tail")
    built.require("uploads_fit", upload_time @ m.selected <= m.scaled_round_time)
    own_upload, later_uploads = cp.multiply(upload_time, m.selected), m.before @ upload_time
    built.require("tail_sum", m.tail == own_upload + later_uploads)


def _add_groups(built: CvxpyModel, constants: HalvingData) -> None:
    m, joining, upload_time = built.model, constants.joining, constants.upload_time
    if len(joining) == 0:
        return
    m.group_time = cp.Variable(len(joining), nonneg=True, name="group_time")
    m.group_tails = cp.Variable(len(joining), nonneg=True, name="group_tails")
    own_time = cp.multiply(upload_time, m.selected)
    own_tail = cp.multiply(upload_time, 2 * m.tail - own_time)
    built.require("group_time_sum", _steps(m.group_time) == own_time[joining])
    built.require("group_tails_sum", _steps(m.group_tails) == own_tail[joining])
    at, tails, time = constants.touching, m.group_tails[:, None], m.group_time[:, None]
    built.require("crowding", tails >= 2 * cp.multiply(at, time) - at**2)


def _steps(running_sum: Any) -> Any:
    return cp.diff(cp.hstack([0, running_sum]))
