"""Which device may upload before which, in the models that choose the order."""

from dataclasses import dataclass

import numpy as np

from wflopt.core import Flags, Floats, Rows

_CLEARLY = 1 - 1e-9
"""A tie, to rounding, settles no pair."""


@dataclass(frozen=True)
class Precedence:
    forced: Flags
    """forced[i, j]: if both take part, i uploads before j. It must be transitive."""
    fit_together: Flags | bool = True
    """A pair that cannot both take part has no order."""

    @classmethod
    def free(cls, size: int) -> "Precedence":
        return cls(np.zeros((size, size), dtype=bool))

    @classmethod
    def by_dominance(cls, urgency: Floats, upload_time: Floats) -> "Precedence":
        """Non-IID: i goes first if a_i <= a_j and a_i / M_i <= a_j / M_j. Ties go by row."""
        ratio = urgency / upload_time
        rank = np.lexsort((ratio, urgency)).argsort()
        return cls((rank[:, None] < rank) & (ratio[:, None] <= ratio))

    def within_windows(
        self, urgency: Floats, upload_time: Floats, earliest: Floats, latest: Floats
    ) -> "Precedence":
        """The same rule, on the starts that are possible: i goes before j if a_i (1 + s / M_i) is
        the smaller from j's earliest start to the last at which j could still precede i."""
        a_i, slope_i = urgency[:, None], (urgency / upload_time)[:, None]
        first, last = earliest, np.maximum(latest[:, None] - upload_time, earliest)
        smaller = [a_i + slope_i * s < (a_i.T + slope_i.T * s) * _CLEARLY for s in (first, last)]
        forced = self.forced | (smaller[0] & smaller[1] & self.possible)
        for middle in range(len(forced)):
            forced |= forced[:, middle, None] & forced[middle]
        return Precedence(forced)

    def with_first(self, device: int) -> "Precedence":
        forced = self.forced.copy()
        forced[device, :], forced[:, device] = True, False
        return Precedence(forced)

    @property
    def possible(self) -> Flags:
        """possible[i, j]: i may upload before j."""
        return ~self.forced.T & ~np.eye(len(self.forced), dtype=bool) & self.fit_together

    @property
    def undecided(self) -> Flags:
        return self.possible & ~self.forced

    def cycles(self) -> Rows:
        """Every triple that could form i before j before k before i, once, as the rows."""
        possible = self.possible
        found = []
        for i in range(len(possible)):
            later = slice(i + 1, None)
            closes = possible[i, later, None] & possible[later, later] & possible[later, i]
            found.append(np.insert(np.argwhere(closes) + i + 1, 0, i, axis=1))
        return np.concatenate(found)

    def in_cycles(self) -> int:
        """How many pairs those triples have in all: one for each closed walk of three steps."""
        possible = self.possible.astype(float)
        return int(((possible @ possible) * possible.T).sum())
