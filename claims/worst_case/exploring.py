"""Climb after climb, keeping the worst trial for each number of devices and each spread."""

import itertools
import math
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from wflopt.claims.search.climbing import Scored, Search
from wflopt.claims.search.space import Space
from wflopt.claims.search.trial import Trial
from wflopt.claims.worst_case.budget import Budget

_FIRST_CLIMB, _LONGEST_CLIMB = 10, 200
_MOST_SIZES = 8


class Cell(NamedTuple):
    size: int
    spread: int | None


class Explorer:
    def __init__(self, spaces: Mapping[int | None, Space], budget: Budget, rng: Generator) -> None:
        self.spaces, self.budget, self.meter, self.rng = spaces, budget, budget.meter, rng
        self.worst: dict[Cell, Scored] = {}

    def explore(self) -> dict[Cell, Scored]:
        for cell, steps, share in self._visits():
            self._visit(cell, steps, share)
            if self.budget.has_used(1):
                break
        return self.worst

    def _visits(self) -> Iterator[tuple[Cell, int, float]]:
        """Every cell in turn, and after every few the one that is worst so far.

        Each comes with its steps, and the share of the budget at which it must end. In the first
        lap that leaves some to each later cell, so that a slow method still meets every size.
        """
        sizes = _some_of(next(iter(self.spaces.values())).sizes)
        cells = [Cell(size, spread) for spread in self.spaces for size in sizes]
        for lap in itertools.count():
            steps = min(_FIRST_CLIMB * 3**lap, _LONGEST_CLIMB)
            for number, cell in enumerate(cells):
                share = 1.0 if lap else (number + 1) / len(cells)
                # One device leaves little to choose, but is where many a method crashes.
                yield cell, _FIRST_CLIMB if cell.size == 1 else steps, share
                if lap and number % 3 == 2:
                    yield max(self.worst, key=lambda known: self.worst[known].score), steps, share

    def _visit(self, cell: Cell, steps: int, share: float) -> None:
        space = replace(self.spaces[cell.spread], sizes=range(cell.size, cell.size + 1))

        def gap(trial: Trial) -> float:
            return self.meter.gap(trial, space.instance(trial))

        search = Search(space, gap, self.rng, lambda: self.budget.has_used(share))
        self.meter.change_seeds()
        if self.worst and self.rng.random() < 0.5:
            starts = search.best_of(self._borrowed(cell, space))
            peak = search.climb(starts[0], steps)
        else:
            (peak,) = search.peaks(steps // 2, steps)
        if self.meter.random:  # The climb has found what is worst for its own seeds.
            self.meter.change_seeds()
            peak = Scored(peak.trial, gap(peak.trial))
        if cell not in self.worst or peak.score > self.worst[cell].score:
            self.worst[cell] = peak

    def _borrowed(self, cell: Cell, space: Space) -> Iterator[Trial]:
        """The cell's own worst trial, and the worst of the other sizes and spreads made to fit."""
        if cell in self.worst:
            yield self.worst[cell].trial
        highest_last = sorted(self.worst, key=lambda known: self.worst[known].score)
        by_size = {known.size: known for known in highest_last}
        by_spread = {known.spread: known for known in highest_last}
        for known in [*by_size.values(), *by_spread.values()]:
            trial = self._resized(self.worst[known].trial, space)
            yield space.nearest(trial)
            if cell.spread and known.spread and cell.spread != known.spread:
                yield space.nearest(_raised(trial, math.log(cell.spread, known.spread)))

    def _resized(self, trial: Trial, space: Space) -> Trial:
        """A device that is added is a twin, or so slow that it changes little."""
        size = space.sizes[0]
        if size <= trial.size:
            return trial.take(np.sort(self.rng.permutation(trial.size)[:size]))
        larger = trial.take(
            [*range(trial.size), *self.rng.integers(trial.size, size=size - trial.size)]
        )
        for device in range(trial.size, size):
            if space.family is None and self.rng.random() < 0.5:
                larger = larger.with_value("rate", device, min(trial.columns["rate"]))
                larger = larger.with_value("upload_time", device, max(trial.columns["upload_time"]))
        return larger


def _raised(trial: Trial, power: float) -> Trial:
    """The same pattern, spread wider or narrower."""
    return trial.mapped(lambda _, value: value**power)


def _some_of(sizes: range) -> list[int]:
    if len(sizes) <= _MOST_SIZES:
        return list(sizes)
    return sorted(set(np.geomspace(sizes[0], sizes[-1], _MOST_SIZES).round().astype(int).tolist()))
