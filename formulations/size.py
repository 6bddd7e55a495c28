"""How large a model will be, found without building it."""

import numpy as np

from wflopt.formulations.noniid_data import order_data, selection_data
from wflopt.formulations.precedence import Precedence
from wflopt.formulations.scaling import Scaled

# Coefficients outside the rows on three devices, counted from the builders and rounded up.
_PER_DEVICE = {"strong": 32, "textbook": 12}
_PER_PAIR = {"free_order": 7, "selection": 10}


def coefficients(data: Scaled, kind: str) -> int:
    """About how many non-zero coefficients the model has. The work of building it follows that."""
    if kind in _PER_DEVICE:
        return _PER_DEVICE[kind] * data.size
    if kind == "ordering":
        extra = order_data(data)
        others = np.count_nonzero(extra.crowding_weight) + 2 * extra.precedence.undecided.sum()
        return _in_cycles(extra.precedence) + int(others)
    free = kind == "free_order"
    precedence = Precedence.free(data.size) if free else selection_data(data).precedence
    return _in_cycles(precedence) + _PER_PAIR[kind] * data.size**2


def _in_cycles(precedence: Precedence) -> int:
    """A row on three devices has a coefficient for each closed walk of three steps."""
    possible = precedence.possible.astype(float)
    return int(((possible @ possible) * possible.T).sum())
