"""About how many non-zero coefficients a model has, found without building it.

The time that a build takes follows that. The factors are counted from the models, and rounded up.
"""

from collections.abc import Callable

import numpy as np

from wflopt.formulations.data.noniid import order_data, selection_data
from wflopt.formulations.data.precedence import Precedence
from wflopt.formulations.data.scaling import Scaled

Size = Callable[[Scaled], int]


def per_device(coefficients: int) -> Size:
    """For a model with a fixed order."""
    return lambda data: coefficients * data.size


def per_pair(coefficients: int) -> Size:
    """For a model that orders every pair, and so also has rows on every three devices."""
    return lambda data: _in_cycles(Precedence.free(data.size)) + coefficients * data.size**2


def of_ordering(data: Scaled) -> int:
    constants = order_data(data)
    in_crowding = np.count_nonzero(constants.crowding.weight)
    in_starts = 2 * constants.precedence.undecided.sum()
    return _in_cycles(constants.precedence) + int(in_crowding + in_starts)


def of_selection(data: Scaled) -> int:
    return _in_cycles(selection_data(data).precedence) + 10 * data.size**2


def _in_cycles(precedence: Precedence) -> int:
    """A row on three devices has a coefficient for each closed walk of three steps."""
    possible = precedence.possible.astype(float)
    return int(((possible @ possible) * possible.T).sum())
