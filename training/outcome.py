"""What training measured, as a table, a figure and JSON."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wflopt.core import Floats, Rows, Status, display
from wflopt.core.tables import Shown, Table
from wflopt.planning.plan import Plan
from wflopt.planning.totals import first
from wflopt.plots.labels import method_titles
from wflopt.plots.looks import looks
from wflopt.plots.picture import Picture, literal
from wflopt.solvers.methods.registry import BASELINE, METHODS, tagged
from wflopt.training.entrants import EXACT_WITH_COVER, EXACT_WITH_SELECTION, Entrant
from wflopt.training.federation import Federation

_LOWEST_SHOWN = 70
"""The accuracy in % at which its axis starts, unless some method ends lower."""
_MOST_LINES = 8
"""More than so many cannot be told apart in one panel."""


@dataclass(frozen=True)
class Curves:
    """One method's runs: a row for each seed, and a column for the start and for each round."""

    method: str
    problem: str
    cover: float | None
    outside_claim: str | None
    idle_rounds: int
    """Those without a schedule, in which nothing is learnt, over all seeds."""
    timeouts: int
    """The rounds whose planning reached the time limit, over all seeds."""
    jain_index: float | None
    """The mean over the seeds in which anyone takes part."""
    proven_gap: float | None
    """How far the first seed's plan is above its lower bound, if it has one."""
    time: Floats
    excess_loss: Floats
    accuracy: Floats
    bound: Floats

    @classmethod
    def of(
        cls, federation: Federation, entrant: Entrant, plans: list[Plan], seeds: range
    ) -> "Curves":
        """Train under each seed's plan."""
        rngs = (np.random.default_rng([seed, 1]) for seed in seeds)
        excess_loss, accuracy = zip(*map(federation.run, plans, rngs), strict=True)
        rounds = [result for plan in plans for result in plan.rounds]
        round_times = [[0, *(result.round_time or 0 for result in plan.rounds)] for plan in plans]
        indices = [plan.jain_index for plan in plans if plan.jain_index is not None]
        return cls(
            method=entrant.name,
            problem=entrant.problem,
            cover=entrant.cover,
            outside_claim=first(rounds, "outside_claim"),
            idle_rounds=sum(result.schedule is None for result in rounds),
            timeouts=sum(result.status == Status.TIME_LIMIT for result in rounds),
            jain_index=float(np.mean(indices)) if indices else None,
            proven_gap=plans[0].as_result().proven_gap,
            time=np.cumsum(round_times, axis=1),
            excess_loss=np.array(excess_loss),
            accuracy=np.array(accuracy),
            bound=np.array([federation.bound(plan) for plan in plans]),
        )

    @property
    def label(self) -> str:
        return display.starred(self.method, self.outside_claim)

    def with_lost_rounds(self, text: str) -> str:
        """The text, and how many rounds were idle or timed out, if any were."""
        rounds = self.time[:, 1:].size
        counts = {"idle": self.idle_rounds, "timed out": self.timeouts}
        lost = [f"{count}/{rounds} rounds {what}" for what, count in counts.items() if count]
        return f"{text} ({', '.join(lost)})" if lost else text

    def seconds_to(self, target: float) -> Floats:
        """For each seed, the time from which the test accuracy stays at or above the target.
        It is infinite if the run ends below it."""
        return np.asarray(np.where(self._holds(target), self.time, np.inf).min(axis=1))

    def rounds_held(self, target: float) -> Rows:
        """For each seed, how many more rounds the run went on from then, idle ones aside."""
        return np.asarray((self._holds(target)[:, :-1] & (np.diff(self.time) > 0)).sum(axis=1))

    def _holds(self, target: float) -> NDArray[np.bool_]:
        lowest_from_here = np.minimum.accumulate(self.accuracy[:, ::-1], axis=1)[:, ::-1]
        return np.asarray(lowest_from_here >= target)


@dataclass(frozen=True)
class Training(Shown):
    split: str
    federation: Federation = field(repr=False)
    target: float
    curves: list[Curves] = field(repr=False)

    @property
    def _percent(self) -> str:
        return f"{100 * self.target:g}%"

    @property
    def _title(self) -> str:
        return f"{self.federation.task.name}, split {self.split}"

    def summary(self) -> list[dict[str, Any]]:
        """Means over the seeds, at the end of the run. But for each seed: the time from which the
        target is held, or None if the run ends below it, and for how many rounds."""
        return [
            {
                "split": self.split,
                "method": runs.method,
                "problem": runs.problem,
                "cover": runs.cover,
                "target": self.target,
                "seconds_to_target": [
                    float(x) if x < np.inf else None for x in runs.seconds_to(self.target)
                ],
                "rounds_held": runs.rounds_held(self.target).tolist(),
                "idle_rounds": runs.idle_rounds,
                "timeouts": runs.timeouts,
                "jain_index": runs.jain_index,
                "proven_gap": runs.proven_gap,
                "total_time": float(runs.time[:, -1].mean()),
                "accuracy": float(runs.accuracy[:, -1].mean()),
                "excess_loss": float(runs.excess_loss[:, -1].mean()),
                "bound": float(runs.bound[:, -1].mean()),
            }
            for runs in self.curves
        ]

    def table(self) -> Table:
        header = ["method", f"seconds to {self._percent}", "range", "total seconds"]
        header += ["accuracy", "excess loss", "bound", "bound / loss", "fairness", "rounds held"]
        rows = [self._cells(*pair) for pair in zip(self.curves, self.summary(), strict=True)]
        constants, fleet = self.federation.constants, self.federation.fleet
        tau = ""
        if self.split != "iid":
            tau = f", tau from {fleet.heterogeneity.min():.3g} to {fleet.heterogeneity.max():.3g}"
        notes = [
            f"Seconds to {self._percent} is the time from which the test accuracy holds that "
            f"target to the end of the run: the median and range over {len(self.curves[0].time)} "
            "seeds. Rounds held is the median number of rounds after that time; few prove little.",
            "All runs have the same rounds, but not the same seconds: never means only that a run "
            "is below the target after its total seconds.",
            "The rest are means after the last round. Excess loss is F(w) - F(w*) on the training "
            "set.",
            "Fairness is Jain's index of the devices' shares of the rounds: 1 if equal.",
            f"L = {constants.smoothness:.3g}, mu = {constants.strong_convexity:g}, eta = 1/L, "
            f"sigma = {constants.sigma:.3g}{tau}, xi = {constants.xi:g}.",
        ]
        claims = dict.fromkeys(runs.outside_claim for runs in self.curves if runs.outside_claim)
        notes += [f"* Outside its scope: {claim}." for claim in claims]
        selecting = [runs.method for runs in self.curves if runs.problem != "noniid"]
        if selecting and self.split != "iid":
            notes.append(
                f"These may leave devices out, and the bound omits the bias from that: "
                f"{', '.join(selecting)}."
            )
        if covering := [runs for runs in self.curves if runs.cover]:
            notes.append(
                f"In each round of these, every class has at least {covering[0].cover:g} times its "
                f"share of the data: {', '.join(runs.method for runs in covering)}."
            )
        if (labels := self.federation.task.labels) != list(map(str, range(len(labels)))):
            notes.append(f"Class 0, class 1 and so on are the labels {display.some_of(labels)}.")
        if any(runs.idle_rounds for runs in self.curves):
            notes.append(
                "An idle round has no schedule: it takes no time, and nothing is learnt. Rounds "
                "are counted over all seeds."
            )
        title = f"{self._title}, {len(fleet)} devices, {constants.rounds} rounds"
        return Table(title, header, rows, notes)

    def _cells(self, runs: Curves, summary: dict[str, Any]) -> list[str]:
        seconds = runs.seconds_to(self.target)
        median, least, most = (
            "never" if x == np.inf else f"{x:.4g}"
            for x in (np.median(seconds), seconds.min(), seconds.max())
        )
        never = np.isinf(seconds).sum()
        if 0 < never < len(seconds):
            median += f" ({never}/{len(seconds)} never)"
        loss, bound = summary["excess_loss"], summary["bound"]
        return [
            runs.label,
            median,
            "-" if least == "never" else f"{least} to {most}",
            runs.with_lost_rounds(f"{summary['total_time']:.0f}"),
            f"{summary['accuracy']:.1%}",
            display.number(loss, 3),
            display.number(bound, 3),
            display.significant(bound / loss),
            display.number(runs.jain_index, 3),
            "-" if least == "never" else f"{np.median(summary['rounds_held']):g}",
        ]

    def figure(self) -> Picture:
        """Each line is the median over the seeds, and its band their range. A dot on the target
        marks the median time from which it is held."""
        groups = self._groups()
        height = 4.4 if len(groups) == 1 else 7.4
        figure = Picture(len(groups), 3, (13, height), sharex=True)
        grid, lines = figure.grid, self._lines()
        for group, (bound_axes, loss_axes, accuracy_axes) in zip(groups, grid, strict=True):
            for runs in group:
                _draw_band(bound_axes, runs.time, runs.bound, lines[runs.method])
                _draw_band(loss_axes, runs.time, runs.excess_loss, lines[runs.method])
                _draw_band(accuracy_axes, runs.time, 100 * runs.accuracy, lines[runs.method])
                self._mark_when_held(accuracy_axes, runs, lines[runs.method]["color"])
            bound_axes.set(ylabel="F(w) - F(w*)", yscale="log", xscale="log")
            loss_axes.set(yscale="log")
            worst = min(np.median(runs.accuracy[:, -1]) for runs in group)
            accuracy_axes.set(ylim=(min(_LOWEST_SHOWN, 100 * worst - 5), 100))
            accuracy_axes.axhline(100 * self.target, color="grey", linewidth=0.8)
            starred = any(runs.outside_claim for runs in group)
            accuracy_axes.legend(
                handles=bound_axes.get_lines(),
                loc="center left",
                bbox_to_anchor=(1.02, 0.5),
                frameon=False,
                title="* outside the paper's claim" if starred else None,
            )
        for axes in grid[:, :2].flat[1:]:
            axes.sharey(grid[0, 0])
        grid[0, 0].autoscale()
        titles = (
            "the paper's bound",
            "measured loss",
            "test accuracy in % (dot: target held)",
        )
        for top, bottom, title in zip(grid[0], grid[-1], titles, strict=True):
            top.set_title(title)
            bottom.set_xlabel("simulated seconds")
        figure.suptitle(literal(self._title))
        return figure

    def _mark_when_held(self, axes: Any, runs: Curves, colour: str) -> None:
        if 0 < (seconds := np.median(runs.seconds_to(self.target))) < np.inf:
            axes.scatter(seconds, 100 * self.target, color=colour, edgecolor="white", zorder=3)

    def _groups(self) -> list[list[Curves]]:
        """The figure's rows. Among many methods the baselines get their own, with ours again."""
        names = (EXACT_WITH_SELECTION, *tagged(BASELINE))
        others = [runs for runs in self.curves if runs.method not in names]
        if len(self.curves) <= _MOST_LINES or len(others) in (1, len(self.curves)):
            return [self.curves]
        again = ("exact", EXACT_WITH_COVER, *names)
        return [others, [runs for runs in self.curves if runs.method in again]]

    def _lines(self) -> dict[str, dict[str, Any]]:
        """By method, how its lines are drawn and labelled."""
        names = [runs.method for runs in self.curves]
        style, titles = looks(names), method_titles(names)
        titles[EXACT_WITH_SELECTION] = f"{METHODS['exact'].title}, with selection"
        style[EXACT_WITH_SELECTION] = looks(["exact"])["exact"] | {"linestyle": "--"}
        titles[EXACT_WITH_COVER] = f"{METHODS['exact'].title}, covering every class"
        lines = {}
        for runs in self.curves:
            title = literal(display.starred(titles[runs.method], runs.outside_claim))
            label = runs.with_lost_rounds(title)
            lines[runs.method] = style[runs.method] | {
                "marker": "",
                "linewidth": 1.1,
                "label": label,
            }
        return lines


def _draw_band(axes: Any, time: Floats, values: Floats, look: dict[str, Any]) -> None:
    """The median and range over the seeds. A log axis has no place for time 0."""
    median_time, later = np.median(time[:, 1:], axis=0), values[:, 1:]
    axes.plot(median_time, np.median(later, axis=0), **look)
    least, most = later.min(axis=0), later.max(axis=0)
    axes.fill_between(median_time, least, most, color=look["color"], alpha=0.15, linewidth=0)
