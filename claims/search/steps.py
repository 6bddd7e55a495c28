"""From one trial to others: a random neighbour for climbing, and simpler ones for shrinking."""

import math
from collections.abc import Iterator
from dataclasses import replace

from numpy.random import Generator

from wflopt.claims.search.space import Space
from wflopt.claims.search.trial import Trial, with_digits

_STEP_SPREADS = (0.03, 0.15, 0.5, 1.5)
"""A step multiplies by a log-normal factor: a small one to creep up to a tie, or a large one."""
_SWAP_SHARE = 0.75
"""Of the steps among a family's devices. The others change the goal."""
_IN_SAMPLES = {"rate": 1, "loss_weight": 1, "total_batch": 1, "max_batch": 1}
_IN_SECONDS = {
    **{"upload_time": 1, "deadline": 1, "heterogeneity": 1},
    **{"loss_weight": 2, "total_batch": 1, "max_batch": 1},
}
_UNITS = {"rate": _IN_SAMPLES, "upload_time": _IN_SECONDS, "weight": {"weight": 1}}
"""If a column grows by a factor, and these numbers by these powers of it, no gap changes."""


def neighbour(space: Space, trial: Trial, rng: Generator) -> Trial:
    if space.family and rng.random() < _SWAP_SHARE:
        return _with_a_new_device(space, trial, rng)
    places = space.free_places(trial)
    name, device = places[rng.integers(len(places))]
    other = int(rng.integers(trial.size))
    factor = math.exp(rng.normal(0, _STEP_SPREADS[rng.integers(len(_STEP_SPREADS))]))

    def stretched(trial: Trial, name: str, device: int) -> Trial:
        value, allowed = trial.value(name, device), space.range_of(name)
        # The half keeps rounding from undoing the step.
        push = math.copysign(0.5, factor - 1) if allowed.whole else 0
        return trial.with_value(name, device, (value or allowed.least) * factor + push)

    step = rng.choice(["one", "device", "pair", "copy", "twin"], p=[0.55, 0.2, 0.1, 0.1, 0.05])
    if space.family:
        moved = stretched(trial, name, device)
    elif step == "device":  # Its rank by rate over upload time stays.
        moved = stretched(stretched(trial, "rate", other), "upload_time", other)
    elif step == "pair":  # A ridge may lead up where neither number can go alone.
        moved = stretched(stretched(trial, name, device), *places[rng.integers(len(places))])
    elif step == "copy" and name in trial.columns:
        moved = stretched(trial.with_value(name, device, trial.value(name, other)), name, device)
    elif step == "twin":
        moved = trial.take(other if row == device else row for row in range(trial.size))
    else:
        moved = stretched(trial, name, device)
    return space.nearest(moved)


def _with_a_new_device(space: Space, trial: Trial, rng: Generator) -> Trial:
    """From the same row of another of the family's fleets."""
    drawn = replace(space, sizes=range(trial.size, trial.size + 1)).random(rng)
    row = int(rng.integers(trial.size))
    swapped = trial
    for name, values in drawn.columns.items():
        swapped = swapped.with_value(name, row, values[row])
    # Two fleets that each have one value for all their devices mix only if it is the same value.
    for name, values in swapped.columns.items():
        if len(set(values)) > len(set(trial.columns[name])) == len(set(drawn.columns[name])) == 1:
            return replace(trial, columns=drawn.columns)
    return swapped


def simpler(space: Space, trial: Trial) -> Iterator[Trial]:
    """The boldest first, so that few need to be tried."""
    complexity = trial.complexity
    for candidate in map(space.nearest, _variations(space, trial)):
        if candidate.complexity < complexity:
            yield candidate


def _variations(space: Space, trial: Trial) -> Iterator[Trial]:
    if trial.size > space.sizes.start:
        for device in range(trial.size):
            fewer = trial.take(row for row in range(trial.size) if row != device)
            for factor in (1, 0.5, 0.1):
                yield fewer.scaled(dict.fromkeys(trial.goal, factor))
    if space.family is None:
        yield from _with_many_numbers_changed(trial)
    for name, device in space.free_places(trial):
        for near in _plainer_than(trial.value(name, device)):
            yield trial.with_value(name, device, near)


def _with_many_numbers_changed(trial: Trial) -> Iterator[Trial]:
    ones = trial.mapped(lambda name, value: 1)
    yield ones
    for name, device in trial.places():  # Perhaps one number is all that matters.
        yield ones.with_value(name, device, with_digits(trial.value(name, device), 1))
    yield from (trial.rounded(1), trial.rounded(2))

    for column, powers in _UNITS.items():
        if column in trial.columns:
            for factor in (1 / min(trial.columns[column]), 0.1, 0.5, 0.75):
                other_units = trial.scaled({name: factor**power for name, power in powers.items()})
                yield from (other_units.rounded(2), other_units)


def _plainer_than(value: float) -> list[float]:
    """0, 1, the numbers of one or two digits on either side, and some that are farther off."""
    if value == 0:
        return []
    near = [0.0, 1.0]
    place = 10.0 ** math.floor(math.log10(abs(value)))
    for step in (place, place / 10):
        below = math.floor(value / step) * step
        near += [below, below + step]
    return list(
        dict.fromkeys([*near, with_digits(value / 2, 1), 10 * place, value - place, value - 1])
    )
