"""The report's figures, on stored runs whose statistics are known."""

import re

import numpy as np
import pytest
from made_up_runs import legend, line, point, run, table
from matplotlib.text import Text
from stored_runs import FAILED, PROOF, costs, stored

from wflopt import InputError, report
from wflopt.benchmarks.report import reporting
from wflopt.benchmarks.report.figures import figures
from wflopt.benchmarks.report.figures.profiles import MOST_STEPS
from wflopt.benchmarks.report.measures.axes import find_axes
from wflopt.plots.looks import looks

pytestmark = pytest.mark.filterwarnings("error")


def drawn(*runs, key=None, style="screen"):
    scored = table(*runs)
    return figures(scored, find_axes(scored, key), style)


def test_missing_the_hard_instances_helps_in_no_figure(tmp_path, monkeypatch):
    monkeypatch.setattr(reporting, "write_report", lambda *arguments: None)
    runs = {
        "exact": [PROOF] * 4 + [("time_limit", 10, 8, 9)],
        "quits": [costs(11), costs(10), costs(10), FAILED, FAILED],
    }
    made = report(stored(tmp_path, runs, size=[5, 5, 9, 9, 9])).figures

    def heights(name, label):
        return list(line(made[name][1], label).get_ydata())

    for caption, _ in made.values():
        assert "optimum: 1 of 5." in caption
        assert "Exact, 1/5 timed out; quits, 2/5 failed." in caption
    assert legend(made["gap"][1]) == ["Exact", "quits"]
    assert heights("gap", "quits") == pytest.approx([0.05, np.nan], nan_ok=True)
    assert heights("runtime", "quits") == [1, 9]
    assert heights("profile", "quits")[-1] == 2 / 5
    assert heights("profile", "exact")[-1] == 4 / 5
    assert "a gap is a range" in made["gap"][0]
    assert heights("gap-profile", "quits")[-1] == 3 / 5


def test_an_optimum_in_hand_at_the_limit_counts_in_the_profile(tmp_path, monkeypatch):
    monkeypatch.setattr(reporting, "write_report", lambda *arguments: None)
    early, late = (("time_limit", 10, None, 10.5, {"trace": [[at, 10]]}) for at in (2, 10.5))
    made = report(stored(tmp_path, {"exact": [PROOF] * 2, "mine": [early, late]}))
    lines = made.figures["profile"][1].axes[0].get_lines()
    assert [line.get_ydata()[-1] for line in lines] == [1, 0.5]


def test_a_grid_is_one_curve_with_intervals_and_other_methods_are_level():
    runs = [point("a", k * (1 + fleet) / 1100, fleet, k=k) for k in (1, 2) for fleet in range(21)]
    figure = drawn(*runs, run("greedy", 0.5), key="k")["gap"][1]
    assert line(figure, "a (k=any)").get_xydata() == pytest.approx(np.array([[1, 0.01], [2, 0.02]]))
    assert list(line(figure, "greedy").get_ydata()) == [0.5, 0.5]
    (bars,) = (line for line in figure.axes[0].get_lines() if line.get_marker() == "_")
    half = 3.551808 * np.sqrt(38.5 / 21) / 1100  # The fleets' gaps are as 1 to 21, with no skew.
    assert bars.get_ydata()[:2] == pytest.approx([0.01 - half, 0.01 + half])


def test_no_line_joins_points_on_different_families():
    made = drawn(*(run("a", 1, size=n, family=f) for n, f in ((5, "f"), (9, "f"), (20, "g"))))
    for caption, figure in (made["gap"], made["runtime"]):
        assert list(np.isnan(line(figure, "a").get_ydata())) == [False, False, True, False]
        assert "cannot be compared" in caption
    assert "convergence" not in made


def test_convergence_starts_when_the_slowest_run_has_an_answer():
    early, late = [[0.01, 20], [0.5, 12], [2, 10]], [[0.1, 40], [1, 11]]
    figure = drawn(
        run("mine", 0, 0, trace=early, seconds=4),
        run("mine", 0.1, 1, trace=late, seconds=4),
        run("quits", 0, 0, trace=early),
        run("quits", None, 1),
        *(run("greedy", 0.2, fleet, seconds=0.001 + 0.002 * fleet) for fleet in (0, 1)),
    )["convergence"][1]
    times, gaps = line(figure, "mine").get_xydata().T
    assert (times[0], times[-1]) == (0.1, 4)
    assert gaps == pytest.approx(
        np.select([times < 0.5, times < 1, times < 2], [2, 1.6, 0.15], 0.05)
    )
    assert line(figure, "greedy").get_xydata() == pytest.approx(np.array([[0.003, 0.2], [4, 0.2]]))
    assert [0.002, 0.003] in [list(thin.get_xdata()) for thin in figure.axes[0].get_lines()]
    assert len(line(figure, "quits").get_xdata()) == 0


def test_twins_have_one_slope_in_the_legend_and_their_fits_in_the_caption():
    powers = {"a": 0.92, "b": 1.08, "c": 1.72}
    runs = [
        run(name, 0, size=size, seconds=1e-3 * size**power)
        for name, power in powers.items()
        for size in (10, 100, 1000, 10_000, 100_000)
    ]
    caption, figure = drawn(*runs)["runtime"]
    assert legend(figure) == ["a (slope ≈1)", "b (slope ≈1)", "c (slope ≈1.7)"]
    assert "a, 0.9 +/- 0.1 fitted from n = 10 to 100,000" in caption


def test_a_thinned_profile_is_close_below_the_true_one():
    gaps = np.random.default_rng(0).lognormal(-3, 1, 3000)
    figure = drawn(*(run("a", gap, fleet) for fleet, gap in enumerate(gaps)))["gap-profile"][1]
    x, share = line(figure, "a").get_xydata().T
    shortfall = (gaps.argsort().argsort() + 1) / len(gaps) - share[
        x.searchsorted(gaps, "right") - 1
    ]
    assert len(x) < MOST_STEPS + 10
    assert 0 <= shortfall.min() <= shortfall.max() <= 1.1 / MOST_STEPS


def test_a_method_looks_the_same_in_every_figure_and_panel():
    runs = [point("a", 0.1, k=k) for k in (1, 2)] + [point("b", 0.1, j=j) for j in (1, 2)]
    runs += [run(name, 0.1, problem=p) for name in ("z", "greedy") for p in ("iid", "noniid")]
    seen = {}
    for _, figure in drawn(*runs).values():
        for curve in (curve for panel in figure.axes for curve in panel.get_lines()):
            look = curve.get_color(), curve.get_marker(), curve.get_linestyle()
            assert seen.setdefault(curve.get_label(), look) == look
    assert seen["greedy"][0] == looks(["greedy"])["greedy"]["color"]


def test_a_users_key_gives_a_safe_file_name_of_its_own():
    runs = [point("a", 0.1, **{"../T": k, "..-t": k}) for k in (1, 2)]
    assert [name for name in drawn(*runs) if "by" in name] == ["gap-by--t", "gap-by--t-2"]


def test_an_unknown_style_is_refused():
    with pytest.raises(InputError, match="screen, ieee"):
        drawn(run("a", 0), style="acm")


def assert_fits_a_column(figure):
    assert figure.get_figwidth() == 3.5
    assert figure.get_figheight() <= 7 + 1e-9
    with figure.laid_out():
        box = figure.get_tightbbox()
        key = figure.legends[0].get_window_extent()
        assert key.y1 <= figure.axes[-1].get_tightbbox().y0 + 1
        for panel in figure.axes:
            for labels in (panel.get_xticklabels(), panel.get_yticklabels()):
                boxes = [label.get_window_extent() for label in labels]
                assert not any(map(lambda one, other: one.overlaps(other), boxes, boxes[1:]))
    assert (box.min >= -0.01).all()
    assert (box.max <= figure.get_size_inches() + 0.01).all()
    texts = [text for text in figure.findobj(Text) if text.get_text()]
    assert {(text.get_size(), text.get_fontname()) for text in texts} == {(8, "STIXGeneral")}


@pytest.mark.slow
def test_twelve_long_names_on_three_problems_fit_a_column(tmp_path):
    names = [*(f"A rather long name for method number {k}" for k in range(11)), "_$x^$ 雪 " * 40]
    runs = [
        run(name, None if k == 1 else 10.0 ** (k - 6), problem=problem, size=size, anytime=True)
        for k, name in enumerate(names)
        for problem in ("iid", "noniid", "noniid-select")
        for size in (1024, 1_000_000)
    ]
    made = drawn(*runs, style="ieee")
    for _, figure in made.values():
        assert_fits_a_column(figure)
    made["gap"][1].save(tmp_path / "gap.pdf")
    pdf = (tmp_path / "gap.pdf").read_bytes()
    assert re.search(rb"/MediaBox \[ 0 0 252 ", pdf)
    assert (b"/CIDFontType2" in pdf, b"/Type3" in pdf) == (True, False)


@pytest.mark.parametrize(
    "values",
    [range(-100, 200), [f"a long $value$ {k}" for k in range(60)]],
    ids=["numbers", "texts"],
)
def test_a_large_grid_is_whole_on_its_own_axis_and_thinned_elsewhere(values):
    made = drawn(*(point("a", 0.1, k=value) for value in values), style="ieee")
    assert len(line(made["gap-by-k"][1], "a (k=any)").get_xdata()) == len(values)
    assert f"Of the {len(values)} settings of a, 6 are drawn" in made["gap"][0]
    assert_fits_a_column(made["gap"][1])
    assert_fits_a_column(made["gap-by-k"][1])


def test_the_gap_is_not_pooled_over_variants():
    made = drawn(run("a", 0.1, setting="load=1, met"), run("a", None, setting="load=1, broken"))
    caption, figure = made["gap"]
    assert [text.get_text() for text in figure.axes[0].get_xticklabels()] == ["met", "broken"]
    assert list(line(figure, "a").get_ydata()) == pytest.approx([0.1, np.nan], nan_ok=True)
    assert "pools" not in caption
