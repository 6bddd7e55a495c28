"""Whether a model with whole batches may be told to exclude an order.

With fractions, an order's best batches are known, so one that has been priced can be excluded.
Whole batches for an order are found by a search that may miss the best, so that takes a bound.
"""

from wflopt.core import Instance, Rows
from wflopt.solvers.incumbent import Incumbent


def least_whole_cost(instance: Instance, order: Rows) -> float:
    """A lower bound on the controllable cost of this order, by two looser instances."""
    looser = [instance.with_fractional_batches()]
    if instance.goal.deadline is not None or instance.goal.total_batch is not None:
        # These goals settle the first start, and with it the best whole batches.
        looser.append(instance.without_constraints())
    priced = [Incumbent(each) for each in looser]
    for alone in priced:
        alone.offer(order)
    return max(alone.value for alone in priced)
