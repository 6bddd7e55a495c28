"""The cases that docs/baselines.md works by hand."""

import math
from collections import Counter
from dataclasses import replace

import pytest

from wflopt import Constants, Constraint, Fleet, InputError, Instance, Weights, plan, solve

FLEET = Fleet(rate=[10, 30, 20, 20], upload_time=[1, 2, 4, 3], name="abcd")
INSTANCE = Instance(FLEET, "iid", Weights(1000, 1))


def names(result):
    return "".join(row["name"] for row in result.schedule_rows())


def turns(fleets, method, rounds=None, **parameters):
    constants = Constants(0.5, 2, 1, 0.5, sigma=90, rounds=rounds or len(fleets))
    made = plan(fleets, constants, method=method, parameters=parameters)
    return ["".join(sorted(names(result))) for result in made.rounds]


def with_channels(*speeds):
    return FLEET.replace(upload_time=[1 / speed for speed in speeds])


def test_best_channel():
    # a and b: c = 40, R = 30, D = sqrt(1000 * 40) = 200, so the first start is 170 / 40.
    two = solve(INSTANCE, "best-channel", parameters={"devices": 2})
    assert (names(two), two.objective) == ("ab", pytest.approx(1000 / 200 + 4.25 + 3))
    assert two.schedule.batch == pytest.approx([42.5, 157.5])
    # One to four devices cost 21, 12.25, 11.66 and 12.56.
    best = solve(INSTANCE, "best-channel")
    assert names(best) == "dab"
    assert best.objective == pytest.approx(2 * math.sqrt(1000 / 60) - 150 / 60 + 6)


def test_round_robin():
    assert turns(FLEET, "round-robin", 4, devices=2) == ["ab", "cd", "ab", "cd"]
    assert turns(FLEET, "round-robin", 4, devices=3) == ["abc", "abd", "acd", "bcd"]


def test_round_robin_follows_names_when_the_fleet_changes():
    # b misses its turn and keeps its place. e joins behind a, whose turn came before that.
    others = Fleet([1, 2, 3, 4], 1, name="edca")
    fleets = [FLEET, others, *[FLEET.take([3, 2, 1, 0])] * 2, others, others]
    assert turns(fleets, "round-robin", devices=1) == list("acbdae")


def test_proportional_fair():
    # Over their averages, round 2 has 0.5, 1.2, 3 and 1, and round 3 has 2, 1, 1 and 3.
    fleets = [
        with_channels(100, 10, 1, 4),
        with_channels(50, 12, 3, 4),
        with_channels(150, 11, 2, 12),
    ]
    assert turns(fleets, "proportional-fair", devices=1) == list("acd")
    assert turns(fleets, "best-channel", devices=1) == list("aaa")
    shuffled = [fleets[0], fleets[1].take([2, 0, 3, 1]), fleets[2].take([3, 2, 1, 0])]
    assert turns(shuffled, "proportional-fair", devices=1) == list("acd")


def test_proportional_fair_takes_turns_on_channels_that_never_change():
    fleet = with_channels(0.1, 0.7, 0.3, 1 / 3)
    assert turns(fleet, "proportional-fair", 12, devices=1) == list("bacd" * 3)


@pytest.mark.parametrize("header", ["SNR (dB)", "snr"])
def test_a_column_in_decibels_cannot_mislead(header):
    # From 3 to 6 dB, a's channel carries 1.46 times as much. From 20 to 30 dB, b's 1.50 times.
    def at(*decibels):
        seconds = [1 / math.log2(1 + 10 ** (level / 10)) for level in decibels]
        return Fleet([1, 1], seconds, name="ab", extra={header: decibels})

    assert turns([at(3, 20), at(6, 30)], "proportional-fair", devices=1) == ["b", "b"]
    assert turns([at(-3, -9)], "proportional-fair", devices=1) == ["a"]


def test_random():
    # c and d: c = 40, R = 80, D = 200, so the first start is 3 and the cost 5 + 3 + 7.
    runs = [solve(INSTANCE, "random", parameters={"devices": 2}, seed=seed) for seed in range(300)]
    costs = {names(result): result.objective for result in runs}
    assert (costs["ab"], costs["cd"]) == pytest.approx((12.25, 15))
    # Each of the six pairs is expected 50 times, with a standard deviation of 6.5.
    counts = Counter(map(names, runs))
    assert len(counts) == 6
    assert all(30 <= count <= 70 for count in counts.values())


def test_fedcs():
    # Ready at 3, 1, 1.5 and 1.5 s. Uploads would end at 4, 3, 5.5 and 4.5, so b is first.
    # From 3 s, a ends at 4; then d at 7; then c at 11, which is too late.
    result = solve(INSTANCE, "fedcs", parameters={"batch": 30, "deadline": 8})
    assert (names(result), result.schedule.batch.tolist()) == ("bad", [30, 30, 30])
    assert (result.round_time, result.objective) == pytest.approx((7, 1000 / 90 + 7))
    # With one to four devices: 36.3, 20.7, 18.1 and 19.3.
    assert solve(INSTANCE, "fedcs", parameters={"batch": 30}).stats == {"batch": 30, "deadline": 7}
    assert names(solve(INSTANCE, "fedcs", parameters={"batch": 30, "deadline": 11})) == "badc"
    assert solve(INSTANCE, "fedcs", parameters={"deadline": 0.5}).status == "no_schedule"
    whole = solve(replace(INSTANCE, integer=True), "fedcs", parameters={"batch": 2.5})
    assert "must be whole" in whole.reason


def test_equal_batches():
    # Up to a batch of 120, b holds up the round: the cost is 1000 / (4 x) + x / 30 + 10.
    result = solve(INSTANCE, "equal-batches")
    assert names(result) == "bcda"
    assert result.schedule.batch == pytest.approx([math.sqrt(7500)] * 4)
    assert result.objective == pytest.approx(2 * math.sqrt(250 / 30) + 10)
    for change, batch in [
        ({"integer": True}, 87),
        ({"fleet": FLEET.replace(max_batch=[90, 50, 70, 99])}, 50),
        ({"constraints": [Constraint("energy", batch=1, selected=5, at_most=260)]}, 60),
        ({"constraints": [Constraint("soon", round_time=1, at_most=11)]}, 30),
        ({"constraints": [Constraint("late", round_time=1, at_least=16)]}, 150),
    ]:
        changed = solve(replace(INSTANCE, **change), "equal-batches")
        assert changed.schedule.batch == pytest.approx([batch] * 4)


@pytest.mark.parametrize(
    ("method", "key", "value"),
    [
        *(("random", "devices", value) for value in (0, -1, 1.5, "two", True, [1])),
        *(("fedcs", "batch", value) for value in (0, "x", math.nan, True)),
        ("fedcs", "deadline", -1),
        ("round-robin", "history", 3),
        ("best-channel", "device", 3),
        ("equal-batches", "devices", 3),
    ],
)
def test_a_bad_parameter_is_named(method, key, value):
    with pytest.raises(InputError, match=key):
        solve(INSTANCE, method, parameters={key: value})
