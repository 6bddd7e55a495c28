"""A live picture for a notebook: sliders, the best schedule, a method's, and the gap."""

from collections.abc import Sequence
from dataclasses import fields, replace
from typing import Any

import numpy as np

from wflopt.core import InputError, Instance
from wflopt.core.display import printable, significant
from wflopt.core.tables import Table
from wflopt.plots.gantt import gantt
from wflopt.solvers.base.method import Method
from wflopt.solvers.base.options import check_limits
from wflopt.solvers.methods.registry import METHODS, PAPER, MethodLike, find_method, tagged
from wflopt.solvers.run.comparison import Comparison
from wflopt.solvers.run.gaps import Reference
from wflopt.solvers.run.solving import prepare, solve

MOST_DEVICES = 1000
"""A longer menu would be of no use, and would stall the browser."""
_USUAL_METHODS = (*tagged(PAPER), "closed-form", "equal-batches", "fast")
_GOAL_REACH, _DEVICE_REACH = 100, 10
"""A slider reaches so many times below and above the instance's own number."""
_STOPS = 81
_COLUMNS = ("rate", "upload_time")


def explore(
    instance: Instance, methods: Sequence[MethodLike] | None = None, *, time_limit: float = 2.0
) -> Any:
    """In a notebook: move an instance's numbers, and see the best schedule beside a method's.

    One slider moves the goal's number: the loss weight, the deadline or the total batch. Two move
    the rate and the upload time of a device. A table has the gap, or why there is no schedule.

    Parameters
    ----------
    instance : Instance
        Where the sliders start, with at most 1,000 devices. It is not changed.
    methods : list of str or callable, optional
        Those to choose from, each as in `solve`. By default, the paper's algorithms that fit the
        instance, `equal-batches` and `fast`.
    time_limit : float
        In seconds, as in `solve`: for `exact` and for the method, at each move.

    Returns
    -------
    ipywidgets.VBox
        It shows itself as the last line of a cell.

    Raises
    ------
    InputError
        If ipywidgets is not installed, or a method cannot be loaded.

    Examples
    --------
    >>> import wflopt
    >>> def as_listed(instance, rng):
    ...     return range(len(instance.fleet))
    >>> sliders = wflopt.explore(wflopt.generate(size=4), ["greedy", as_listed])
    """
    try:
        import ipywidgets
    except ImportError:
        raise InputError(
            'explore needs ipywidgets: pip install ".[explore]" in the clone, and restart Jupyter'
        ) from None
    if not isinstance(instance, Instance):
        raise InputError(f"explore takes an Instance, but this is a {type(instance).__name__}")
    if (size := len(instance.fleet)) > MOST_DEVICES:
        raise InputError(f"explore takes at most {MOST_DEVICES:,} devices, not {size:,}")
    check_limits(time_limit)
    menu = _menu(instance, methods)
    for method in [METHODS["exact"], *menu]:  # So that no move has to wait for the compiler.
        if not method.why_unfit(instance):
            prepare(method, instance)
    return _Explorer(ipywidgets, instance, menu, time_limit).box


def _menu(instance: Instance, methods: Sequence[MethodLike] | None) -> list[Method]:
    if methods is None:
        methods = [name for name in _USUAL_METHODS if not METHODS[name].why_unfit(instance)]
    if not isinstance(methods, list | tuple):
        return [find_method(methods)]  # type: ignore[arg-type]
    if not methods:
        raise InputError("explore needs at least one method")
    return [find_method(method) for method in methods]


def _stops(own: float, reach: float) -> list[tuple[str, float]]:
    """Round numbers and the instance's own, with their labels. A browser would round that one too
    on a slider with even steps."""
    around = [float(f"{number:.2g}") for number in np.geomspace(own / reach, own * reach, _STOPS)]
    by_label = {significant(number): number for number in [*around, float(own)]}
    return sorted(by_label.items(), key=lambda stop: stop[1])


class _Explorer:
    """The controls and what they redraw. `widgets` is the module ipywidgets."""

    def __init__(
        self, widgets: Any, instance: Instance, methods: list[Method], time_limit: float
    ) -> None:
        self.widgets, self.instance = widgets, instance
        self.methods, self.time_limit = methods, time_limit
        self.method = self.menu("method", [method.name for method in methods])
        self.method.observe(self.redraw, "value")
        self.goal_field = fields(instance.goal)[0].name
        own = getattr(instance.goal, self.goal_field)
        self.goal = self.slider(self.goal_field, own, _GOAL_REACH)

        self.device = self.menu("device", instance.fleet.name)
        self.device.observe(self.show_device, "value")
        self.sliders: dict[int, dict[str, Any]] = {}
        """By row and column, for each device that has been chosen."""
        goal_row = widgets.HBox([self.method, self.goal], layout={"flex_flow": "row wrap"})
        self.device_row = widgets.HBox(layout={"flex_flow": "row wrap"})

        self.picture = widgets.Image(format="png", layout={"max_width": "100%"})
        self.table = widgets.HTML()
        self.table.add_class("jp-RenderedHTMLCommon")  # JupyterLab's style for a cell's tables.
        parts = [goal_row, self.device_row, self.picture, self.table]
        self.box = widgets.VBox(parts, layout={"align_items": "flex-start"})
        self.show_device()
        self.redraw()

    def menu(self, title: str, names: Sequence[str]) -> Any:
        places: dict[str, int] = {}
        for place, name in enumerate(map(printable, names)):
            # A menu confuses entries that read alike, as two lambdas do.
            places[f"{name} ({place + 1})" if name in places else name] = place
        return self.widgets.Dropdown(description=title, options=list(places.items()))

    def slider(self, field: str, own: float, reach: float) -> Any:
        slider = self.widgets.SelectionSlider(
            description=field.replace("_", " "), options=_stops(own, reach), value=float(own)
        )
        slider.observe(self.redraw, "value")
        return slider

    def show_device(self, change: Any = None) -> None:
        row, columns = self.device.value, self.instance.fleet.columns()
        if row not in self.sliders:
            self.sliders[row] = {
                column: self.slider(column, columns[column][row], _DEVICE_REACH)
                for column in _COLUMNS
            }
        self.device_row.children = [self.device, *self.sliders[row].values()]

    def redraw(self, change: Any = None) -> None:
        try:
            comparison = self.compare()
        except InputError as error:  # A notebook would show nothing of an error in a callback.
            table, drawn = Table(str(error), [], []), []
        else:
            table = comparison.table()
            drawn = [result for result in comparison if result.schedule is not None]
        self.picture.value = gantt(drawn).png() if drawn else b""
        self.picture.layout.display = None if drawn else "none"
        self.table.value = table._repr_html_()

    def compare(self) -> Comparison:
        goal = replace(self.instance.goal, **{self.goal_field: self.goal.value})
        fleet = self.instance.fleet
        columns = {column: getattr(fleet, column).copy() for column in _COLUMNS}
        for row, sliders in self.sliders.items():
            for column, slider in sliders.items():
                columns[column][row] = slider.value
        moved = replace(self.instance, fleet=fleet.replace(**columns), goal=goal)
        best = replace(solve(moved, time_limit=self.time_limit), method="best")
        results = [best, solve(moved, self.methods[self.method.value], time_limit=self.time_limit)]
        return Comparison(moved.describe(), results, [], Reference.of(results))
