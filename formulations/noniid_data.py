"""Coefficients, bounds and forced pairs of the non-IID models, for both tools."""

import math
from dataclasses import dataclass

import numpy as np

from wflopt.closed_form.noniid import balance_point
from wflopt.core import Deadline, Floats
from wflopt.formulations.precedence import Precedence
from wflopt.formulations.scaling import LEAST_BIG_M, PAD, Scaled

_MOST_COEFFICIENT = 1e5
_CROWDING_LEADS = np.array([0.5, 0.8, 0.95, 1.0, 1.05, 1.25, 2.0])


@dataclass(frozen=True)
class OrderData:
    """The first start may be a millionth of the last, so each start has a unit of its own."""

    precedence: Precedence
    start_unit: Floats
    """Each device's start in the known schedule."""
    lead_unit: float
    """The known schedule's first start."""
    lead_range: tuple[float, float]
    """Bounds on the first start t, in its unit."""
    forced_wait: Floats
    """The uploads that must come before each device."""
    least_start: Floats
    """In each device's own unit."""
    root_urgency: Floats
    """The square root of a_i, for a start in the device's own unit."""
    least_loss: Floats
    """The loss at the cap."""
    crowding_weight: Floats
    crowding_slope: Floats
    crowding_floor: Floats
    """Valid rows: weight @ loss + slope * lead >= floor."""


def order_data(data: Scaled) -> OrderData:
    fleet, known = data.instance.fleet, data.known.schedule
    share = fleet.weight / fleet.weight.sum()
    urgency = data.loss_weight * share**2 / data.rate
    unit = np.empty(data.size)
    unit[known.order] = known.upload_start / data.time_unit
    lead_unit = float(unit.min())

    if isinstance(data.instance.goal, Deadline):
        cost_if_first = urgency / lead_unit
    else:
        cost_if_first = 2 * np.sqrt(urgency * data.time_weight)
    least_loss = data.loss_weight * share**2 / data.max_batch
    may_lead = cost_if_first + (least_loss.sum() - least_loss) <= data.cutoff
    precedence = _precedence(data, urgency)
    if may_lead.sum() == 1:
        precedence = precedence.with_first(int(may_lead.argmax()))

    while True:  # Forced pairs narrow the starts, and narrower starts force more pairs.
        forced_wait = data.upload_time @ precedence.forced
        longest_wait = data.upload_time @ precedence.possible
        least, most = _lead_range(data, urgency, forced_wait, longest_wait)
        if not data.dominance:
            break
        windows = (least + forced_wait, most + longest_wait)
        narrower = precedence.within_windows(urgency, data.upload_time, *windows)
        if (narrower.forced == precedence.forced).all():
            break
        precedence = narrower
    # No coefficient M_j / unit_i may be so large that a solver's rounding decides the order.
    unit = np.maximum(
        unit, (precedence.undecided * data.upload_time).max(axis=1) / _MOST_COEFFICIENT
    )
    behind_leader = np.where(may_lead, 0, data.upload_time[may_lead].min())
    return OrderData(
        precedence,
        unit,
        lead_unit,
        (least / lead_unit, most / lead_unit),
        forced_wait,
        (least + np.maximum(forced_wait, behind_leader)) / unit * (1 - PAD),
        np.sqrt(urgency / unit),
        least_loss,
        *_crowding_rows(urgency, data.upload_time, lead_unit, (least, most)),
    )


def _lead_range(
    data: Scaled, urgency: Floats, forced_wait: Floats, longest_wait: Floats
) -> tuple[float, float]:
    if data.deadline is not None:
        spare = float(data.known.schedule.upload_start[0]) / data.time_unit
        return (spare if data.uses_known_cost else 0.0), spare  # An edit may shorten the round.
    if not data.dominance:
        return urgency.min() / data.cutoff, data.cutoff / data.time_weight
    least = _balance(urgency, longest_wait, data.time_weight)
    least = max(least, math.sqrt(urgency.min() / data.time_weight))
    return least * (1 - PAD), _balance(urgency, forced_wait, data.time_weight) * (1 + PAD)


def _crowding_rows(
    urgency: Floats, upload_time: Floats, lead_unit: float, lead_range: tuple[float, float]
) -> tuple[Floats, Floats, Floats]:
    """Fractional binaries let every device start in the middle of the round. These rows do not:
    a group's sum of M_i / s_i is least when it uploads last, shortest upload first. That least
    value is convex in t, so its tangents are valid. The groups are the base order's suffixes."""
    ratio = urgency / upload_time
    leads = np.unique(np.clip(lead_unit * _CROWDING_LEADS, *lead_range))
    weights, slopes, floors = [], [], []
    for threshold in np.unique(ratio):
        group = ratio >= threshold
        uploads = np.sort(upload_time[group])
        wait = np.concatenate(([upload_time[~group].sum()], uploads[:-1])).cumsum()
        for lead in leads:
            terms = threshold * uploads / (lead + wait)
            slope = (terms / (lead + wait)).sum()
            weights.append(np.where(group, threshold / ratio, 0))
            slopes.append(slope * lead_unit)
            floors.append(terms.sum() + slope * lead)
    return np.array(weights), np.array(slopes), np.array(floors)


@dataclass(frozen=True)
class SelectionData:
    precedence: Precedence
    least_share: Floats
    """Each device's share when everyone takes part."""
    pair_share: Floats
    """pair_share[i, j] = p_i / (p_i + p_j), which keeps the rows on shares near 1."""
    root_urgency: Floats
    """The square root of A / C_i."""
    longest_lead: float


def selection_data(data: Scaled) -> SelectionData:
    weight = data.instance.fleet.weight
    longest_lead = data.horizon
    if data.deadline is None and data.longest_round is None:
        slowest = math.sqrt(data.loss_weight / (data.time_weight * data.rate.min()))
        longest_lead = min(longest_lead, slowest * (1 + PAD))
    return SelectionData(
        _precedence(data, weight**2 / data.rate),
        weight / weight.sum(),
        weight[:, None] / (weight[:, None] + weight),
        np.sqrt(data.loss_weight / data.rate),
        max(longest_lead, LEAST_BIG_M),
    )


def _precedence(data: Scaled, urgency: Floats) -> Precedence:
    if data.dominance:
        return Precedence.by_dominance(urgency, data.upload_time)
    return Precedence.free(data.size)


def _balance(urgency: Floats, wait: Floats, time_weight: float) -> float:
    shortest_first = np.argsort(wait)
    return balance_point(urgency[shortest_first], wait[shortest_first], time_weight)
