"""Algorithm 2 beside the optimum of problem (5) in full."""

from dataclasses import replace

import pytest

import wflopt

READINGS = ("algorithm2", "algorithm2-corrected")
INSTANCE = wflopt.generate("equal-upload", 8, load=1, problem="noniid-select")


@pytest.mark.parametrize("method", READINGS)
def test_it_takes_everyone_and_is_marked_even_on_a_fleet_within_its_claim(method):
    result = wflopt.solve(INSTANCE, method)
    with_everyone = wflopt.solve(replace(INSTANCE, problem="noniid"), method)
    assert result.schedule.order.tolist() == with_everyone.schedule.order.tolist()
    assert result.objective == pytest.approx(with_everyone.objective, rel=1e-12)
    assert with_everyone.outside_claim is None
    assert "leaves selection in (5) open" in result.outside_claim


def test_a_comparison_shows_both_readings_beside_the_optimum():
    comparison = wflopt.compare(INSTANCE, ["algorithm2"])
    assert comparison["exact"].status == "optimal"
    assert comparison.gap("algorithm2") >= comparison.gap("algorithm2-corrected") > 0
    assert "algorithm2-corrected *" in str(comparison)


@pytest.mark.parametrize("method", READINGS)
def test_too_little_time_for_everyone_gets_a_plain_reason(method):
    seconds = INSTANCE.fleet.upload_time.sum() / 2
    late = wflopt.solve(replace(INSTANCE, goal=wflopt.Deadline(seconds)), method)
    assert (late.status, late.reason) == ("skipped", "only for the goal weights, not deadline")
    row = wflopt.Constraint("short round", round_time=1, at_most=seconds)
    broken = wflopt.solve(replace(INSTANCE, constraints=[row]), method)
    assert (broken.status, broken.broken_constraint) == ("invalid", "short round")
