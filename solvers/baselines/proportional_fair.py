"""The baseline `proportional-fair`: Yang, Liu, Quek and Poor's proportional fair scheduling."""

import numpy as np
from numpy.random import Generator

from wflopt.core import Floats, Instance, Result
from wflopt.solvers.base.answers import Outcome
from wflopt.solvers.base.history import History
from wflopt.solvers.base.options import Options
from wflopt.solvers.baselines.best_channel import channel
from wflopt.solvers.baselines.counts import first_of
from wflopt.solvers.baselines.round_robin import queue


def proportional_fair(
    instance: Instance,
    rng: Generator,
    options: Options,
    history: History,
    devices: int | None = None,
) -> Outcome:
    """The devices whose channels are best, relative to their own averages, take part.

    A first round has no averages, so they are taken to be equal and the best channels win. Later,
    ties go to the longest wait: on channels that never change, the devices then take turns.
    """
    fleet = instance.fleet
    now = channel(fleet)
    score = now / _averages(fleet.name, now, history) if history else now
    waiting = queue(fleet, history)
    ranking = waiting[np.argsort(-score[waiting], kind="stable")]
    return first_of(instance, ranking, devices, options)


def _averages(names: tuple[str, ...], now: Floats, history: History) -> Floats:
    """Over the earlier rounds that list each device. A newcomer's is its channel now."""
    means = history.tally(_update_means)
    return np.array(
        [means[name][0] if name in means else own for name, own in zip(names, now, strict=True)]
    )


def _update_means(means: dict[str, tuple[float, int]], result: Result) -> None:
    """In this form, the mean of equal numbers is exactly that number, so a tie stays a tie."""
    fleet = result.instance.fleet
    for name, value in zip(fleet.name, channel(fleet).tolist(), strict=True):
        mean, rounds = means.get(name, (0.0, 0))
        means[name] = (mean + (value - mean) / (rounds + 1), rounds + 1)
