"""The data on each device, the constants that follow from it, and federated SGD under a plan."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.random import Generator

from wflopt.core import Constants, Fleet, Floats, InputError, Rows, Schedule
from wflopt.planning.plan import Plan
from wflopt.training.task import REGULARISATION, Samples

PROBLEM_OF = {"iid": "iid", "label": "noniid"}
"""By the way that the data is split."""


@dataclass(frozen=True)
class Federation:
    fleet: Fleet
    """Every device of the run. For a split by label, with the shards' sizes as weights and their
    tau as heterogeneity."""
    given: Fleet | Sequence[Fleet]
    constants: Constants
    training: Samples
    test: Samples
    shards: list[Rows] | None
    """None for IID data: every device then draws from the whole training set."""
    best_model: Floats

    @classmethod
    def of(
        cls,
        given: Fleet | Sequence[Fleet],
        data: tuple[Samples, Samples],
        split: str,
        xi: float,
        rounds: int,
    ) -> "Federation":
        training, test = data
        fleet = given if isinstance(given, Fleet) else _everyone(given)
        best, parts, shards = training.best_model(), [training], None
        if split == "label":
            shards = _shards_by_label(training, fleet.weight)
            parts = [training.take(shard) for shard in shards]
            tau = [training.loss(best) - part.loss(part.best_model()) for part in parts]
            fleet = fleet.replace(weight=[len(part) for part in parts], heterogeneity=tau)
        # The paper wants one sigma for all devices and models. This is the most along a line.
        variance = max(p.gradient_variance(s * best) for p in parts for s in np.linspace(0, 1, 5))
        smoothness = training.smoothness()
        constants = Constants(
            xi, smoothness, REGULARISATION, 1 / smoothness, math.sqrt(variance), rounds
        )
        return cls(fleet, given, constants, training, test, shards, best)

    @cached_property
    def present(self) -> Fleet | list[Fleet]:
        """What is planned for: the whole fleet, or each round's devices with that round's speeds.
        A device holds the same data in every round, so its weight and tau do not change."""
        if isinstance(self.given, Fleet):
            return self.fleet
        weight, tau = self.fleet.weight, self.fleet.heterogeneity
        rounds = ((own, self._rows_of(own.name)) for own in self.given)
        return [own.replace(weight=weight[rows], heterogeneity=tau[rows]) for own, rows in rounds]

    @cached_property
    def _row_of(self) -> dict[str, int]:
        return {name: row for row, name in enumerate(self.fleet.name)}

    def _rows_of(self, names: Iterable[str]) -> list[int]:
        """Where a round's devices are in the whole fleet."""
        return [self._row_of[name] for name in names]

    def sample_weights(self, schedule: Schedule, rng: Generator) -> Floats:
        """Each sample's weight in the server's update, once the devices have drawn their batches.

        The bound of (3) weighs an update by its batch, which comes to one mean over all the
        samples drawn. That of (5) weighs it by the device's share of the data.
        """

        def drawn(batch: float, size: int) -> Floats:
            return rng.multinomial(int(batch), np.full(size, 1 / size)) / batch

        if self.shards is None:
            return drawn(schedule.batch.sum(), len(self.training))
        weights, total = np.zeros(len(self.training)), self.fleet.weight[schedule.order].sum()
        for row, batch in zip(schedule.order, schedule.batch, strict=True):
            shard = self.shards[row]
            weights[shard] = self.fleet.weight[row] / total * drawn(batch, len(shard))
        return weights

    def run(self, plan: Plan, rng: Generator) -> tuple[Floats, Floats]:
        """F(w) - F(w*) and the test accuracy, at the start and after each round."""
        model, least = self.training.zero_model(), self.training.loss(self.best_model)
        history = [(self.training.loss(model) - least, self.test.accuracy(model))]
        for result in plan.rounds:
            if (own := result.schedule) is not None:
                order = self._rows_of(result.instance.fleet.name[row] for row in own.order)
                weights = self.sample_weights(Schedule(order, own.batch, own.upload_start), rng)
                drawn = np.flatnonzero(weights)
                gradient = self.training.take(drawn).gradient(model, weights[drawn])
                model = model - self.constants.step_size * gradient
            history.append((self.training.loss(model) - least, self.test.accuracy(model)))
        excess, accuracy = np.transpose(history)
        return excess, accuracy

    def bound(self, plan: Plan) -> Floats:
        """The paper's bound on F(w) - F(w*), had the run ended after each round."""
        constants = self.constants
        bounds = [constants.smoothness / 2 * float((self.best_model**2).sum())]
        for number, result in enumerate(plan.rounds, start=1):
            if result.loss is None:  # Nobody took part, so the model stayed as it was.
                bounds.append(bounds[-1])
                continue
            noise = result.loss / constants.xi / constants.decay(constants.rounds - number)
            bounds.append(constants.decay(1) * bounds[-1] + noise)
        return np.array(bounds)


def _everyone(fleets: Sequence[Fleet]) -> Fleet:
    """Each name once, in the order first seen, with its means over its rounds and its least cap."""
    rows = pd.concat(pd.DataFrame(own.columns(), index=own.name) for own in fleets)
    by_name = rows.groupby(level=0, sort=False)
    devices = by_name.mean().assign(max_batch=by_name["max_batch"].min())
    return Fleet(**devices, name=devices.index)


def _shards_by_label(training: Samples, weight: Floats) -> list[Rows]:
    """Sort by digit and cut into runs, of at least one sample and in proportion to the weights."""
    if (spare := len(training) - len(weight)) < 0:
        raise InputError(f"there are {len(training)} samples, too few for {len(weight)} devices")
    ends = np.arange(1, len(weight) + 1) + np.round(spare * weight.cumsum() / weight.sum())
    return np.split(
        np.argsort(training.labels.argmax(axis=1), kind="stable"), ends[:-1].astype(int)
    )
