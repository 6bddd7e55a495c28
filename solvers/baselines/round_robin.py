"""The baseline `round-robin`: Yang, Liu, Quek and Poor's round robin."""

import numpy as np
from numpy.random import Generator

from wflopt.core import Fleet, Instance, Result, Rows
from wflopt.solvers.base.answers import Outcome
from wflopt.solvers.base.history import History
from wflopt.solvers.base.options import Options
from wflopt.solvers.baselines.counts import first_of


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
    return first_of(instance, queue(instance.fleet, history), devices, options)


def queue(fleet: Fleet, history: History) -> Rows:
    """The fleet's rows, from the device that has waited longest. Newcomers join at the end."""
    if not history:
        return np.arange(len(fleet))
    tickets = history.tally(_hand_out_tickets)
    return np.argsort([tickets.get(name, np.inf) for name in fleet.name], kind="stable")


def _hand_out_tickets(tickets: dict[str, int], result: Result) -> None:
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
