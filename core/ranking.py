"""Sorting inside compiled code. Numba's own `argsort` takes over a second to compile."""

import numpy as np

from wflopt.core.arrays import Floats, Rows
from wflopt.core.compiled import subroutine


@subroutine
def rising_order(keys: Floats) -> Rows:
    """The places of the keys, the least first, and equal ones as they came. A merge sort."""
    size = len(keys)
    order, merged = np.empty(size, np.int64), np.empty(size, np.int64)
    for place in range(size):
        order[place] = place
    run = 1  # Each stretch of this length is sorted.
    while run < size:
        for begin in range(0, size, 2 * run):
            middle, end = min(begin + run, size), min(begin + 2 * run, size)
            left, right = begin, middle
            for place in range(begin, end):
                if right == end or (left < middle and keys[order[left]] <= keys[order[right]]):
                    merged[place] = order[left]
                    left += 1
                else:
                    merged[place] = order[right]
                    right += 1
        order, merged, run = merged, order, 2 * run
    return order
