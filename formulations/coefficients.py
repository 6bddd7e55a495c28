"""The coefficients that solvers can hold. HiGHS leaves out any other, or its row, in silence."""

import numpy as np

from wflopt.core import Floats

_SMALLEST, _LARGEST = 1e-9, 1e15
_HARMLESS = 1e-8
"""A term that is never larger than this is within a solver's tolerance anyway."""
_USUAL_REACH = 1e6
"""Taken for a variable without bounds, so that a mere rounding error is harmless there too."""


def why_out_of_range(name: str, coefficients: Floats, reach: Floats) -> str | None:
    """`reach` is the largest size that each coefficient's variable can have."""
    sizes = np.abs(coefficients)
    matters = sizes * np.where(np.isfinite(reach), reach, _USUAL_REACH) > _HARMLESS
    lost = ~(sizes < _LARGEST) | ((sizes <= _SMALLEST) & matters)
    if not lost.any():
        return None
    return (
        f"the constraint {name} has the coefficient {coefficients[lost][0]:.3g}, but solvers hold "
        f"only sizes between {_SMALLEST:g} and {_LARGEST:g}. Choose other units, or a smaller big-M"
    )
