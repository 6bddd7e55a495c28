"""The one kind of figure, and its scales."""

import re

import matplotlib
import numpy as np
import pytest

from wflopt.plots.picture import IEEE, STYLES, Picture
from wflopt.plots.scales import fit_axis

pytestmark = pytest.mark.filterwarnings("error")


def with_legend(style, texts, rows=1):
    picture = Picture(rows, style=style)
    picture.label_panels("x", "y")
    picture.add_legend((text, {"color": "black"}) for text in texts)
    return picture


@pytest.mark.parametrize("style", STYLES.values(), ids=STYLES)
@pytest.mark.parametrize("texts", [["a"], ["short"] * 30, ["W" * 500], ["a long name " * 5] * 40])
def test_any_legend_lies_within_the_figure_and_below_the_panels(style, texts):
    picture = with_legend(style, texts)
    picture.set_dpi(200)  # As it is saved: the width of a text depends on the pixels.
    with picture.laid_out():
        legend, panel = picture.legends[0].get_window_extent(), picture.axes[0]
        assert 0 <= legend.x0 < legend.x1 <= picture.bbox.width
        assert 0 <= legend.y0 < legend.y1 <= panel.get_tightbbox().y0
        assert panel.bbox.height > 0.75 * picture.dpi


@pytest.mark.parametrize(("lines", "fits"), [(20, True), (30, False)])
def test_a_column_is_seven_inches_high_unless_its_legend_is_too_long(lines, fits):
    picture = with_legend(IEEE, ["a name that needs a line of its own"] * lines, rows=3)
    assert (picture.get_figheight() <= 7) == fits


def test_a_users_settings_change_neither_the_width_nor_the_fonts(tmp_path):
    with matplotlib.rc_context({"savefig.bbox": "tight", "figure.autolayout": True}):
        with_legend(IEEE, ["a"]).save(tmp_path / "a.pdf")
    pdf = (tmp_path / "a.pdf").read_bytes()
    assert re.search(rb"/MediaBox \[ 0 0 252 ", pdf)
    assert b"/Type3" not in pdf


def test_a_users_text_stays_text(tmp_path):
    with_legend(IEEE, ["_$x^$"]).save(tmp_path / "a.svg")
    assert "$x^$" in (tmp_path / "a.svg").read_text(encoding="utf-8")


def test_a_figure_that_was_shown_still_makes_room_for_a_title():
    picture = with_legend(IEEE, ["a"])
    picture.png()
    top = picture.axes[0].get_position().y1
    picture.axes[0].set_title("two\nlines")
    picture.png()
    assert picture.axes[0].get_position().y1 < top


def test_values_of_any_range_get_a_few_ticks():
    (panel,) = Picture().axes
    rng = np.random.default_rng(0)
    for low, decades in zip(
        10 ** rng.uniform(-7, 3, 150), np.geomspace(0.01, 14, 150), strict=True
    ):
        fit_axis(panel.xaxis, [low, low * 10**decades], log=True)
        assert 2 <= len(panel.get_xticks()) <= 7
