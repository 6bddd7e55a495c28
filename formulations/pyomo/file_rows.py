"""Linear rows that stand in for a Pyomo model's cones at every set and order, for an export.

A solve adds tangents only where it finds them missing. A file gets no such help, so it needs them
wherever an edit may lead. Between two tangents whose slopes have the ratio r, the row for
x >= z^2 / y falls short by at most ((r - 1) / (r + 1))^2 of x.
"""

import math
from itertools import pairwise
from typing import Any

import numpy as np
import pyomo.environ as pyo

from wflopt.core import Floats
from wflopt.formulations.data.constraints import moves_batches
from wflopt.formulations.data.iid import StrongData
from wflopt.formulations.data.noniid import SelectionData, batch_data, spare_time, urgency_of_all
from wflopt.formulations.data.scaling import REFERENCE_COST, Scaled, scaled_charges
from wflopt.formulations.pyomo.cone import SHORTFALL, Cone, Span
from wflopt.formulations.pyomo.model import PyomoModel

TIME_ROOM = 10.0
"""The rows also cover computing times up to this many times shorter than the best ones."""
_COARSE_SHORTFALL = 0.25  # Slopes a factor of 3 apart, for cones that exact rows also hold.
# A flatter tangent bounds a negligible cost. Steeper ones have coefficients that solvers drop.
_LEAST_SLOPE, _MOST_SLOPE = 1e-4, 1e7
_TINY_START = 1e-4
"""With tangents at a start below this share of the round, HiGHS can call a file infeasible."""
_MOST_SLOPE_UNDER_CONSTRAINTS = 1e5
"""A loss that needs a steeper tangent is thousands of times the reference schedule's cost."""
_CLEARLY_POSITIVE = 1e-3


def cover_cones(built: PyomoModel) -> None:
    """Add the rows to a model that was built without dominance."""
    model, spans = built.model, built.prepare_file(built)
    model.cover = pyo.Constraint(pyo.Any)
    instance = built.data.instance
    if instance.integer and not instance.pooled:
        spans |= _for_whole_batches(built.data)
    for cone in built.cones:
        span = spans.get(cone.name, Span(_LEAST_SLOPE, _MOST_SLOPE))
        if moves_batches(instance) and cone.family in ("loss", "batch_loss"):
            # The loss may be far from what is best for its set and order alone.
            span = span._replace(least=_LEAST_SLOPE, most=_MOST_SLOPE_UNDER_CONSTRAINTS)
        for number, slope in enumerate(_slopes(span)):
            model.cover[cone.name, number] = _balanced_tangent(cone, slope)


def forbid_zero_batches(built: PyomoModel) -> None:
    """For an instance without a schedule. To tangents, a batch of 0 is dear but possible, so
    without these rows a solver might find one."""
    model, instance = built.model, built.data.instance
    if instance.integer or not built.data.has_rows_on_batches:
        return
    if instance.pooled:
        samples = pyo.quicksum(model.scaled_batch.values())
        model.some_batch = pyo.Constraint(expr=samples >= _CLEARLY_POSITIVE)
        return

    @model.Constraint(model.DEVICES)
    def some_batch(m: Any, i: int) -> Any:
        return m.scaled_batch[i] >= _CLEARLY_POSITIVE * (m.selected[i] if instance.selects else 1)


def objective_size(data: Scaled) -> float:
    """About that of the reference schedule, in the instance's units."""
    return REFERENCE_COST * data.cost_unit + abs(data.instance.fixed_cost)


def bound_whole_batches(built: PyomoModel) -> None:
    """In an MPS file, Pyomo bounds an integer by 1e21 if nothing else does, and GLPK then errs."""
    most = np.ceil(_most_samples(built.data))
    for i in built.data.counted.tolist():
        built.model.whole_batch[i].setub(most[i])


def _most_samples(data: Scaled) -> Floats:
    """The ordering model has no horizon. It gets a first start far beyond any that is best."""
    if data.instance.selects or data.deadline is not None:
        longest = data.horizon
    else:
        first_start = max(data.latest_useful_start, REFERENCE_COST / data.time_weight)
        longest = TIME_ROOM * first_start + data.upload_time.sum()
    most: Floats = np.minimum(data.rate * longest, data.max_batch) * data.sample_unit
    return most


def _slopes(span: Span) -> list[float]:
    least, most = np.clip([span.least, span.most], _LEAST_SLOPE, _MOST_SLOPE)
    root = math.sqrt(span.shortfall)
    steps = math.ceil(abs(math.log(most / least)) / math.log((1 + root) / (1 - root)))
    return list(np.geomspace(least, most, steps + 1).tolist())


def _balanced_tangent(cone: Cone, slope: float) -> Any:
    """A steep tangent is divided by its slope, so that no coefficient is that slope squared."""
    if slope <= 1:
        return cone.tangent(slope)
    return cone.x / slope >= 2 * cone.z - slope * cone.y


def _least_samples(data: Scaled) -> float:
    """No set collects less at its best round time than the worst device does alone."""
    if data.deadline is None:
        alone = np.sqrt(data.loss_weight * data.rate / data.time_weight)
    else:
        alone = data.rate * (data.deadline - data.upload_time)
    return float(np.minimum(alone, data.max_batch)[alone > 0].min())


def _for_whole_batches(data: Scaled) -> dict[str, Span]:
    """In problem (5), a batch is between one sample and what the longest round allows."""
    weight, (_, root_loss) = data.instance.fleet.weight, batch_data(data)
    least_share = weight / weight.sum()
    most_share = 1 if data.instance.selects else least_share
    least = root_loss * least_share * data.batch_unit / _most_samples(data)
    most = np.minimum(root_loss * most_share * data.batch_unit, _MOST_SLOPE_UNDER_CONSTRAINTS)
    return {f"batch_loss_{i}": Span(least[i], most[i]) for i in range(data.size)}


def for_total_batch(built: PyomoModel) -> dict[str, Span]:
    """The textbook and free-order models have one cone, whose y is the total batch."""
    data = built.data
    if data.total_batch is not None:
        return {}
    root = math.sqrt(data.loss_weight)
    most = TIME_ROOM * root / _least_samples(data)
    if data.instance.integer:
        most = min(most, root * data.sample_unit)  # The total is at least one sample.
    return {"loss": Span(root / data.largest_batch.sum(), most)}


def for_strong(built: PyomoModel) -> dict[str, Span]:
    data, constants = built.data, StrongData(built.data)
    _add_exact_delay(built.model, data, constants)
    root_cost = math.sqrt(REFERENCE_COST)  # A cone whose x is no cost has it in its slope.
    # A tail over the total rate is at most M / C of the device at which the tail begins.
    steepest = root_cost * constants.tail_factor * data.upload_time / data.rate
    flattest = root_cost * constants.tail_factor * data.upload_time.min() / constants.most_rate
    spans = {
        f"delay_{i}": Span(flattest[i], steepest[i], _COARSE_SHORTFALL) for i in range(data.size)
    }
    if data.total_batch is not None:
        return spans
    low, high = math.sqrt(constants.least_rate), math.sqrt(constants.most_rate)
    root_weight = math.sqrt(data.loss_weight)
    share = SHORTFALL / 4  # The three cones form a chain, in which the second counts twice.
    spans["root_rate"] = Span(root_cost * low, root_cost * high, share)
    spans["inverse_root"] = Span(root_cost / high, root_cost / low, share)
    spans["loss"] = Span(
        root_weight / (high * data.horizon),
        TIME_ROOM * root_weight * high / _least_samples(data),
        share,
    )
    return spans


def _add_exact_delay(model: Any, data: Scaled, constants: StrongData) -> None:
    """Q/c = sum of x_i C_i T_i / c, and T_i / c is linear in `selected_per_rate`.

    These 2 n rows are exact for a binary x, where tangents would take hundreds for each device,
    and still fail under a deadline that leaves little time to compute. C_i T_i / c is at most M_i
    along Theorem 1's order, so M_i serves as the big-M.
    """
    following = dict(pairwise(constants.order.tolist()))
    model.tail_per_rate = pyo.Var(model.DEVICES, domain=pyo.NonNegativeReals)
    model.lost_time = pyo.Var(model.DEVICES, domain=pyo.NonNegativeReals)

    @model.Constraint(model.DEVICES)
    def tail_per_rate_sum(m: Any, i: int) -> Any:
        rest = m.tail_per_rate[following[i]] if i in following else 0
        return m.tail_per_rate[i] == rest + data.upload_time[i] * m.selected_per_rate[i]

    @model.Constraint(model.DEVICES)
    def lost_if_selected(m: Any, i: int) -> Any:
        unless_selected = data.upload_time[i] * (1 - m.selected[i])
        return m.lost_time[i] >= data.rate[i] * m.tail_per_rate[i] - unless_selected

    model.exact_computing_time = pyo.Constraint(
        expr=model.computing + pyo.quicksum(model.lost_time.values()) <= model.scaled_round_time
    )


def _add_loss_if_first(model: Any, data: Scaled) -> None:
    """A deadline fixes the first start, so one exact row gives each device's loss in first place.
    The tangents then need to cover only the later places."""
    loss = urgency_of_all(data) / spare_time(data)

    @model.Constraint(model.DEVICES)
    def loss_if_first(m: Any, i: int) -> Any:
        ahead = sum(m.before[j, i] for j in m.DEVICES if j != i)
        return m.loss[i] >= loss[i] * (1 - ahead)


def for_ordering(built: PyomoModel) -> dict[str, Span]:
    data = built.data
    urgency = urgency_of_all(data)
    uploads = float(data.upload_time.sum())
    if data.deadline is None:
        # At an order's best timing, the a_i / s_i^2 of those below their caps sum to at most B.
        earliest = np.sqrt(urgency / data.time_weight) / TIME_ROOM
        latest = TIME_ROOM * math.sqrt(urgency.sum() / data.time_weight) + uploads
    else:
        earliest = np.full(data.size, spare_time(data))
        if spare_time(data) < _TINY_START:
            _add_loss_if_first(built.model, data)
            earliest += data.upload_time.min()
        latest = data.deadline
    slope_times_start: Floats = np.sqrt(urgency * built.start_unit)
    least, most = slope_times_start / latest, slope_times_start / earliest
    return {f"loss_{i}": Span(least[i], most[i]) for i in range(data.size)}


def for_selection(built: PyomoModel) -> dict[str, Span]:
    data, constants = built.data, SelectionData(built.data)
    least_share, at_cap = constants.least_share, constants.root_loss_at_cap
    least_z = constants.root_urgency * least_share
    if data.deadline is None:
        # The slope squared is a_i / s_i^2, which is at most B at an order's best timing.
        most = np.full(data.size, math.sqrt(data.time_weight))
    else:
        # A start may be as near 0 as it likes, but then the loss, which is the slope times z,
        # is more than any device costs alone.
        dearest_alone = data.loss_weight / _least_samples(data) + np.ptp(data.drift)
        charges = scaled_charges(data)
        dearest_alone += charges.selected.max() + charges.left_out.sum()
        # A rule or an edit may force in devices whose uploads all but fill the round.
        most = np.maximum(dearest_alone / least_z, _MOST_SLOPE_UNDER_CONSTRAINTS / TIME_ROOM)
    spans = {}
    for i in range(data.size):
        spans[f"loss_{i}"] = Span(least_z[i] / data.horizon, TIME_ROOM * most[i])
        spans[f"cap_{i}"] = Span(at_cap[i] * least_share[i], at_cap[i])
    return spans
