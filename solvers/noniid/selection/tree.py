"""The search: always look next at the open node with the least bound."""

import heapq
import itertools
import math
from collections.abc import Callable, Iterator

import numpy as np

from wflopt.core import Instance, Rows
from wflopt.core.objective import objective_of
from wflopt.solvers.base.options import OUT_OF_TIME, LimitReachedError, Options
from wflopt.solvers.noniid import kernels
from wflopt.solvers.noniid.heuristic import selection_arrays
from wflopt.solvers.noniid.selection.bound import bound_node
from wflopt.solvers.noniid.selection.branching import children
from wflopt.solvers.noniid.selection.dominance import count_is_unsure, undominated, worth_comparing
from wflopt.solvers.noniid.selection.logarithms import logarithms_of
from wflopt.solvers.noniid.selection.node import Box, Node, count_open, narrowed
from wflopt.solvers.noniid.selection.relaxation import relax

EVERY_SET = Box(lightest=0.0, heaviest=math.inf, shortest=0.0, longest=math.inf)
_NOBODY: Rows = np.empty(0, dtype=np.int64)
_FIRST_ANCHOR = 0.6
_STILL_OPEN = 0.7
"""A bound that leaves open at most this part of the open devices is worth taking again."""
_STEPS_PER_NODE = 100
_BYTES_PER_NODE, _BYTES_PER_DEVICE = 900, 25


class SelectionTree:
    """Offers the sets that no bound rules out. The caller orders them, and lowers the cutoff."""

    def __init__(
        self, instance: Instance, cutoff: float, box: Box = EVERY_SET, dominance: bool = False
    ) -> None:
        """In `box`, the heaviest device has weight 1. With `dominance`, the tree also passes over
        sets that beat the cutoff but cannot be optimal."""
        self.dominance = dominance
        self.rows, self.devices = selection_arrays(instance)
        self.objective = objective_of(instance)
        self.kind = np.diff(self.devices, prepend=np.nan).any(axis=0).cumsum()
        """A number that identical devices share."""
        self.cutoff = cutoff
        """Only sets that may cost less are of interest."""
        self.bound = instance.least_drift
        """No set that is still to be offered costs less, and nor does one that is on offer."""
        self.nodes = 0
        self.steps = 0
        """The work so far, counted in devices bounded."""
        self._open: list[tuple[float, int, Node]] = []
        self._tickets = itertools.count()  # They settle ties, since nodes cannot be compared.
        self._bytes = 0
        self._offered: set[bytes] = set()
        self._add(self.bound, self._root(instance, box))

    @property
    def finished(self) -> bool:
        return not self._open or self._open[0][0] >= self.cutoff

    def promising_sets(
        self,
        options: Options,
        most_steps: float = math.inf,
        on_bound: Callable[[float], None] = lambda bound: None,
    ) -> Iterator[Rows]:
        """Each comes once. Raises LimitReachedError at a limit of `options`."""
        while not self.finished and self.steps < most_steps:
            self.bound, _, node = heapq.heappop(self._open)
            on_bound(self.bound)
            options.raise_at_limit(self._bytes)
            if not options.has_time_for(len(node.places)):
                raise LimitReachedError(OUT_OF_TIME)
            self._bytes -= _bytes_of(node)
            places = self._examine(node, options)
            if len(places) and (name := self.kind[places].tobytes()) not in self._offered:
                self._offered.add(name)
                self._bytes += len(name)
                yield self.rows[places]

    def _root(self, instance: Instance, box: Box) -> Node:
        upload_time, weight = self.devices.upload_time, self.devices.weight
        size = len(weight)
        box = box._replace(lightest=max(box.lightest, float(weight.min())))
        if (deadline := instance.goal.deadline) is not None:
            box = box._replace(shortest=deadline, longest=deadline)
        return Node(
            places=np.lexsort((self.kind, upload_time / weight)),
            taken=np.zeros(size, dtype=bool),
            box=box,
            anchor=np.full(size, _FIRST_ANCHOR),
            share=np.full(size, 0.5),
            mean_drift=-math.inf,
        )

    @np.errstate(all="ignore")  # A solve that breaks down gives NaN, from which nothing is learnt.
    def _examine(self, node: Node, options: Options) -> Rows:
        """Bound the node, and add what is left of it. Returns the rising places of a set worth
        ordering, or nobody."""
        node = narrowed(self.devices, self.kind, self.objective, node, self.cutoff)
        compares = self.dominance and worth_comparing(self.devices, node)
        needs_count = compares and count_is_unsure(self.devices, node)
        if compares and not needs_count:
            node = undominated(self.devices, self.objective, node, (self.bound, self.cutoff))
            node = narrowed(self.devices, self.kind, self.objective, node, self.cutoff)
        were_open = count_open(node)
        if were_open == 0:
            return np.sort(node.places)

        self.nodes += 1
        self.steps += _STEPS_PER_NODE + len(node.places)
        terms = logarithms_of(self.devices, self.objective, node, self.cutoff)
        relaxed = relax(terms, self.objective, node, self.cutoff - self.bound, options)
        shortfall, node, looseness = bound_node(node, terms, self.objective, relaxed)
        if shortfall == 0:
            return _NOBODY

        bound = max(self.bound, self.cutoff - shortfall)
        if count_open(node) <= _STILL_OPEN * were_open:
            self._add(bound, node)
        else:
            for child in children(self.devices, self.kind, node, looseness, needs_count):
                self._add(bound, child)
        return self._rounded(node) if looseness.fractions > 0 else _NOBODY

    def _rounded(self, node: Node) -> Rows:
        """The devices of which the relaxation takes over half, if they beat the cutoff."""
        chosen = np.zeros(len(self.rows), dtype=bool)
        chosen[node.places[node.share > 0.5]] = True
        beats_cutoff = kernels.set_cost(self.devices, chosen, self.objective) < self.cutoff
        return np.flatnonzero(chosen) if beats_cutoff else _NOBODY

    def _add(self, bound: float, node: Node) -> None:
        heapq.heappush(self._open, (bound, next(self._tickets), node))
        self._bytes += _bytes_of(node)


def _bytes_of(node: Node) -> int:
    return _BYTES_PER_NODE + _BYTES_PER_DEVICE * len(node.places)
