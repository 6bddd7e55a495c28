"""A depth-first search of the sets, cut by a cheap bound. It settles small fleets, and rounds that
are long beside their uploads, sooner than the convex bound does.

With b_i = A p_i^2 / C_i and P the sum of p, a set's variance term is sum b_i / (P^2 s_i). By
Jensen's inequality it is at least y^2 / (V - L), where y = sqrt(sum b) / P and L is the b-weighted
mean time from an upload's start to the end of the round. The base order makes L least. Sets grow
from its end, so along a branch L and the upload time m can only rise.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from wflopt.core import Floats, Instance, Rows
from wflopt.core.compiled import compiled, inlined, subroutine
from wflopt.core.objective import Objective, objective_of
from wflopt.core.ranking import rising_order
from wflopt.core.tolerances import DEADLINE_SLACK, LONG_ROUNDING
from wflopt.solvers.noniid.heuristic import selection_arrays, take
from wflopt.solvers.noniid.kernels import Devices
from wflopt.solvers.noniid.selection.crowding import may_beat_when_crowded

SMALL_FLEET = 14
"""Up to so many devices this is the only search, so the convex bound need not compile."""
MOST_STEPS = 1_000_000
"""In one turn: some hundredths of a second."""
_STEPS_PER_SET = 20_000
"""What the caller spends on ordering a set."""
_FEW_LEFT = 3
"""The sets that so few more devices can make are cheaper to try than to bound."""


class _Sums(NamedTuple):
    """Sums over the members of a set."""

    urgency: float
    upload_time: float
    weight: float
    drift: float
    weighted_tail: float
    """Of b times the time from an upload's start to the end of the round."""


class _Tree(NamedTuple):
    """What stays the same during a search."""

    kinds: Devices
    """From the end of the base order."""
    copies: Rows
    """How many devices each kind has."""
    devices_from: Rows
    """How many it has with the later kinds."""
    objective: Objective
    least_drift: float
    tangent_point: float
    """The y at which bounds are linearised: that of a good set."""


class _Path(NamedTuple):
    """The branch that the search is on. Each depth from 1 adds one device to the set."""

    sums: Floats
    """A row for each depth, which holds the `_Sums` of its set."""
    kind: Rows
    copies_used: Rows
    """Of that kind, this device included."""
    next_kind: Rows
    """The next branch to try from there."""


class DepthFirstSearch:
    """Identical devices are one kind, and a set takes the first so many of each."""

    def __init__(self, instance: Instance, good_set: Rows, cutoff: float) -> None:
        base, devices = selection_arrays(instance)
        good = np.isin(base, good_set)
        backwards = Devices._make(column[::-1] for column in devices)
        self.rows = base[::-1]
        self.first_of_kind = np.flatnonzero(np.diff(backwards, prepend=np.nan).any(axis=0))
        self.tree = _Tree(
            kinds=take(backwards, self.first_of_kind),
            copies=np.diff(self.first_of_kind, append=len(base)),
            devices_from=len(base) - self.first_of_kind,
            objective=objective_of(instance),
            least_drift=float((devices.drift / devices.weight).min()),
            tangent_point=math.sqrt(devices.urgency[good].sum())
            / float(devices.weight[good].sum()),
        )
        self.cutoff = cutoff
        """Only sets that may cost less are of interest. The caller lowers it as it goes."""
        self.nodes = 0
        depths = len(self.rows) + 1
        self._depth = 0
        self._path = _Path(
            sums=np.zeros((depths, len(_Sums._fields))),
            kind=np.zeros(depths, dtype=np.int64),
            copies_used=np.zeros(depths, dtype=np.int64),
            next_kind=np.zeros(depths, dtype=np.int64),
        )

    @property
    def finished(self) -> bool:
        return self._depth < 0

    def promising_sets(self) -> Iterator[Rows]:
        """The next sets that the bound does not rule out, until the steps of a turn are spent."""
        path, steps_left = self._path, MOST_STEPS
        while not self.finished and steps_left > 0:
            depth, found, nodes, steps = _descend(
                self.tree, self.cutoff, path, self._depth, steps_left
            )
            self._depth = depth
            self.nodes += nodes
            steps_left -= steps
            if found:
                steps_left -= _STEPS_PER_SET
                kind, copy = path.kind[1 : depth + 1], path.copies_used[1 : depth + 1] - 1
                yield self.rows[self.first_of_kind[kind] + copy]


@compiled
def _descend(
    tree: _Tree, cutoff: float, path: _Path, depth: int, most_steps: int
) -> tuple[int, bool, int, int]:
    """Go on from `depth` until a set may beat the cutoff, the tree ends or the steps are spent.
    Returns the depth reached, whether such a set is there, and the nodes seen and steps taken."""
    kinds, copies, objective = tree.kinds, tree.copies, tree.objective
    nodes, steps = 0, 0
    while depth >= 0 and steps < most_steps:
        kind = path.next_kind[depth]
        if kind == len(copies):
            depth -= 1
            continue
        path.next_kind[depth] += 1
        used = path.copies_used[depth] + 1 if kind == path.kind[depth] else 1
        steps += 1
        if used > copies[kind]:
            continue

        nodes += 1
        sums = _with_device(_sums_at(path.sums, depth), kinds, kind)
        too_late = 0 < objective.deadline <= sums.upload_time
        if too_late or objective.time_weight * sums.upload_time + tree.least_drift >= cutoff:
            continue
        if tree.devices_from[kind] > _FEW_LEFT:
            steps += len(copies) - kind
            if not _may_beat(tree, cutoff, sums, kind, used):
                continue

        depth += 1
        path.kind[depth], path.copies_used[depth], path.next_kind[depth] = kind, used, kind
        for column, value in enumerate(sums):
            path.sums[depth, column] = value
        jensen_bound, _ = _time_and_variance(objective, sums, math.sqrt(sums.urgency) / sums.weight)
        if jensen_bound + sums.drift / sums.weight < cutoff:
            steps += depth * depth
            allowed = cutoff - sums.drift / sums.weight
            if may_beat_when_crowded(kinds, objective, allowed, path.kind[1 : depth + 1]):
                return depth, True, nodes, steps
    return depth, False, nodes, steps


@inlined
def _sums_at(table: Floats, row: int) -> _Sums:
    return _Sums(table[row, 0], table[row, 1], table[row, 2], table[row, 3], table[row, 4])


@inlined
def _with_device(sums: _Sums, kinds: Devices, kind: int) -> _Sums:
    """The sums once a device of this kind uploads before all the others."""
    upload_time = sums.upload_time + kinds.upload_time[kind]
    return _Sums(
        urgency=sums.urgency + kinds.urgency[kind],
        upload_time=upload_time,
        weight=sums.weight + kinds.weight[kind],
        drift=sums.drift + kinds.drift[kind],
        weighted_tail=sums.weighted_tail + kinds.urgency[kind] * upload_time,
    )


@subroutine
def _time_and_variance(objective: Objective, sums: _Sums, y: float) -> tuple[float, float]:
    """The least y^2 / (V - L) + B V over V >= m, which is convex in y, and its slope in y."""
    mean_tail = sums.weighted_tail / sums.urgency if sums.urgency > 0 else 0.0
    if objective.deadline > 0:
        computing = objective.deadline * DEADLINE_SLACK - mean_tail
    else:
        computing = max(y / math.sqrt(objective.time_weight), sums.upload_time - mean_tail)
    return y * y / computing + objective.time_weight * (computing + mean_tail), 2 * y / computing


@inlined
def _may_beat(tree: _Tree, cutoff: float, sums: _Sums, first: int, used: int) -> bool:
    """Can this set, with any devices of kind `first` or later added, cost less than the cutoff?
    It has `used` devices of kind `first` already.

    Take the tangent in y and multiply by P: it can only if slope sqrt(sum b) < sum gain_i, with
    gain_i = p_i (cutoff - intercept - w tau_i). As the root is concave, the best devices to add
    are a prefix by rising b / gain.
    """
    kinds, copies, objective = tree.kinds, tree.copies, tree.objective
    value, slope = _time_and_variance(objective, sums, tree.tangent_point)
    margin = cutoff - (value - slope * tree.tangent_point)
    urgency, total_gain = sums.urgency, margin * sums.weight - sums.drift
    if slope * math.sqrt(urgency) < total_gain:
        return True

    longest = objective.deadline
    if longest == 0:
        longest = (cutoff - tree.least_drift) / objective.time_weight
    spare_time = longest * (1 + LONG_ROUNDING) - sums.upload_time
    price = np.empty(len(copies) - first)
    for kind in range(first, len(copies)):
        gain = margin * kinds.weight[kind] - kinds.drift[kind]
        useful = gain > 0 and kinds.upload_time[kind] <= spare_time
        price[kind - first] = kinds.urgency[kind] / gain if useful else math.inf

    for place in rising_order(price):
        if price[place] == math.inf:
            break
        kind = first + place
        unused = copies[kind] - used if kind == first else copies[kind]
        added = min(unused, spare_time // kinds.upload_time[kind])
        urgency += added * kinds.urgency[kind]
        total_gain += added * (margin * kinds.weight[kind] - kinds.drift[kind])
        if slope * math.sqrt(urgency) < total_gain:
            return True
    return False
