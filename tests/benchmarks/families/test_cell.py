"""The family `cell`, against its formulas and the link budget in docs/wireless.md."""

import re

import numpy as np
import pytest
from cases import ROOT
from scipy import stats

import wflopt

MANY = 20_000
UNLIKELY = 1e-3
"""A p-value. The seeds are fixed, and with MANY devices a wrong law gives one near 0."""


def cell(size=MANY, seed=0, **parameters):
    return wflopt.generate("cell", size, seed=seed, parameters=parameters).fleet


def decibels(ratio):
    return 10 * np.log10(ratio)


def test_the_link_budget_in_the_docs_is_what_cell_gives(command):
    page = (ROOT / "docs/wireless.md").read_text(encoding="utf-8")
    section = page.split("## A link budget by hand")[1].split("\n## ")[0]
    by_hand = dict(re.findall(r"^\| (.+?) \|.*\| (-?[\d.]+)[^|]* \|$", section, re.M))
    (line,) = re.findall(r"^wflopt (generate .*)", section, re.M)
    assert command(line)[0] == 0
    fleet = wflopt.read_fleet(line.split()[-1])
    snr, bits_per_second = fleet.extra["snr"][0], 8e6 / fleet.upload_time[0]
    noise = float(by_hand.pop("noise"))
    assert noise == -174 + 70 + 5
    from_cell = {
        "path loss": 23 - noise - decibels(snr),
        "received power": noise + decibels(snr),
        "`snr` in dB": decibels(snr),
        "`snr`": snr,
        "Shannon's rate": bits_per_second / 1e6,
        "`upload_time`": fleet.upload_time[0],
        "`upload_energy`": fleet.extra["upload_energy"][0],
        "`rate`": fleet.rate[0],
        "`sample_energy`": fleet.extra["sample_energy"][0],
    }
    assert by_hand.keys() == from_cell.keys()
    for step, text in by_hand.items():
        assert f"{from_cell[step]:.{len(text.partition('.')[2])}f}" == text, step


def test_devices_are_uniform_over_the_area():
    distance = cell(radius=300, min_distance=100).extra["distance"]
    assert 100 <= distance.min() <= distance.max() <= 300
    share_within = lambda d: (d**2 - 100**2) / (300**2 - 100**2)  # noqa: E731
    assert stats.kstest(distance, share_within).pvalue > UNLIKELY


def test_what_the_path_loss_leaves_is_normal_in_decibels_at_any_distance():
    radio = {"power": 10, "bandwidth": 1e6, "noise_density": -170, "noise_figure": 7}
    extra = cell(path_loss=140, path_loss_exponent=3, shadowing=6, **radio).extra
    unshadowed = 10 - (140 + 30 * np.log10(extra["distance"] / 1000)) - (-170 + 60 + 7)
    shadow = unshadowed - decibels(extra["mean_snr"])
    assert stats.kstest(shadow, stats.norm(0, 6).cdf).pvalue > UNLIKELY
    assert stats.spearmanr(shadow, extra["distance"]).pvalue > UNLIKELY


def test_fading_is_rayleigh_and_new_in_each_round_and_all_else_stays():
    first, second = wflopt.generate_rounds("cell", MANY, 2, parameters={"deepest_fade": 300})
    fades = [fleet.extra["snr"] / fleet.extra["mean_snr"] for fleet in (first, second)]
    for fade in fades:
        assert stats.kstest(np.sqrt(fade), stats.rayleigh(scale=0.5**0.5).cdf).pvalue > UNLIKELY
        assert stats.spearmanr(fade, first.extra["mean_snr"]).pvalue > UNLIKELY
    assert stats.spearmanr(*fades).pvalue > UNLIKELY
    before, after = ({**fleet.columns(), **fleet.extra} for fleet in (first, second))
    changed = {name for name in before if (before[name] != after[name]).any()}
    assert changed == {"snr", "upload_time", "upload_energy"}


def test_processors_data_and_energy():
    chip = {"min_frequency": 1e8, "max_frequency": 3e8, "cycles_per_sample": 2e4}
    fleet = cell(capacitance=2e-27, power=30, **chip)
    frequency = fleet.extra["frequency"]
    assert stats.kstest(frequency, stats.uniform(1e8, 2e8).cdf).pvalue > UNLIKELY
    assert stats.kstest(fleet.weight, stats.lognorm(0.5, scale=178).cdf).pvalue > UNLIKELY
    assert stats.kstest(fleet.heterogeneity, "uniform").pvalue > UNLIKELY
    np.testing.assert_allclose(fleet.rate, frequency / 2e4, rtol=1e-14)
    np.testing.assert_allclose(fleet.extra["upload_energy"], fleet.upload_time, rtol=1e-14)  # 1 W
    processor_watts = 2e-27 * frequency**3
    np.testing.assert_allclose(fleet.extra["sample_energy"], processor_watts / fleet.rate)


@pytest.mark.parametrize(("parameters", "floor"), [({}, 1e-3), ({"deepest_fade": 10}, 0.1)])
def test_a_deep_fade_is_held_at_the_floor_and_shannons_formula_still_holds(parameters, floor):
    fleet = cell(model_size=1e6, bandwidth=2e6, **parameters)
    snr = fleet.extra["snr"]
    fade = snr / fleet.extra["mean_snr"]
    assert fade.min() == pytest.approx(floor)
    held = int(np.isclose(fade, floor, rtol=1e-12, atol=0).sum())
    assert stats.binomtest(held, MANY, 1 - np.exp(-floor)).pvalue > UNLIKELY
    np.testing.assert_allclose(fleet.upload_time, 1e6 / (2e6 * np.log2(1 + snr)), rtol=1e-9)


def test_a_signal_too_weak_to_add_to_one_has_a_finite_upload_time():
    fleet = cell(5, power=-200)
    assert (1 + fleet.extra["snr"] == 1).all()
    np.testing.assert_allclose(fleet.upload_time, 8e6 * np.log(2) / (1e7 * fleet.extra["snr"]))


@pytest.mark.parametrize("problem", ["iid", "noniid", "noniid-select"])
def test_exact_copes_with_a_device_that_is_all_but_cut_off(problem):
    fleet = cell(radius=5000, deepest_fade=300)
    fleet = fleet.take([fleet.upload_time.argmax(), fleet.upload_time.argmin(), 0, 1, 2])
    assert fleet.upload_time[0] > 1e8 * fleet.upload_time[1]
    instance = wflopt.Instance(fleet, problem, wflopt.Weights(1000, 0.5, 1))
    result = wflopt.solve(instance)
    assert result.status == "optimal"
    assert result.objective == pytest.approx(wflopt.solve(instance, "enumerate").objective)
    assert (0 in result.schedule.order) == (problem == "noniid")


def test_a_seed_gives_the_same_devices_along_a_grid():
    usual, wide, large = cell(50), cell(50, bandwidth=1e8), cell(50, radius=2000)
    assert (wide.extra["distance"] == usual.extra["distance"]).all()
    assert wide.extra["snr"] == pytest.approx(usual.extra["snr"] / 10)
    near, far = usual.extra["distance"], large.extra["distance"]
    assert (far**2 - 100) / (2000**2 - 100) == pytest.approx((near**2 - 100) / (500**2 - 100))
    assert large.extra["snr"] * (far / near) ** 3.76 == pytest.approx(usual.extra["snr"])
    for other in (wide, large, cell(50, shadowing=0, fading=False, min_distance=500)):
        assert (other.rate == usual.rate).all()
        assert (other.weight == usual.weight).all()
    assert (cell(50, fading=False).extra["snr"] == usual.extra["mean_snr"]).all()


@pytest.mark.parametrize(
    ("parameter", "cause"),
    [
        ("radius=5", "radius must be at least min_distance (10), but is 5"),
        ("radius=far", "radius must be a finite number"),
        ("min_distance=0", "min_distance must be greater than 0"),
        ("max_frequency=2", "max_frequency must be at least min_frequency"),
        ("bandwidth=10MHz", "bandwidth must be a finite number, but is '10MHz'"),
        ("model_size=-1", "model_size must be greater than 0"),
        ("cycles_per_sample=inf", "cycles_per_sample must be a finite number"),
        ("capacitance=-1", "capacitance must be at least 0"),
        ("path_loss_exponent=-2", "path_loss_exponent must be at least 0"),
        ("power=1000", "power must be a number of dBm from -300 to 300"),
        ("noise_density=nan", "noise_density must be a number of dBm/Hz"),
        ("path_loss=-128", "path_loss must be a number of dB from 0"),
        ("shadowing=[8]", "shadowing must be a number of dB"),
        ("deepest_fade=-30", "deepest_fade must be a number of dB from 0"),
        ("noise_figure=-5", "noise_figure must be a number of dB from 0"),
        ("fading=rician", "fading must be true or false"),
        ("radius=1e100", "a signal-to-noise ratio of 0"),
        ("path_loss_exponent=1e6", "a signal-to-noise ratio of inf"),
        ("model_size=1e90", "an upload time of"),
        ("cycles_per_sample=1e90", "a rate of"),
        ("raduis=100", "'raduis'"),
    ],
)
@pytest.mark.filterwarnings("error")
def test_a_bad_parameter_is_named(command, parameter, cause):
    code, out, err = command("generate --family cell --param", parameter)
    assert (code, out) == (2, "")
    assert cause in err
