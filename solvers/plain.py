"""Our searches for the paper's own problems: fractional batches, no caps and no constraints."""

from wflopt.solvers.base.search import first_that_accepts
from wflopt.solvers.iid.exact import exact_iid
from wflopt.solvers.iid.heuristic import good_selection
from wflopt.solvers.noniid.exact import exact_order
from wflopt.solvers.noniid.heuristic import good_order, good_set_and_order
from wflopt.solvers.noniid.selection.exact import exact_selection

EXACT = (exact_iid, exact_order, exact_selection)
HEURISTICS = (good_selection, good_order, good_set_and_order)

exact = first_that_accepts(*EXACT)
heuristic = first_that_accepts(*HEURISTICS)
