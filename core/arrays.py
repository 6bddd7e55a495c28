"""Names for the kinds of array that pass between folders."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]
Rows = NDArray[np.int64]
"""Zero-based positions of devices in a fleet."""
