"""Better batches than the paper's, if there are any. No other claim's code calls the convex solver.

The solver only proposes. The oracle makes a feasible schedule of its batches and prices that, and
none of its numbers is handed back. So its error can hide a failure, but cannot make one.
"""

import numpy as np

from wflopt.claims.oracle import Oracle
from wflopt.claims.paper.claim import Finding, above
from wflopt.core import InputError, Schedule


def against_rivals(oracle: Oracle, papers: Schedule, subject: str) -> Finding:
    """The finding for a claim that these are the best batches for their order."""
    order = papers.order.tolist()
    # The oracle's own keep their digits where the numbers are too far apart for the solver.
    proposals = [oracle.best_batches(order), *_solvers_batches(oracle, papers)]
    least = min(oracle.price(order, batches) for batches in proposals)
    text = subject + " cost {}, and the best others found cost {}"
    return above(oracle.price(order, papers.batch.tolist()), least, text)


def _solvers_batches(oracle: Oracle, papers: Schedule) -> list[list[float]]:
    import cvxpy as cp  # Slow to import, and most claims have no use for it.

    from wflopt.solvers.methods.convex import convex_schedule

    try:
        with np.errstate(all="ignore"):  # It may give a batch of 0, which the oracle prices.
            return [convex_schedule(oracle.instance, papers.order).batch.tolist()]
    except (RuntimeError, cp.SolverError, InputError):
        return []
