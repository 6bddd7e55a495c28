"""A colour, a marker and a dash for each method, the same in every figure."""

import colorsys
from collections.abc import Iterable, Sequence
from itertools import chain, cycle
from typing import Any, NamedTuple

from matplotlib.colors import to_hex, to_rgb

from wflopt.plots.labels import grids
from wflopt.solvers.methods.registry import COMPARE, METHODS, QUICK

Look = dict[str, Any]
"""Keyword arguments of Matplotlib's `plot`."""
NO_LOOK: Look = {"linestyle": "none"}
"""For a note in a legend."""

# Told apart with any colour vision; markers and dashes do the same in grey print. The three
# lengths differ, so that any two of the first 60 methods differ in at least two of the three.
_COLOURS = (
    "#000000",  # black
    "#0072B2",  # blue
    "#E69F00",  # orange
    "#009E73",  # green
    "#CC79A7",  # pink
    "#56B4E9",  # sky blue
    "#777777",  # grey
    "#332288",  # indigo
    "#999933",  # olive
    "#D55E00",  # vermilion
    "#882255",  # wine
    "#44AA99",  # teal
)
_MARKERS = "osD^v<>P*Xd1p2"
_HOLLOW_MARKERS = "os^Dv<>"
"""The shapes that are still clear as small outlines."""
_DASHES = ("-", (0, (4, 1.5)), (0, (5, 1.2, 1, 1.2)), (0, (1, 1.2)), (0, (3, 1, 1, 1, 1, 1)))
_DARKEST, _DARK, _LIGHTEST = 0.15, 0.4, 0.65
"""Lightnesses at which a line still shows its colour on white."""


class _Choice(NamedTuple):
    colour: str
    marker: str
    dash: int


def _built_in_choices() -> dict[str, _Choice]:
    """Methods that run together by default are neighbours here, so they share no colour.
    Black is for `exact` alone."""
    methods = sorted(
        METHODS.values(), key=lambda method: (QUICK not in method.tags, COMPARE not in method.tags)
    )
    colours = chain(_COLOURS[:1], cycle(_COLOURS[1:]))
    return {
        method.name: _Choice(next(colours), _MARKERS[place % len(_MARKERS)], place % len(_DASHES))
        for place, method in enumerate(methods)
    }


def looks(labels: Iterable[str]) -> dict[str, Look]:
    """A built-in method's look never depends on the others. Any other takes what is least used.

    The points of one grid are shades of one colour, and all but the first have hollow markers.
    """
    by_name, built_in = grids(labels), _built_in_choices()
    choices = {name: built_in[name] for name in by_name if name in built_in}
    for name in sorted(by_name.keys() - built_in.keys()):
        choices[name] = _least_used(list(choices.values()))
    return {
        label: _look(choices[name], place, len(points))
        for name, points in by_name.items()
        for place, label in enumerate(points)
    }


def _least_used(taken: Sequence[_Choice]) -> _Choice:
    """Ties go to the colours and markers after those of the default methods."""
    start = sum(QUICK in method.tags for method in METHODS.values())
    colours, markers = [choice.colour for choice in taken], [choice.marker for choice in taken]
    colour = min([*_COLOURS[start:], *_COLOURS], key=colours.count)
    marker = min([*_MARKERS[start:], *_MARKERS], key=markers.count)
    dashes = [choice.dash for choice in taken]
    with_this_marker = [choice.dash for choice in taken if choice.marker == marker]
    dash = min(range(len(_DASHES)), key=lambda k: (with_this_marker.count(k), dashes.count(k)))
    return _Choice(colour, marker, dash)


def _look(choice: _Choice, place: int, points: int) -> Look:
    dash = _DASHES[(choice.dash + place) % len(_DASHES)]
    if place == 0:
        colour, marker, fill = choice.colour, choice.marker, "full"
    else:
        colour = _shade(choice.colour, place / (points - 1))
        first = 2 * choice.dash  # So that two grids start from different shapes.
        marker, fill = _HOLLOW_MARKERS[(first + place - 1) % len(_HOLLOW_MARKERS)], "none"
    return {"color": colour, "marker": marker, "linestyle": dash, "fillstyle": fill}


def _shade(colour: str, share: float) -> str:
    """This share of the way to the darkest, which prints best, unless it is dark already."""
    hue, lightness, saturation = colorsys.rgb_to_hls(*to_rgb(colour))
    end = _DARKEST if lightness > _DARK else _LIGHTEST
    return to_hex(colorsys.hls_to_rgb(hue, lightness + share * (end - lightness), saturation))
