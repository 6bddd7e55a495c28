"""Problem (3): the most samples that a round of each length can collect.

Taking devices in Theorem 1's order, G_k(V) = max(G_{k-1}(V), G_{k-1}(V - M_k) + C_k (V - M_k)).
Each G_k is the upper envelope of lines c V - Q, one for each set that is best at some V.
Trimming each G_k gives an envelope with far fewer lines, which lies a little above the true one.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from wflopt.core import Fleet, Floats, Goal, Rows
from wflopt.core.arrays import Flags
from wflopt.core.compiled import compiled, inlined
from wflopt.solvers.base.calls import note_call
from wflopt.solvers.base.options import Options
from wflopt.solvers.iid.shortlist import undominated

_LINES_PER_CALL = 3_000_000
"""Compiled code cannot be interrupted, so it returns to Python after this much work."""
_BYTES_PER_LINE = 100
"""A line, and the two that a merge makes room for, rounded up."""
_SUM_SLACK = 1 + 1e-9
"""Covers the rounding in a long sum of upload times, so that no needed line is dropped."""

_LINE = np.dtype([("rate", np.float64), ("lost", np.float64), ("begin", np.float64)])
"""The line `rate` V - `lost`, which is the best from the round time `begin` on."""
_Lines = NDArray[np.void]
"""An upper envelope: an array of `_LINE` by rising rate."""


class _Steps(NamedTuple):
    """For each step k of the recursion: its device, and the least V at which G_k is read."""

    rate: Floats
    upload_time: Floats
    floor: Floats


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
        values = goal.line_values(self.rate, self.lost)
        return int(values.argmin()), float(values.min())

    def order(self, line: int) -> Rows:
        """The devices of a line, in upload order."""
        begin = self.begin[line]
        end = self.begin[line + 1] if line + 1 < len(self.begin) else self.longest
        # Any round time at which the line is best will do, but the last line may have no end.
        return self.order_at((begin + min(end, 3 * begin)) / 2)

    def order_at(self, round_time: float) -> Rows:
        """The devices that the recursion takes for a round of this length, in upload order."""
        taken: Flags = _trace_back(self.upload_time, self.switches, self.switch_count, round_time)
        return self.devices[taken]


def tradeoff_curve(fleet: Fleet, longest: float = math.inf) -> Envelope:
    """The most samples that a round of each length can collect, as in the problem `iid`.

    Parameters
    ----------
    fleet : Fleet
        Its `max_batch` is left out, so under caps the curve is only an upper bound.
    longest : float
        The curve holds for rounds of up to so many seconds.

    Returns
    -------
    Envelope
        Its method `samples` takes round times in seconds.

    Examples
    --------
    >>> import wflopt
    >>> fleet = wflopt.Fleet(rate=[20, 10], upload_time=[1, 5])
    >>> wflopt.tradeoff_curve(fleet).samples([1, 3, 10])
    array([  0.,  40., 220.])
    """
    note_call("tradeoff_curve")
    return envelope(fleet, undominated(fleet, longest), 0.0, longest, Options(math.inf))


def envelope(
    fleet: Fleet,
    devices: Rows,
    shortest: float,
    longest: float,
    options: Options,
    *,
    trim: float = 0.0,
    on_progress: Callable[[float], None] = lambda share: None,
) -> Envelope:
    """G_n between two round times. Raises LimitReachedError at a limit of `options`.

    With `trim`, each step may raise the envelope by that share of its height, and its lines are
    no longer those of sets. `on_progress` is told now and then what share of the steps is done.
    """
    rate, upload_time = fleet.rate[devices], fleet.upload_time[devices]
    # G_k is read at V less the uploads of later devices, and so never below this.
    later_uploads = upload_time[::-1].cumsum()[::-1] - upload_time
    steps = _Steps(rate, upload_time, floor=shortest - later_uploads * _SUM_SLACK)
    lines = np.array([(0.0, 0.0, -math.inf)], dtype=_LINE)  # The empty set.
    switch_count = np.zeros(len(devices), dtype=np.int64)
    switches, done, switch_bytes = [np.empty(0)], 0, 0
    while done < len(devices):
        options.raise_at_limit(_BYTES_PER_LINE * len(lines) + switch_bytes)
        on_progress(done / len(devices))
        lines, new_switches, done = _add_devices(lines, steps, longest, trim, done, switch_count)
        switches.append(new_switches)
        switch_bytes += 2 * new_switches.nbytes  # Joining them at the end makes a copy.
    lines = lines[lines["rate"] > 0]
    return Envelope(
        rate=np.array(lines["rate"]),
        lost=np.array(lines["lost"]),
        begin=np.maximum(lines["begin"], shortest),
        longest=longest,
        devices=devices,
        upload_time=upload_time,
        switches=np.concatenate(switches),
        switch_count=switch_count,
    )


@compiled
def _add_devices(
    lines: _Lines, steps: _Steps, longest: float, trim: float, device: int, switch_count: Rows
) -> tuple[_Lines, Floats, int]:
    """Go on with the recursion from `device`. Returns the new envelope, the switches of the
    devices added, and the next device."""
    switches = [0.0 for _ in range(0)]  # Empty, and Numba can tell its type.
    lines_merged = 0
    while device < len(steps.rate) and lines_merged < _LINES_PER_CALL:
        lines_merged += len(lines)
        lines, takes = _merge(lines, steps.rate[device], steps.upload_time[device], longest)
        taking = False
        for line in range(len(lines)):
            if takes[line] != taking:
                taking = takes[line]
                switches.append(lines[line]["begin"])
                switch_count[device] += 1
        first = 0
        while first + 1 < len(lines) and lines[first + 1]["begin"] <= steps.floor[device]:
            first += 1
        lines = lines[first:]
        if trim > 0:
            lines = _trimmed(lines, longest, trim)
        device += 1
    return lines, np.array(switches), device


@inlined
def _merge(lines: _Lines, rate: float, upload_time: float, longest: float) -> tuple[_Lines, Flags]:
    """The envelope of the lines without a device and with it, and which of its lines take it."""
    size = len(lines)
    merged = np.empty(2 * size, dtype=_LINE)
    takes = np.empty(2 * size, dtype=np.bool_)
    without, with_it, top = 0, 0, -1
    while with_it < size:  # Both kinds come by rising slope, and the steepest has the device.
        slope = lines[with_it]["rate"] + rate
        take = without == size or slope < lines[without]["rate"]
        if take:
            lost = lines[with_it]["lost"] + upload_time * slope
            with_it += 1
        else:
            slope, lost = lines[without]["rate"], lines[without]["lost"]
            without += 1
        begin = -math.inf
        while top >= 0:  # Drop the lines that this one overtakes before they begin.
            # A parallel line gives plus or minus infinity, and an equal one NaN.
            begin = (lost - merged[top]["lost"]) / (slope - merged[top]["rate"])
            if not begin <= merged[top]["begin"]:
                break
            top -= 1
        if begin <= longest and begin < math.inf:
            top += 1
            line = merged[top]
            line["rate"], line["lost"], line["begin"] = slope, lost, begin
            takes[top] = take
    return merged[: top + 1], takes[: top + 1]


@inlined
def _trimmed(lines: _Lines, longest: float, trim: float) -> _Lines:
    """Replace each run of lines by its chord, for as long as that is at most 1 + `trim` times as
    high. It works in place. The first line stays, since it may have no beginning."""
    size, kept, first = len(lines), 1, 1
    while first < size:
        rate, lost, begin = lines[first]["rate"], lines[first]["lost"], lines[first]["begin"]
        height = max(rate * begin - lost, 0.0)
        # Rises and slopes are measured from the run's first line, which keeps their digits.
        rise, slope, steepest = 0.0, 0.0, math.inf
        following = first + 1
        while following < size:
            corner = lines[following]["begin"]
            width = corner - begin
            room = trim * (height + rate * width + rise)
            steepest = min(steepest, (rise + room) / width)
            end = lines[following + 1]["begin"] if following + 1 < size else longest
            rise += (lines[following]["rate"] - rate) * (end - corner)
            if rise > steepest * (end - begin):  # A chord to `end` passes too far above a corner.
                break
            slope = rise / (end - begin)
            following += 1
        chord = lines[kept]
        chord["rate"], chord["lost"], chord["begin"] = rate + slope, lost + slope * begin, begin
        kept, first = kept + 1, following
    return lines[:kept]


@compiled
def _trace_back(
    upload_time: Floats, switches: Floats, switch_count: Rows, round_time: float
) -> Flags:
    """The best set for a round time. From the last device back, each is taken if an odd number
    of its switches lie within the time that is left."""
    taken = np.zeros(len(upload_time), dtype=np.bool_)
    end = len(switches)
    for device in range(len(upload_time) - 1, -1, -1):
        for switch in switches[end - switch_count[device] : end]:
            if switch <= round_time:
                taken[device] = not taken[device]
        end -= switch_count[device]
        if taken[device]:
            round_time -= upload_time[device]
    return taken
