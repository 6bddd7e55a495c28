"""Problem (5) with selection: a tree of sets, walked in compiled code and cut by bounds.

With b_i = A p_i^2 / C_i and P the sum of p, a set's variance term is sum b_i / (P^2 s_i). By
Jensen's inequality it is at least y^2 / (V - L), where y = sqrt(sum b) / P and L is the b-weighted
mean time from an upload's start to the end of the round. The base order makes L least. Sets grow
from its end, so along a branch L and the upload time m can only rise.
"""

import math
from collections.abc import Iterator

import numpy as np

from wflopt.core import Floats, Instance, Rows
from wflopt.solvers.compiled import compiled
from wflopt.solvers.noniid.heuristic import selection_arrays
from wflopt.solvers.noniid.kernels import Devices
from wflopt.solvers.options import Options

_MOST_CROWDED = 200
_WORK_PER_CALL = 2_000_000
"""Compiled code cannot be interrupted, so it returns to Python after this much work."""
_URGENCY, _UPLOADS, _WEIGHT, _DRIFT, _WEIGHTED_TAIL = range(5)
_Goal = tuple[float, float, float, float]
"""B, the deadline, the least w tau of any device, and the y at which bounds are linearised."""


class SetTree:
    """Identical devices are one kind, and a set takes the first so many of each."""

    def __init__(self, instance: Instance, good_set: Rows) -> None:
        base, devices = selection_arrays(instance)
        members = np.isin(base, good_set)
        columns = np.array(devices)[:, ::-1]
        self.rows = base[::-1]
        self.first = np.flatnonzero(np.diff(columns, prepend=np.nan).any(axis=0))
        self.count = np.diff(self.first, append=len(base))
        self.kinds = tuple(np.ascontiguousarray(column) for column in columns[:, self.first])
        self.goal = (
            instance.time_weight,
            (instance.goal.deadline or 0.0),
            float((devices[3] / devices[2]).min()),
            float(math.sqrt(devices[0][members].sum()) / devices[2][members].sum()),
        )
        self.cutoff = math.inf
        """Only sets that may cost less are of interest. The caller lowers it as it goes."""
        self.nodes = 0

    def promising_sets(self, options: Options) -> Iterator[Rows]:
        """Raises LimitReachedError at the time limit."""
        depths = len(self.rows) + 1
        sums = np.zeros((depths, 5))
        kind, copies, next_kind = np.zeros((3, depths), dtype=np.int64)
        depth = 0
        while depth >= 0:
            options.check_limits(sums.nbytes)
            stack = (sums, kind, copies, next_kind)
            depth, found, nodes = _walk(
                self.kinds, self.count, self.goal, self.cutoff, stack, depth
            )
            self.nodes += nodes
            if found:
                yield self.rows[self.first[kind[1 : depth + 1]] + copies[1 : depth + 1] - 1]

    def root_bound(self) -> float:
        """The highest cost that the bound at the root can rule out, by bisection."""
        low, high = self.goal[2], self.cutoff
        nobody = np.zeros(5)
        for _ in range(20):
            middle = (low + high) / 2
            if _may_beat(self.kinds, self.count, self.goal, middle, nobody, 0, 0):
                high = middle
            else:
                low = middle
        return low


@compiled
def _walk(
    kinds: Devices,
    count: Rows,
    goal: _Goal,
    cutoff: float,
    stack: tuple[Floats, Rows, Rows, Rows],
    depth: int,
) -> tuple[int, bool, int]:
    """Go on from `depth` until a set may beat the cutoff, the tree ends or the work is spent."""
    sums, kind, copies, next_kind = stack
    time_weight, deadline, least_drift, _ = goal
    nodes, work = 0, 0
    while depth >= 0 and work < _WORK_PER_CALL:
        added = next_kind[depth]
        if added == len(count):
            depth -= 1
            continue
        next_kind[depth] += 1
        used = copies[depth] + 1 if added == kind[depth] else 1
        work += 1
        if used > count[added]:
            continue
        nodes += 1
        child = sums[depth + 1]
        for column in range(4):
            child[column] = sums[depth, column] + kinds[column][added]
        child[_WEIGHTED_TAIL] = sums[depth, _WEIGHTED_TAIL] + kinds[0][added] * child[_UPLOADS]
        if 0 < deadline <= child[_UPLOADS] or time_weight * child[_UPLOADS] + least_drift >= cutoff:
            continue
        # A handful of sets is cheaper to try than to bound.
        if len(count) - added > 3 or count[added:].sum() > 3:
            work += len(count) - added
            if not _may_beat(kinds, count, goal, cutoff, child, added, used):
                continue
        depth += 1
        kind[depth], copies[depth], next_kind[depth] = added, used, added
        y = math.sqrt(child[_URGENCY]) / child[_WEIGHT]
        if _time_and_variance(goal, child, y)[0] + child[_DRIFT] / child[_WEIGHT] < cutoff:
            work += depth * depth
            if _may_beat_when_crowded(kinds, goal, cutoff, child, kind[1 : depth + 1]):
                return depth, True, nodes
    return depth, False, nodes


@compiled
def _time_and_variance(goal: _Goal, sums: Floats, y: float) -> tuple[float, float]:
    """The least y^2 / (V - L) + B V over V >= m, which is convex in y, and its slope in y."""
    time_weight, deadline, _, _ = goal
    mean_tail = sums[_WEIGHTED_TAIL] / sums[_URGENCY] if sums[_URGENCY] else 0.0
    if deadline:
        computing = deadline * (1 + 1e-15) - mean_tail
    else:
        computing = max(y / math.sqrt(time_weight), sums[_UPLOADS] - mean_tail)
    return y * y / computing + time_weight * (computing + mean_tail), 2 * y / computing


@compiled
def _may_beat(
    kinds: Devices, count: Rows, goal: _Goal, cutoff: float, sums: Floats, first: int, used: int
) -> bool:
    """Can this set, with any devices of kind `first` or later added, cost less than the cutoff?

    Take the tangent in y and multiply by P: it can only if slope sqrt(sum b) < sum gain_i, with
    gain_i = p_i (cutoff - intercept - w tau_i). As the root is concave, the best devices to add
    are a prefix by rising b / gain.
    """
    value, slope = _time_and_variance(goal, sums, goal[3])
    margin = cutoff - (value - slope * goal[3])
    urgency, gain = sums[_URGENCY], margin * sums[_WEIGHT] - sums[_DRIFT]
    if slope * math.sqrt(urgency) < gain:
        return True
    longest = goal[1] if goal[1] else (cutoff - goal[2]) / goal[0]
    room = longest * (1 + 1e-12) - sums[_UPLOADS]
    price = np.empty(len(count) - first)
    for kind in range(first, len(count)):
        own_gain = margin * kinds[2][kind] - kinds[3][kind]
        useful = own_gain > 0 and kinds[1][kind] <= room
        price[kind - first] = kinds[0][kind] / own_gain if useful else math.inf
    for place in np.argsort(price):
        if price[place] == math.inf:
            break
        kind = first + place
        left = min(count[kind] - (used if place == 0 else 0), room // kinds[1][kind])
        urgency += left * kinds[0][kind]
        gain += left * (margin * kinds[2][kind] - kinds[3][kind])
        if slope * math.sqrt(urgency) < gain:
            return True
    return False


@compiled
def _may_beat_when_crowded(
    kinds: Devices, goal: _Goal, cutoff: float, sums: Floats, members: Rows
) -> bool:
    """A closer test of one set, whose members come by falling ratio b / M.

    Its loss is a sum, over the groups of its first so many members, of the step in the ratio times
    the group's sum of M_i / s_i. That sum is least if the group uploads last, shortest first.
    """
    size, time_weight = len(members), goal[0]
    if size > _MOST_CROWDED:
        return True
    uploads, urgency, wait = np.empty(size), np.empty(size * size), np.empty(size * size)
    terms = 0
    for count in range(size):
        place, own = count, kinds[1][members[count]]
        while place and uploads[place - 1] > own:
            uploads[place], place = uploads[place - 1], place - 1
        uploads[place] = own
        step, others = kinds[0][members[count]] / own, 0.0
        if count + 1 < size:
            step -= kinds[0][members[count + 1]] / kinds[1][members[count + 1]]
        for outsider in members[count + 1 :]:
            others += kinds[1][outsider]
        for upload in uploads[: count + 1 if step > 0 else 0]:
            urgency[terms], wait[terms] = step * upload / sums[_WEIGHT] ** 2, others
            terms, others = terms + 1, others + upload

    allowed = cutoff - sums[_DRIFT] / sums[_WEIGHT] - time_weight * sums[_UPLOADS]
    start = goal[1] * (1 + 1e-13) - sums[_UPLOADS]
    if time_weight:  # The last group is everyone, and its first term is the first upload's.
        start = math.sqrt(urgency[terms - size] / time_weight)
    for _ in range(50):  # Newton's method for the first start, as in Theorem 6.
        loss, pull, bend = 0.0, 0.0, 0.0
        for term in range(terms):
            inverse = 1 / (start + wait[term])
            part = urgency[term] * inverse
            loss, pull, bend = loss + part, pull + part * inverse, bend + part * inverse**2
        if (loss + time_weight * start) * (1 - 1e-12) < allowed:
            return True
        change = (math.sqrt(pull / time_weight) - 1) * pull / bend if time_weight else 0.0
        if change <= 1e-8 * start:
            return False
        start += change
    return True
