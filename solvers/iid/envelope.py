"""Problem (3), exactly: the most samples that a round of each length can collect.

Taking devices in Theorem 1's order, G_k(V) = max(G_{k-1}(V), G_{k-1}(V - M_k) + C_k (V - M_k)).
Each G_k is the upper envelope of lines c V - Q, one for each set that is best at some V.
"""

import math
from dataclasses import dataclass

import numpy as np

from wflopt.core import Fleet, Floats, Goal, Rows
from wflopt.core.arrays import Flags
from wflopt.solvers.compiled import compiled
from wflopt.solvers.iid.shortlist import line_values, undominated
from wflopt.solvers.interrupts import holding_interrupts
from wflopt.solvers.options import Options

_LINES_PER_CALL = 3_000_000
"""Compiled code cannot be interrupted, so it returns to Python after this much work."""
_BYTES_PER_LINE = 100


@dataclass(frozen=True)
class Envelope:
    """From `begin[k]` seconds on, the best set collects `rate[k]` V - `lost[k]` samples."""

    rate: Floats
    lost: Floats
    begin: Floats
    longest: float
    """The envelope holds for rounds up to this length."""
    devices: Rows
    upload_time: Floats
    switches: Floats
    """For each device in turn, the round times at which taking it starts and stops being best."""
    switch_count: Rows

    def samples(self, round_time: Floats) -> Floats:
        """The most samples that rounds of these lengths can collect."""
        line = np.searchsorted(self.begin, round_time, side="right") - 1
        return np.where(line < 0, 0.0, self.rate[line] * round_time - self.lost[line])

    def best_line(self, goal: Goal) -> tuple[int, float]:
        """The line with the least objective, and that objective."""
        values = line_values(goal, self.rate, self.lost)
        return int(values.argmin()), float(values.min())

    def order(self, line: int) -> Rows:
        """The devices of a line, in upload order."""
        begin = self.begin[line]
        end = self.begin[line + 1] if line + 1 < len(self.begin) else self.longest
        inside = (begin + min(end, 3 * begin)) / 2
        taken: Flags = _trace_back(self.upload_time, self.switches, self.switch_count, inside)
        return self.devices[taken]


def tradeoff_curve(fleet: Fleet, longest: float = math.inf) -> Envelope:
    """The whole curve of samples against round time, for rounds of up to `longest` seconds.
    It leaves out `max_batch`, under which it is only an upper bound."""
    return envelope(fleet, undominated(fleet, longest), 0.0, longest, Options(math.inf))


def envelope(
    fleet: Fleet, devices: Rows, shortest: float, longest: float, options: Options
) -> Envelope:
    """G_n between two round times. Raises LimitReachedError at a limit of `options`."""
    rate, upload_time = fleet.rate[devices], fleet.upload_time[devices]
    # G_k is read at V less the uploads of later devices, and so never below this.
    floor = shortest - (upload_time[::-1].cumsum()[::-1] - upload_time) * (1 + 1e-9)
    lines = np.array([[0.0, 0.0, -math.inf]])
    switch_count = np.zeros(len(devices), dtype=np.int64)
    switches, done, stored = [np.empty(0)], 0, 0
    while done < len(devices):
        options.check_limits(_BYTES_PER_LINE * len(lines) + stored)
        with holding_interrupts():
            lines, found, done = _add_devices(
                lines, rate, upload_time, floor, longest, done, switch_count
            )
        switches.append(found)
        stored += 2 * found.nbytes
    total_rate, lost, begin = lines[lines[:, 0] > 0].T
    return Envelope(
        *(total_rate, lost, np.maximum(begin, shortest), longest),
        *(devices, upload_time, np.concatenate(switches), switch_count),
    )


@compiled
def _add_devices(
    lines: Floats,
    rate: Floats,
    upload_time: Floats,
    floor: Floats,
    longest: float,
    device: int,
    switch_count: Rows,
) -> tuple[Floats, Floats, int]:
    switches = [0.0][:0]
    work = 0
    while device < len(rate) and work < _LINES_PER_CALL:
        work += len(lines)
        lines, takes = _merge(lines, rate[device], upload_time[device], longest)
        taking = False
        for line in range(len(lines)):
            if takes[line] != taking:
                taking = takes[line]
                switches.append(lines[line, 2])
                switch_count[device] += 1
        first = 0
        while first + 1 < len(lines) and lines[first + 1, 2] <= floor[device]:
            first += 1
        lines = lines[first:]
        device += 1
    return lines, np.array(switches), device


@compiled
def _merge(lines: Floats, rate: float, upload_time: float, longest: float) -> tuple[Floats, Flags]:
    """The envelope of the rows (c, Q, begin) without the device and with it, and which take it."""
    size = len(lines)
    merged, takes = np.empty((2 * size, 3)), np.empty(2 * size, dtype=np.bool_)
    without, with_it, top = 0, 0, -1
    while with_it < size:  # Both kinds come by rising slope, and the steepest has the device.
        slope = lines[with_it, 0] + rate
        take = without == size or slope < lines[without, 0]
        if take:
            lost = lines[with_it, 1] + upload_time * slope
            with_it += 1
        else:
            slope, lost = lines[without, 0], lines[without, 1]
            without += 1
        begin = -math.inf
        while top >= 0:
            # A parallel line gives plus or minus infinity, and an equal one NaN.
            begin = (lost - merged[top, 1]) / (slope - merged[top, 0])
            if not begin <= merged[top, 2]:
                break
            top -= 1
        if begin <= longest and begin < math.inf:
            top += 1
            merged[top, 0], merged[top, 1], merged[top, 2] = slope, lost, begin
            takes[top] = take
    return merged[: top + 1], takes[: top + 1]


@compiled
def _trace_back(
    upload_time: Floats, switches: Floats, switch_count: Rows, round_time: float
) -> Flags:
    taken = np.zeros(len(upload_time), dtype=np.bool_)
    end = len(switches)
    for device in range(len(upload_time) - 1, -1, -1):
        for switch in switches[end - switch_count[device] : end]:
            taken[device] ^= switch <= round_time
        end -= switch_count[device]
        if taken[device]:
            round_time -= upload_time[device]
    return taken
