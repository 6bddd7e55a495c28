"""The baseline `virtual-queues`: Neely's drift-plus-penalty rule, with a step that it rehearses."""

import math
from dataclasses import replace

import numpy as np
from numpy.random import Generator

from wflopt.core import Instance, Weights
from wflopt.solvers.base.answers import Outcome
from wflopt.solvers.base.history import History, Standing
from wflopt.solvers.base.options import Options
from wflopt.solvers.priced.queues import KnownRound, Queues
from wflopt.solvers.priced.search import usual_order
from wflopt.solvers.variants.heuristic import rounded_heuristic

_FIRST_STEPS = 4.0 ** np.arange(1, -7, -1)
_LATER_STEPS = np.array([6.25, 2.5, 1, 0.4])
"""As multiples of the step so far."""
_FORCED_SHARE = 0.3
"""A device that is forced to take part may meet a deep fade, of which earlier rounds give no
warning. So a step is good only if guards force at most this share of the rounds."""
_REHEARSED_ROUNDS = 40
_REHEARSES_AFTER = 4
"""It rehearses in the first round, and whenever it has seen so many times as many rounds."""


def virtual_queues(
    instance: Instance,
    rng: Generator,
    options: Options,
    history: History,
    step: float | None = None,
) -> Outcome:
    """By default it chooses its step."""
    standing = history.standing
    if standing is None or not standing.terms.limits:
        return rounded_heuristic(instance, options)
    options = options.for_another_instance()  # What its parts find is not its answer.
    now = KnownRound(instance, standing.terms)
    if "scheduler" not in history.memory:
        history.memory["scheduler"] = _Scheduler(now, standing, options)
    scheduler: _Scheduler = history.memory["scheduler"]
    scheduler.see(now, standing, history.rounds_left)
    step = step or scheduler.choose_step(options)
    order = usual_order(instance, options)
    found, _ = scheduler.queues.schedule(now, step, order, options, thorough=True)
    return Outcome(None if found is None else found.schedule, stats={"step": step})


class _Scheduler:
    def __init__(self, first: KnownRound, standing: Standing, options: Options) -> None:
        self.constants, self.used = standing.constants, standing.used
        self.seen: list[tuple[KnownRound, int]] = []
        """Each with the rounds that came after it."""
        self.step: float | None = None
        self.next_rehearsal = 1
        rounds = self.constants.rounds
        self.queues = Queues.empty(self._moved(first, rounds - 1, 0), rounds, options)

    def see(self, now: KnownRound, standing: Standing, rounds_left: int) -> None:
        if self.seen:
            self.queues = self.queues.after(standing.used - self.used)
        self.queues, self.used = replace(self.queues, rounds_left=rounds_left), standing.used
        self.seen.append((now, rounds_left - 1))

    def choose_step(self, options: Options) -> float:
        if self.step is None or len(self.seen) == self.next_rehearsal:
            self.step = self._best_step(options)
            self.next_rehearsal *= _REHEARSES_AFTER
        return self.step

    def _best_step(self, options: Options) -> float:
        """Plays the rest of the run on the fleets seen so far. A long run is played as a shorter
        one, since the best step is known to fall with the root of the rounds."""
        left = self.queues.rounds_left
        count = min(left, _REHEARSED_ROUNDS)
        laters = np.linspace(left - 1, 0, count).round().astype(int).tolist()
        stride = max(len(self.seen) // count, 1)
        rounds = [
            self._moved(*self.seen[place * stride % len(self.seen)], later)
            for place, later in enumerate(laters)
        ]
        shrunk, queues = math.sqrt(count / left), self.queues
        start = replace(queues, room=queues.room * count / left, length=queues.length * shrunk)
        outcomes: dict[float, tuple[int, float, float]] = {}
        for step in _FIRST_STEPS if self.step is None else self.step * _LATER_STEPS:
            if outcomes and options.seconds_left < options.time_limit / 2:
                options.clock.cut_short = True
                break
            outcomes[step] = _play(
                rounds, replace(start, rounds_left=count), step / shrunk, options
            )
        return float(min(outcomes, key=outcomes.__getitem__))

    def _moved(self, known: KnownRound, had_later: int, has_later: int) -> KnownRound:
        """The same fleet at another place in the run, whose weights the constants give."""
        instance = known.instance
        factor = self.constants.decay(has_later) / self.constants.decay(had_later)
        loss, drift = factor * instance.loss_weight, factor * instance.drift_weight
        moved = replace(instance, goal=Weights(loss, instance.time_weight, drift))
        return known._replace(instance=moved)


def _play(
    rounds: list[KnownRound], queues: Queues, step: float, options: Options
) -> tuple[int, float, float]:
    """How many rounds and rules fail, how many rounds too many are forced, and the objective."""
    failures, forced, objective, order, size = 0, 0, 0.0, np.arange(0), 0
    for now in rounds:
        if now.terms.size != size:
            order, size = usual_order(now.instance, options), now.terms.size
        usage = np.zeros(len(now.terms.limits))
        found, is_forced = queues.schedule(now, step, order, options, thorough=False)
        if found is not None:
            order, objective = found.schedule.order, objective + found.figures.objective
            usage = now.terms.usage(found.schedule, found.figures.round_time)
        failures, forced = failures + (found is None), forced + is_forced
        queues = queues.after(usage)
    failures += int((queues.room < 0).sum())
    return failures, max(forced - _FORCED_SHARE * len(rounds), 0), objective
