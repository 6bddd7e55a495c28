"""The interval covers the true mean of real gaps, in the sweeps in which it is shown."""

import itertools

import numpy as np
import pytest

import wflopt
from wflopt.benchmarks.report.measures.intervals import mean_interval

HEURISTICS = ("greedy", "algorithm1", "algorithm1-reversed")
FLEETS, SWEEPS, COUNTS = 2000, 600, (5, 10, 20, 30, 50, 100, 200, 400)
FEWEST_SHOWN = 25
"""A share of fewer sweeps says too little."""


def real_gaps(family, size, load):
    """By method, on fleets that stand for the whole family."""
    instances = [wflopt.generate(family, size, seed=seed, load=load) for seed in range(FLEETS)]
    costs = {
        method: np.array([wflopt.solve(instance, method).objective for instance in instances])
        for method in ("exact", *HEURISTICS)
    }
    return {method: costs[method] / costs["exact"] - 1 for method in HEURISTICS}


def coverage(values, count, least, rng):
    """In how many sweeps an interval is shown, and the share of those in which it covers."""
    sweeps = rng.choice(values, (SWEEPS, count))
    low, high = np.array([mean_interval(sweep, least=least) for sweep in sweeps]).T
    shown = np.isfinite(low).sum()
    return shown, ((low <= values.mean()) & (values.mean() <= high)).sum() / max(shown, 1)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("family", "size", "load"),
    [
        ("uniform", 20, 100),
        ("lognormal", 20, 100),
        ("wide", 15, 1e4),
        ("cell", 10, 1000),
        ("cell", 5, 1e5),
    ],
)
def test_every_interval_that_is_shown_covers(family, size, load):
    gaps, rng = real_gaps(family, size, load), np.random.default_rng(0)
    series = [(own, 0) for own in gaps.values()]
    series += [(one - other, -np.inf) for one, other in itertools.combinations(gaps.values(), 2)]
    for count in COUNTS:
        measured = [coverage(values, count, least, rng) for values, least in series]
        shares = [share for shown, share in measured if shown >= FEWEST_SHOWN]
        print(f"{family}, {count} draws: least coverage {min(shares, default=np.nan):.1%}")
        assert all(share >= 0.92 for share in shares)
        if count >= 100 and family in ("uniform", "lognormal"):
            assert all(shown >= 0.95 * SWEEPS for shown, _ in measured)


@pytest.mark.parametrize("count", [30, 100, 250])
def test_a_method_that_is_nearly_always_optimal_is_covered_where_it_has_an_interval(count):
    rng = np.random.default_rng(count)
    # So rare that an interval is shown only in a sweep with unusually many misses.
    gaps = rng.exponential(0.1, 20_000) * (rng.random(20_000) < 16 / count)
    shown, share = coverage(gaps, count, 0, rng)
    assert FEWEST_SHOWN <= shown < SWEEPS / 2
    assert share >= 0.92


def test_rounding_noise_and_repeats_are_no_evidence():
    rng = np.random.default_rng(0)
    gaps = rng.exponential(0.1, 30)
    assert np.isnan(mean_interval([*gaps[:5], *rng.uniform(0, 1e-8, 200)])).all()
    repeated = mean_interval(gaps.repeat(7), np.arange(30).repeat(7))
    assert repeated == pytest.approx(mean_interval(gaps))


def test_an_interval_of_tame_values_is_less_than_twice_students():
    values = np.random.default_rng(0).normal(1, 0.1, 400)
    low, high = mean_interval(values, least=0)
    assert 2 * 1.96 * 0.005 < high - low < 4 * 1.96 * 0.005
