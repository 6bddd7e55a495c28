"""The baseline `best-channel`: Amiri, Gunduz, Kulkarni and Poor's scheduling by channel alone."""

import numpy as np
from numpy.random import Generator

from wflopt.core import Fleet, Floats, Instance
from wflopt.solvers.base.answers import Outcome
from wflopt.solvers.base.options import Options
from wflopt.solvers.baselines.counts import first_of


def best_channel(
    instance: Instance, rng: Generator, options: Options, devices: int | None = None
) -> Outcome:
    """The devices with the best channels take part. Ties go to the earlier row."""
    ranking = np.argsort(-channel(instance.fleet), kind="stable")
    return first_of(instance, ranking, devices, options)


def channel(fleet: Fleet) -> Floats:
    """How good each device's channel is: how quickly it carries the model."""
    return 1 / fleet.upload_time
