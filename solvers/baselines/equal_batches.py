"""The baseline `equal-batches`: everyone takes part, with one batch size for all."""

import numpy as np
from numpy.random import Generator

from wflopt.core import Instance
from wflopt.solvers.base.answers import Outcome
from wflopt.solvers.baselines.common_batch import with_best_common_batch


def equal_batches(instance: Instance, rng: Generator) -> Outcome:
    """The quickest device is ready first, so it uploads first. No other order ends sooner."""
    order = np.argsort(-instance.fleet.rate, kind="stable")
    schedule = with_best_common_batch(instance, order)
    if schedule is None:
        return Outcome(None, reason="no one batch for all devices meets the goal and the rules")
    return Outcome(schedule, stats={"batch": float(schedule.batch[0])})
