"""The guarantee of `approximate`, and the use that `exact` makes of it at a limit.

WFLOPT_APPROXIMATE_CASES=10000 runs the full count of seeded instances.
"""

import math
import os
from dataclasses import replace

import numpy as np
import pytest

from wflopt import (
    CLAIMS,
    METHODS,
    Constraint,
    Deadline,
    Fleet,
    InputError,
    Instance,
    TotalBatch,
    Weights,
    generate,
    solve,
    verify,
)
from wflopt.solvers.base.bounds import quick_bound
from wflopt.solvers.base.options import LimitReachedError, Options
from wflopt.solvers.batches.incumbent import Incumbent
from wflopt.solvers.iid import approximate, exact
from wflopt.solvers.iid.approximate import TrimmedPasses, trims
from wflopt.solvers.iid.envelope import envelope
from wflopt.solvers.iid.shortlist import shortlist

CASES = int(os.environ.get("WFLOPT_APPROXIMATE_CASES", "300"))
EPSILONS = (1e-4, 0.01, 0.1, 0.5, 3)
ROUNDING = 1 + 1e-10


def brute_force(instance):
    """The least cost over all sets, each by Theorems 1-3, in extended precision."""
    fleet, goal = instance.fleet, instance.goal
    rate = uploads = overlap = np.zeros(1, dtype=np.longdouble)
    for row in np.argsort(fleet.rate / fleet.upload_time):
        overlap = np.concatenate([overlap, overlap + fleet.rate[row] * uploads])
        rate = np.concatenate([rate, rate + fleet.rate[row]])
        uploads = np.concatenate([uploads, uploads + fleet.upload_time[row]])
    rate, uploads, overlap = rate[1:], uploads[1:], overlap[1:]
    if isinstance(goal, Deadline):
        samples = overlap + rate * (goal.deadline - uploads)
        return float(goal.loss_weight / samples[uploads <= goal.deadline].max())
    if isinstance(goal, TotalBatch):
        return float((uploads + np.maximum(goal.total_batch - overlap, 0) / rate).min())
    total = np.maximum(overlap, np.sqrt(goal.loss_weight * rate / goal.time_weight))
    round_time = uploads + (total - overlap) / rate
    return float((goal.loss_weight / total + goal.time_weight * round_time).min())


def seeded_instance(seed):
    """Up to 13 devices, alike or spread over many decades, in odd units, under each goal."""
    rng = np.random.default_rng([14, seed])
    size, spread = rng.integers(1, 14), rng.choice([0.05, 0.7, 2, 6])
    rate, upload_time = np.exp(rng.normal(0, spread, (2, size)))
    kind = rng.choice(["independent", "correlated", "tied"])
    if kind == "correlated":
        upload_time = rate * rng.uniform(0.9, 1.1, size)
    if kind == "tied":
        rate, upload_time = np.ceil([rate, upload_time])
    second, sample, cost = 10 ** rng.uniform(-9, 9, 3)
    fleet = Fleet(rate * sample / second, upload_time * second)
    load = 10 ** rng.uniform(-1, 2) if rng.random() < 0.8 else 10 ** rng.uniform(-16, 8)
    seconds = load * np.median(fleet.upload_time)
    samples = seconds * np.median(fleet.rate)
    goals = (
        Weights(cost * samples, cost / seconds),
        Deadline(1.001 * fleet.upload_time.min() + seconds, cost * samples),
        TotalBatch(samples),
    )
    return Instance(fleet, "iid", goals[seed % 3])


def run(instance, epsilon, **limits):
    return solve(instance, "approximate", parameters={"epsilon": epsilon}, **limits)


def keeps_guarantee(cost, bound, optimum, epsilon):
    return bound <= optimum * ROUNDING and cost <= (1 + epsilon) * bound * ROUNDING


def one_pass(instance, trim):
    """Without the prefix or an earlier pass, either of which could hide a wrong one."""
    passes = TrimmedPasses(Incumbent(instance), shortlist(instance))
    passes.run_one(trim, Options())
    return passes


def test_it_keeps_its_guarantee_and_gives_up_real_accuracy():
    worst_gap = dict.fromkeys(EPSILONS, 0.0)
    for seed in range(CASES):
        instance = seeded_instance(seed)
        optimum = brute_force(instance)
        for epsilon in EPSILONS:
            result = run(instance, epsilon)
            assert keeps_guarantee(result.objective, result.lower_bound, optimum, epsilon), seed
            assert result.status == ("optimal" if result.proven_gap <= 1e-6 else "feasible"), seed
            worst_gap[epsilon] = max(worst_gap[epsilon], result.objective / optimum - 1)
    print("worst gaps:", worst_gap)
    assert worst_gap[0.5] > 0.01


def test_the_last_pass_alone_keeps_the_guarantee():
    for seed in range(CASES):
        instance = seeded_instance(seed)
        optimum, devices = brute_force(instance), len(shortlist(instance).devices)
        for epsilon in EPSILONS:
            last = one_pass(instance, trims(epsilon, devices)[-1])
            assert keeps_guarantee(last.best.value, last.bound, optimum, epsilon), seed


def trims_too_much(*given, trim):
    return envelope(*given, trim=trim * 1e4)


def trims_downwards(*given, trim):
    curve = envelope(*given, trim=trim)
    return replace(curve, rate=curve.rate / (1 + trim), lost=curve.lost / (1 + trim))


@pytest.mark.parametrize("broken", [trims_too_much, trims_downwards])
def test_a_broken_trim_is_caught_by_brute_force_and_by_verify(broken, monkeypatch):
    monkeypatch.setattr(approximate, "envelope", broken)
    with pytest.raises(AssertionError):
        test_the_last_pass_alone_keeps_the_guarantee()
    assert verify("approximate-guarantee", trials=40).verdict == "refuted"


@pytest.mark.parametrize("family", ["correlated", "wide", "equal-upload"])
@pytest.mark.parametrize("trim", [0.3, 1e-2, 1e-4])
def test_each_step_adds_at_most_its_trim_and_leaves_few_lines(family, trim):
    fleet = generate(family, 120).fleet
    rows, longest = np.argsort(fleet.rate / fleet.upload_time), fleet.upload_time.sum()
    times = np.geomspace(fleet.upload_time.min() * 1.001, longest, 2000)
    before = np.zeros_like
    for count in range(1, len(rows) + 1):
        rate, upload_time = fleet.rate[rows[count - 1]], fleet.upload_time[rows[count - 1]]
        rest = times - upload_time
        untrimmed = np.maximum(before(times), before(rest) + rate * rest)
        curve = envelope(fleet, rows[:count], 0.0, longest, Options(), trim=trim)
        assert (untrimmed <= curve.samples(times) * ROUNDING).all()
        assert (curve.samples(times) <= untrimmed * (1 + trim) * ROUNDING).all()
        assert (curve.rate[2:] * ROUNDING > (1 + trim) * curve.rate[:-2]).all()
        before = curve.samples
    assert len(curve.rate) < len(envelope(fleet, rows, 0.0, longest, Options()).rate)


@pytest.mark.parametrize("goal", [Weights(1e7, 0.5), Deadline(40), TotalBatch(1e6)])
def test_a_large_fleet_needs_passes_only_for_a_small_epsilon(goal):
    instance = replace(generate("correlated", 1500), goal=goal)
    proved, close, rough = solve(instance), run(instance, 1e-4), run(instance, 0.05)
    assert keeps_guarantee(close.objective, close.lower_bound, proved.objective, 1e-4)
    assert keeps_guarantee(rough.objective, rough.lower_bound, proved.objective, 0.05)
    assert close.stats["passes"] > rough.stats["passes"] == 0


@pytest.mark.slow
def test_a_million_correlated_devices():
    instance = replace(generate("correlated", 1_000_000), goal=Weights(1e7, 0.5))
    result = run(instance, 1e-4, time_limit=math.inf)
    assert result.status == "feasible"
    assert result.proven_gap <= 1e-4
    assert result.stats["lines"] < 1000


def test_epsilon_is_a_hundredth_by_default():
    instance = generate("correlated", 300, load=1e5)
    assert solve(instance, "approximate").lower_bound == run(instance, 0.01).lower_bound
    assert solve(instance, "approximate").lower_bound != run(instance, 0.1).lower_bound


@pytest.mark.parametrize("epsilon", [1e-100, 1e100])
def test_an_extreme_epsilon_works(epsilon):
    for seed in range(30):
        instance = seeded_instance(seed)
        result, promised = run(instance, epsilon), max(epsilon, 1e-9)
        assert keeps_guarantee(
            result.objective, result.lower_bound, brute_force(instance), promised
        )


@pytest.mark.parametrize("epsilon", [0, -0.1, math.inf, math.nan, "small", None, True, [0.1]])
def test_a_bad_epsilon_is_refused(epsilon):
    instance = generate(size=4)
    solve(instance, "approximate")  # The error must not depend on the warm-up.
    with pytest.raises(InputError, match="epsilon of approximate must be"):
        run(instance, epsilon)


def test_it_is_skipped_where_its_guarantee_would_not_hold():
    plain = generate(size=4)
    unfit = {
        "max_batch": replace(plain, fleet=plain.fleet.replace(max_batch=5)),
        "whole batches": replace(plain, integer=True),
        "honour constraints": replace(
            plain, constraints=[Constraint("two", selected=1, at_least=2)]
        ),
        "only for iid": replace(plain, problem="noniid"),
    }
    for words, instance in unfit.items():
        result = run(instance, 0.1)
        assert result.status == "skipped"
        assert words in result.reason
    assert METHODS["approximate"].tags == ()


@pytest.mark.parametrize(
    ("size", "limit"),
    [(200, {"time_limit": 1e-9}), (1500, {"time_limit": 1e-9}), (3000, {"memory_limit": 0.05})],
)
def test_at_a_limit_it_has_a_schedule_and_a_true_bound(size, limit):
    instance = replace(generate("correlated", size), goal=Weights(1e6, 0.5))
    result, optimum = run(instance, 1e-8, **limit), solve(instance).objective
    assert result.status == "time_limit"
    assert 0.9 * optimum < result.lower_bound <= optimum <= result.objective * ROUNDING


def test_exact_has_a_close_bound_at_its_memory_limit():
    instance = replace(generate("correlated", 1500), goal=Weights(1e7, 0.5))
    result, optimum = solve(instance, memory_limit=0.3), solve(instance).objective
    assert (result.status, result.reason) == ("time_limit", "stopped at the memory limit")
    assert result.lower_bound <= optimum
    assert result.proven_gap < (optimum / quick_bound(instance) - 1) / 10


class StoppedClock(Options):
    """Its time passes only when a test says so."""

    elapsed = 0.0


@pytest.mark.parametrize(
    ("seconds", "share_done", "gives_up"),
    [(45, 0.01, False), (55, 0.01, True), (55, 0.4, False), (95, 0.95, False), (95, 0.85, True)],
)
def test_exact_gives_up_only_a_hopeless_envelope(seconds, share_done, gives_up, monkeypatch):
    def slow_envelope(*given, on_progress):
        monkeypatch.setattr(StoppedClock, "elapsed", seconds)
        on_progress(share_done)
        return envelope(*given)

    instance = generate("correlated", 100, load=1e4)
    optimum = solve(instance).objective
    monkeypatch.setattr(exact, "envelope", slow_envelope)
    outcome = exact.exact_iid(instance, StoppedClock(time_limit=100))
    assert ("passes" in outcome.stats) == gives_up
    # The time that is left is enough here for the passes to close the gap.
    assert outcome.stopped is None
    assert outcome.controllable_bound == pytest.approx(optimum, rel=1e-9)


@pytest.mark.parametrize(("seconds", "passes_run"), [(100, True), (107, True), (108.5, False)])
def test_the_passes_of_exact_have_little_overtime(seconds, passes_run, monkeypatch):
    monkeypatch.setattr(StoppedClock, "elapsed", seconds)
    outcome = exact.exact_iid(generate("correlated", 100, load=1e4), StoppedClock(time_limit=100))
    assert (outcome.stats["passes"] > 0) == passes_run
    assert (outcome.stopped is None) == passes_run


def test_the_envelope_tells_its_progress():
    instance, shares = replace(generate("correlated", 3000), goal=Weights(1e7, 0.5)), []
    short = shortlist(instance)

    def until_the_second_call(share):
        shares.append(share)
        if len(shares) == 2:
            raise LimitReachedError

    with pytest.raises(LimitReachedError):
        envelope(
            instance.fleet,
            short.devices,
            short.shortest,
            short.longest,
            Options(),
            on_progress=until_the_second_call,
        )
    assert 0 == shares[0] < shares[1] < 1


def test_the_claim_is_marked_as_ours():
    assert "ours, not the paper's" in CLAIMS["approximate-guarantee"].statement


@pytest.mark.parametrize("scale", [100, 10_000, 1_000_000])
def test_greedy_has_no_constant_ratio(scale):
    instance = Instance(Fleet([1, 1.01 * scale], [1, scale]), "iid", Weights(1, 1))
    assert brute_force(instance) == solve(instance, "enumerate").objective == 3
    assert scale / 3 < solve(instance, "greedy").objective / 3 < 1.01 * scale / 3
    assert solve(instance, "approximate").objective <= 1.01 * 3
