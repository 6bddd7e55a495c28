"""The baselines that rank the devices, and take the first few.

`random`, `round-robin` and `proportional-fair` are those of Yang, Liu, Quek and Poor, and
`best-channel` is that of Amiri, Gunduz, Kulkarni and Poor.
"""

import numpy as np
from numpy.random import Generator

from wflopt.core import Fleet, Floats, Instance, Result, Rows
from wflopt.solvers.base.answers import Outcome
from wflopt.solvers.base.history import History
from wflopt.solvers.base.options import Options
from wflopt.solvers.baselines.counts import estimated_costs, first_feasible, first_of, set_counts
from wflopt.solvers.baselines.orders import Orders

_TRIAL_DRAWS = 16
_MOST_DRAWN = 1_000_000
"""Devices in all trial draws, about. It takes a good part of a second to list so many."""
_MANY_COUNTS, _FEW_COUNTS = (64, 1.03), (8, 1.25)
"""As in `set_counts`. A mean changes slowly with the count, so few do if each takes a search."""


def random(
    instance: Instance, rng: Generator, options: Options, devices: int | None = None
) -> Outcome:
    """Every set of `devices` devices is equally likely.

    By default that is the number which is best on average over trial draws. The real draw has no
    say in it, unless it is infeasible: then it takes fewer devices, or failing that more.
    """
    draw = rng.permutation(len(instance.fleet))
    if devices is not None:
        return first_of(instance, draw, devices, options)
    orders = Orders(instance, options)
    draw = orders.admission.among(draw)
    admitted = np.flatnonzero(orders.admission.admitted)
    trials = [admitted[trial] for trial in _trial_draws(len(draw))]
    steps = _FEW_COUNTS if orders.moves_batches else _MANY_COUNTS
    costs = estimated_costs(orders, trials, set_counts(orders.instance, trials, *steps))
    usual = min(costs, key=costs.__getitem__, default=1)
    counts = set_counts(orders.instance, [draw])
    fewer, more = counts[counts < usual][::-1], counts[counts > usual]
    return first_feasible(orders, draw, [usual, *fewer.tolist(), *more.tolist()])


def _trial_draws(size: int) -> list[Rows]:
    """One shuffle, begun at evenly spaced places, so that all devices count about equally.
    It is the same for every seed."""
    shuffled = np.random.default_rng([size, _TRIAL_DRAWS]).permutation(size)
    draws = min(size, _TRIAL_DRAWS, 1 + _MOST_DRAWN // size)
    return [np.roll(shuffled, draw * size // draws) for draw in range(draws)]


def round_robin(
    instance: Instance,
    rng: Generator,
    options: Options,
    history: History,
    devices: int | None = None,
) -> Outcome:
    """The first devices of a queue take part, and then go to its end.

    That gives the usual fixed groups if `devices` divides the fleet. A queue also works when it
    does not, or when the number or the fleet changes.
    """
    return first_of(instance, _queue(instance.fleet, history), devices, options)


def _queue(fleet: Fleet, history: History) -> Rows:
    """The fleet's rows, from the device that has waited longest. Newcomers join at the end."""
    if not history:
        return np.arange(len(fleet))
    tickets = history.tally(hand_out_tickets)
    return np.argsort([tickets.get(name, np.inf) for name in fleet.name], kind="stable")


def hand_out_tickets(tickets: dict[str, int], result: Result) -> None:
    """A device draws a ticket when it first appears, and a new one after each turn."""
    names = result.instance.fleet.name
    for name in names:
        if name not in tickets:
            _draw_ticket(tickets, name)
    if result.schedule is not None:
        for name in sorted((names[row] for row in result.schedule.order), key=tickets.__getitem__):
            _draw_ticket(tickets, name)


def _draw_ticket(tickets: dict[str, int], name: str) -> None:
    """The dict stays in the order of the queue, so its last ticket is the highest."""
    highest = next(reversed(tickets.values()), 0)
    tickets.pop(name, None)
    tickets[name] = highest + 1


def best_channel(
    instance: Instance, rng: Generator, options: Options, devices: int | None = None
) -> Outcome:
    """The devices with the best channels take part. Ties go to the earlier row."""
    ranking = np.argsort(-_channel(instance.fleet), kind="stable")
    return first_of(instance, ranking, devices, options)


def _channel(fleet: Fleet) -> Floats:
    """How good each device's channel is: how quickly it carries the model."""
    return 1 / fleet.upload_time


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
    now = _channel(fleet)
    score = now / _averages(fleet.name, now, history) if history else now
    waiting = _queue(fleet, history)
    ranking = waiting[np.argsort(-score[waiting], kind="stable")]
    return first_of(instance, ranking, devices, options)


def _averages(names: tuple[str, ...], now: Floats, history: History) -> Floats:
    """Over the earlier rounds that list each device. A newcomer's is its channel now."""
    means = history.tally(update_means)
    return np.array(
        [means[name][0] if name in means else own for name, own in zip(names, now, strict=True)]
    )


def update_means(means: dict[str, tuple[float, int]], result: Result) -> None:
    """In this form, the mean of equal numbers is exactly that number, so a tie stays a tie."""
    fleet = result.instance.fleet
    for name, value in zip(fleet.name, _channel(fleet).tolist(), strict=True):
        mean, rounds = means.get(name, (0.0, 0))
        means[name] = (mean + (value - mean) / (rounds + 1), rounds + 1)
