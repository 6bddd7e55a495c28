"""Ranges, digits and groups of the two halving models, for both tools."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from wflopt.core import Floats
from wflopt.formulations.data.encoding import Values
from wflopt.formulations.data.noniid import SelectionData
from wflopt.formulations.data.precedence import Precedence
from wflopt.formulations.data.scaling import PAD, Scaled

_CELLS = 1000
_NARROW = 0.12
"""The digits halve a range until it is this wide. The reference schedule's value is 1."""
_MOST_DIGITS = 10
_TANGENTS = 12
"""For each group, spread evenly over the upload times that it can have."""
_SHORTEST_IN_A_GROUP, _LONGEST_IN_A_GROUP = 1e-3, 2.0
"""Any other upload tightens little, and its square is too far from 1 for a solver."""


class Digits(NamedTuple):
    """A number in a range, as least + places @ digits. All digits but the last are binary."""

    least: float
    most: float

    @property
    def binaries(self) -> int:
        halvings = math.ceil(math.log2((self.most - self.least) / _NARROW))
        return min(max(halvings, 1), _MOST_DIGITS)

    @property
    def places(self) -> Floats:
        """A half of the range, a quarter, and so on. The last place fills what is left."""
        halves = (self.most - self.least) / 2.0 ** np.arange(1, self.binaries + 1)
        return np.append(halves, halves[-1])

    def of(self, number: float) -> list[int]:
        """Its binary digits."""
        rest, digits = number - self.least, []
        for place in self.places[:-1]:
            digits.append(int(rest >= place))
            rest -= digits[-1] * place
        return digits


class HalvingData:
    """Arrays are by row. A `weight` is in units of the reference schedule's total weight."""

    def __init__(self, data: Scaled) -> None:
        weight = data.instance.fleet.weight
        self.weight = weight / weight[data.reference.schedule.order].sum()
        self.round, least_rate = _round_range(data)
        self.scale = _scale_range(data, self.weight, self.round.most, least_rate)
        """The range of 1 over the total weight."""
        self.upload_time = np.minimum(data.upload_time, 2 * self.round.most)
        """A longer upload fits no better, and its square could be too large for a solver."""

        if data.instance.pooled:
            self.precedence, gain = Precedence.free(data.size), data.rate
        else:
            self.precedence, gain = SelectionData(data).precedence, self.weight**2 / data.rate
        if data.has_cutoff:  # Otherwise an edit may mention any pair.
            fit = np.add.outer(data.upload_time, data.upload_time) <= self.round.most * (1 + PAD)
            self.precedence = replace(self.precedence, fit_together=fit)

        last_first = np.argsort(-gain / data.upload_time, kind="stable")
        longest = min(_LONGEST_IN_A_GROUP, self.round.most)
        in_groups = (data.upload_time >= _SHORTEST_IN_A_GROUP) & (data.upload_time <= longest)
        self.joining = last_first[in_groups[last_first]]
        """Each group is the one before it, and the next of these devices."""
        fullest = np.minimum(self.upload_time[self.joining].cumsum(), longest)
        self.touching = np.outer(fullest, np.arange(1, _TANGENTS + 1) / _TANGENTS)
        """For each group in that order, the upload times at which its rows are tight."""

    def encode(self, values: Values) -> Values:
        """The digits of a schedule, from its values of the other variables."""
        return {
            "round_digit": self.round.of(values["scaled_round_time"]),
            "scale_digit": self.scale.of(1 / (self.weight @ values["selected"])),
        }


def _round_range(data: Scaled) -> tuple[Digits, float]:
    """The round times that an optimum can have, and the least total rate that it needs.

    No loss is below A over the total batch, in any of the problems.
    """
    if not data.has_cutoff:
        return Digits(0.0, data.horizon), 0.0
    grid = np.linspace(0, data.horizon, _CELLS + 1)
    short, long = grid[:-1], grid[1:]
    spare = data.most_paid - data.time_weight * short
    with np.errstate(divide="ignore", invalid="ignore"):
        needed = np.where(spare > 0, data.total_batch or data.loss_weight / spare, math.inf)
    possible = np.flatnonzero(needed <= _most_samples(data, long) * (1 + PAD))
    if len(possible) == 0:  # The horizon was set from outside, and is too short.
        return Digits(0.0, data.horizon), 0.0
    least_rate = float((needed / long)[possible].min())
    return Digits(short[possible[0]], long[possible[-1]]), least_rate


def _most_samples(data: Scaled, round_time: Floats) -> Floats:
    """A device that holds the channel at the time t has at most t C / M samples for each second of
    that. So give the last seconds to the largest C / M, and let the first device upload in part."""
    ratio = data.rate / data.upload_time
    last_first = np.argsort(-ratio)
    upload_time = data.upload_time[last_first]
    end = np.maximum(round_time[:, None] - (upload_time.cumsum() - upload_time), 0)
    held = np.minimum(end, upload_time)
    samples: Floats = (held * (end - held / 2)) @ ratio[last_first]
    return samples


def _scale_range(data: Scaled, weight: Floats, longest: float, least_rate: float) -> Digits:
    """With fractions of devices: the most weight that fits into the longest round, and the least
    that has the total rate."""

    def filled(order: Floats, size: Floats, room: float) -> float:
        sizes, weights = (np.append(0, one[order.argsort()].cumsum()) for one in (size, weight))
        return float(np.interp(room, sizes, weights))

    lightest = max(filled(weight / data.rate, data.rate, least_rate), weight.min())
    heaviest = max(filled(data.upload_time / weight, data.upload_time, longest), lightest)
    return Digits((1 - PAD) / heaviest, (1 + PAD) / lightest)
