"""Coefficients, bounds and dominance pairs of the strong IID model, for both tools."""

import numpy as np

from wflopt.closed_form.iid import upload_order
from wflopt.core import Floats, Instance
from wflopt.core.tolerances import LONG_ROUNDING
from wflopt.formulations.data.constraints import allowed_total_rate, upper_rows
from wflopt.formulations.data.encoding import encode
from wflopt.formulations.data.scaling import PAD, Scaled

_CELLS = 4000
_MOST_COMPARISONS = 5e8
"""Of two devices in one constraint. Past this, dominance takes seconds to find."""
_LEAST_USUAL_COMPUTING = 1e-3
"""A cone that is balanced around a shorter time has coefficients too far apart."""


class StrongData:
    """Arrays are by row."""

    def __init__(self, data: Scaled) -> None:
        self.order = order = upload_order(data.instance.fleet)
        """Theorem 1's order."""
        ratio_step = np.empty(data.size)
        ratio_step[order] = np.diff(data.rate[order] / data.upload_time[order], prepend=0)
        self.tail_factor = np.sqrt(np.maximum(ratio_step, 0) / 2)
        """The square root of (r_k - r_{k-1}) / 2, with r = C / M along that order."""
        too_slow = data.upload_time > data.horizon
        self.too_slow = np.flatnonzero(too_slow)
        """Devices whose upload alone is longer than the horizon."""
        self.linear_delay = np.where(too_slow, 0, data.rate * data.upload_time / 2)
        """C_i M_i / 2."""
        computing = encode(data, data.reference.schedule)["computing"]
        self.usual_computing = max(computing, _LEAST_USUAL_COMPUTING)
        """The mean computing time in the reference schedule."""
        self.least_rate, self.most_rate = _rate_range(data)
        self.dominated = _dominance_pairs(data) if data.dominance else []
        """Pairs (i, j): some optimum that takes j also takes i."""


def _dominance_pairs(data: Scaled) -> list[tuple[int, int]]:
    """Pairs in which the first computes and uploads no slower, and adds no more to any constraint
    or to the costs, less some that others imply."""
    if data.size**2 * len(data.instance.constraints) > _MOST_COMPARISONS:
        return []
    upload_time, uses = data.upload_time, None
    if data.instance.constraints:  # What each device's taking part adds to each row.
        uses = upper_rows(data.instance).selected.toarray().T
    charge = data.instance.charges.selected - data.instance.charges.left_out
    ranked = np.lexsort((charge, upload_time, -data.rate))
    pairs = []
    for place, worse in enumerate(ranked.tolist()):
        faster = ranked[:place][::-1]
        better = faster[
            (upload_time[faster] <= upload_time[worse]) & (charge[faster] <= charge[worse])
        ]
        if uses is not None:
            better = better[(uses[better] <= uses[worse]).all(axis=1)]
        record = np.maximum.accumulate(upload_time[better])
        pairs += [(row, worse) for row in better[np.diff(record, prepend=0) > 0].tolist()]
    return pairs


def cell_bounds(instance: Instance) -> tuple[Floats, Floats]:
    """A grid over the total rate c, and for each cell a lower bound on its sets' objective.

    A set collects c V - Q samples. Filling c with fractions of devices bounds Q from below, and
    that bound divided by c never falls as c grows.
    """
    fleet, goal = instance.fleet, instance.goal
    grid = np.geomspace(fleet.rate.min(), fleet.rate.sum(), _CELLS + 1)
    low, high = grid[:-1], grid[1:]
    delay = _least_lost_samples(fleet.rate, fleet.upload_time, low) / low
    if goal.deadline is not None:
        # Rounding in the difference must not raise the bound.
        computing = goal.deadline * (1 + LONG_ROUNDING) - delay
        with np.errstate(divide="ignore"):
            return grid, goal.loss_weight / (high * np.maximum(computing, 0))
    if goal.total_batch is not None:
        return grid, goal.total_batch / high + delay
    loss_weight, time_weight = instance.loss_weight, instance.time_weight
    return grid, 2 * np.sqrt(loss_weight * time_weight / high) + time_weight * delay


def _least_lost_samples(rate: Floats, upload_time: Floats, total_rate: Floats) -> Floats:
    """Q's quadratic part is least when filled by falling C / M, its linear part by rising M."""

    def running(values: Floats) -> Floats:
        return np.concatenate(([0.0], values.cumsum()))

    fill = np.argsort(upload_time / rate)
    rates, tails = running(rate[fill]), running(upload_time[fill])
    lost = running(rate[fill] * (tails[:-1] + tails[1:]) / 2)
    whole = np.minimum(np.searchsorted(rates, total_rate, side="right"), len(rate)) - 1
    part, last = total_rate - rates[whole], fill[whole]
    quadratic = lost[whole] + part * (tails[whole] + part * upload_time[last] / rate[last] / 2)

    fill = np.argsort(upload_time)
    linear = np.interp(total_rate, running(rate[fill]), running((rate * upload_time)[fill] / 2))
    least: Floats = quadratic + linear
    return least


def _rate_range(data: Scaled) -> tuple[float, float]:
    """The least and the most total rate, in model units, that an optimum can have."""
    grid, bound = cell_bounds(data.instance)
    possible = np.flatnonzero(bound <= data.cutoff * data.cost_unit)
    least, most = grid[possible[0]], grid[possible[-1] + 1]
    if data.instance.constraints and data.has_cutoff:
        allowed = allowed_total_rate(data.instance)
        least, most = max(least, allowed.least), min(most, allowed.most)
    unit = data.sample_unit / data.time_unit
    return least / unit * (1 - PAD), most / unit * (1 + PAD)
