"""Coefficients, bounds and forced pairs of the non-IID models, for both tools."""

import math
from typing import NamedTuple

import numpy as np

from wflopt.closed_form.noniid import balance_point
from wflopt.core import Flags, Floats
from wflopt.core.tolerances import LONG_ROUNDING
from wflopt.formulations.data.constraints import allowed_round_of_all
from wflopt.formulations.data.precedence import Precedence
from wflopt.formulations.data.scaling import LEAST_BIG_M, PAD, Scaled

_MOST_COEFFICIENT = 1e5
_CROWDING_STARTS = np.array([0.5, 0.8, 0.95, 1.0, 1.05, 1.25, 2.0])
"""Where the crowding rows are tight, as multiples of the reference schedule's first start."""


class Crowding(NamedTuple):
    """The valid rows weight @ loss + slope * first_start >= floor."""

    weight: Floats
    slope: Floats
    floor: Floats


def urgency_of_all(data: Scaled) -> Floats:
    """a_i = A q_i^2 / C_i, with everyone taking part."""
    weight = data.instance.fleet.weight
    urgency: Floats = data.loss_weight * (weight / weight.sum()) ** 2 / data.rate
    return urgency


def spare_time(data: Scaled) -> float:
    """What a deadline leaves for the first start, with everyone taking part."""
    deadline = data.instance.goal.deadline or math.inf
    return (deadline - data.instance.least_upload_time) / data.time_unit


def batch_data(data: Scaled) -> tuple[Floats, Floats]:
    """For one unit of each `scaled_batch`: the time to compute it, and the root of A over it."""
    unit = data.batch_unit / data.sample_unit
    return unit / data.rate, np.sqrt(data.loss_weight / unit)


class OrderData:
    """The first start may be a millionth of the last, so each start has a unit of its own."""

    def __init__(self, data: Scaled) -> None:
        weight, reference = data.instance.fleet.weight, data.reference.schedule
        self.share, urgency = weight / weight.sum(), urgency_of_all(data)
        self.least_loss = data.loss_weight * self.share**2 / data.max_batch
        """The loss at the cap."""
        if data.deadline is not None:
            cost_if_first = urgency / spare_time(data)
        else:
            cost_if_first = 2 * np.sqrt(urgency * data.time_weight)
        may_go_first = cost_if_first + (self.least_loss.sum() - self.least_loss) <= data.cutoff
        self.precedence, least, most = _narrowed(data, urgency, may_go_first)
        self.forced_wait = data.upload_time @ self.precedence.forced
        """The uploads that must come before each device."""

        start = np.empty(data.size)
        start[reference.order] = reference.upload_start / data.time_unit
        self.first_start_unit = float(start.min())
        self.first_start_range = least / self.first_start_unit, most / self.first_start_unit
        # No coefficient M_j / unit_i may be so large that a solver's rounding decides the order.
        longest_rival = (self.precedence.undecided * data.upload_time).max(axis=1)
        self.start_unit = np.maximum(start, longest_rival / _MOST_COEFFICIENT)
        """As a rule, each device's start in the reference schedule."""

        behind_the_first = np.where(may_go_first, 0, data.upload_time[may_go_first].min())
        least_wait = np.maximum(self.forced_wait, behind_the_first)
        self.least_start = (least + least_wait) / self.start_unit * (1 - PAD)
        self.root_urgency = np.sqrt(urgency / self.start_unit)
        """The square root of a_i, for a start in the device's own unit."""
        self.crowding = _crowding(urgency, data.upload_time, self.first_start_unit, least, most)


def _narrowed(
    data: Scaled, urgency: Floats, may_go_first: Flags
) -> tuple[Precedence, float, float]:
    """The forced pairs, and the least and the most first start. Forced pairs narrow the starts,
    and narrower starts force more pairs."""
    precedence = _precedence(data, urgency)
    if may_go_first.sum() == 1:
        precedence = precedence.with_first(int(may_go_first.argmax()))
    while True:
        forced_wait = data.upload_time @ precedence.forced
        longest_wait = data.upload_time @ precedence.possible
        least, most = _first_start_range(data, urgency, forced_wait, longest_wait)
        if data.instance.constraints and data.has_cutoff:
            least, most = _nearest_allowed(data, least, most)
        if not data.dominance:
            return precedence, least, most
        windows = (least + forced_wait, most + longest_wait)
        narrower = precedence.within_windows(urgency, data.upload_time, *windows)
        if (narrower.forced == precedence.forced).all():
            return precedence, least, most
        precedence = narrower


def _first_start_range(
    data: Scaled, urgency: Floats, forced_wait: Floats, longest_wait: Floats
) -> tuple[float, float]:
    if data.deadline is not None:
        spare = spare_time(data)
        may_be_shorter = data.has_rows_on_batches or not data.has_cutoff  # The latter by an edit.
        return (0.0 if may_be_shorter else spare), spare
    if not data.dominance:
        return urgency.min() / data.cutoff, data.cutoff / data.time_weight
    least = _balance(urgency, longest_wait, data.time_weight)
    least = max(least, math.sqrt(urgency.min() / data.time_weight))
    return least * (1 - PAD), _balance(urgency, forced_wait, data.time_weight) * (1 + PAD)


def _nearest_allowed(data: Scaled, least: float, most: float) -> tuple[float, float]:
    """The cost is convex in the first start, so constraints move it to the nearest they allow."""
    allowed = np.array(allowed_round_of_all(data.instance)) - data.instance.least_upload_time
    least, most = np.clip([least, most], *(allowed / data.time_unit)).tolist()
    least, most = least * (1 - PAD) - LONG_ROUNDING, most * (1 + PAD) + LONG_ROUNDING
    return max(least, 0), min(most, spare_time(data))


def _crowding(
    urgency: Floats, upload_time: Floats, first_start_unit: float, least: float, most: float
) -> Crowding:
    """Fractional binaries let every device start in the middle of the round. These rows do not:
    a group's sum of M_i / s_i is least when it uploads last, shortest upload first. That least
    value is convex in t, so its tangents are valid. The groups are the base order's suffixes."""
    ratio = urgency / upload_time
    first_starts = np.unique(np.clip(first_start_unit * _CROWDING_STARTS, least, most))
    weights, slopes, floors = [], [], []
    for threshold in np.unique(ratio):
        group = ratio >= threshold
        uploads = np.sort(upload_time[group])
        wait = np.concatenate(([upload_time[~group].sum()], uploads[:-1])).cumsum()
        for first_start in first_starts:
            terms = threshold * uploads / (first_start + wait)
            slope = (terms / (first_start + wait)).sum()
            weights.append(np.where(group, threshold / ratio, 0))
            slopes.append(slope * first_start_unit)
            floors.append(terms.sum() + slope * first_start)
    return Crowding(np.array(weights), np.array(slopes), np.array(floors))


class SelectionData:
    def __init__(self, data: Scaled) -> None:
        weight = data.instance.fleet.weight
        self.precedence = _precedence(data, weight**2 / data.rate)
        self.least_share = weight / weight.sum()
        """Each device's share when everyone takes part."""
        self.pair_share = weight[:, None] / (weight[:, None] + weight)
        """pair_share[i, j] = p_i / (p_i + p_j), which keeps the rows on shares near 1."""
        self.root_urgency = np.sqrt(data.loss_weight / data.rate)
        self.root_loss_at_cap = np.sqrt(data.loss_weight / data.max_batch)  # 0 without a cap.
        latest = data.horizon
        if data.deadline is None and data.longest_round is None and not data.may_lengthen_the_round:
            latest = min(latest, data.latest_useful_start * (1 + PAD))
        self.latest_first_start = max(latest, LEAST_BIG_M)


def _precedence(data: Scaled, urgency: Floats) -> Precedence:
    if data.dominance:
        return Precedence.by_dominance(urgency, data.upload_time)
    return Precedence.free(data.size)


def _balance(urgency: Floats, wait: Floats, time_weight: float) -> float:
    shortest_first = np.argsort(wait)
    return balance_point(urgency[shortest_first], wait[shortest_first], time_weight)
