"""A control: the double greedy on directed cuts, which are non-negative and submodular.

There its 1/3 is a theorem, and tight. If the code passes here, the failures of Algorithm 1 are
due to the paper's h and not to the code.
"""

import operator
from collections.abc import Mapping
from dataclasses import dataclass
from fractions import Fraction
from itertools import combinations, permutations

from numpy.random import Generator

from wflopt.closed_form import selection

Arcs = Mapping[tuple[int, int], int | Fraction]
_SLACKS = (Fraction(1, 10), Fraction(1, 1000), Fraction(1, 1_000_000))


def cut_ratio(nodes: int, arcs: Arcs) -> Fraction:
    """The double greedy's cut over the greatest, in exact arithmetic."""

    def cut(side: frozenset[int]) -> int | Fraction:
        return sum(weight for (a, b), weight in arcs.items() if a in side and b not in side)

    singles = [frozenset([node]) for node in range(nodes)]
    found = selection.double_greedy(singles, cut, operator.or_, frozenset())  # type: ignore[arg-type]
    sides = (side for size in range(nodes) for side in combinations(range(nodes), size))
    best = max(cut(frozenset(side)) for side in sides)
    return Fraction(cut(frozenset(found)), best) if best else Fraction(1)


def tight_example(slack: Fraction) -> Arcs:
    """Five nodes on which the double greedy cuts 2, and the best cut is 6 - 2 slack."""
    arcs = {(tail, head): Fraction(1) for tail in (3, 4) for head in (1, 2)}
    return arcs | {(1, 0): Fraction(1), (2, 0): Fraction(1), (0, 1): 1 - slack, (0, 2): 1 - slack}


@dataclass(frozen=True)
class Control:
    graphs: int
    least_ratio: float
    tight_ratios: list[float]
    passed: bool

    def __str__(self) -> str:
        tight = ", ".join(f"{ratio:.7f}" for ratio in self.tight_ratios)
        return (
            f"Control {'passed' if self.passed else 'FAILED'}: on {self.graphs:,} random directed "
            f"cuts the same code's least ratio is {self.least_ratio:.4f}, and on the tight example "
            f"it falls through {tight}."
        )


def control(rng: Generator, graphs: int) -> Control:
    ratios = []
    for _ in range(graphs):
        nodes, density = int(rng.integers(2, 7)), rng.uniform(0.2, 0.8)
        pairs = (pair for pair in permutations(range(nodes), 2) if rng.random() < density)
        ratios.append(cut_ratio(nodes, {pair: int(rng.integers(1, 10)) for pair in pairs}))
    tight = [cut_ratio(5, tight_example(slack)) for slack in _SLACKS]
    third = Fraction(1, 3)
    passed = min(ratios + tight) >= third and tight[-1] - third < _SLACKS[-1]
    return Control(graphs, float(min(ratios)), [float(ratio) for ratio in tight], passed)
