"""What training measured, as a table, a figure and JSON."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from wflopt.core import Floats, Status, display
from wflopt.core.tables import Shown, Table
from wflopt.planning.plan import Plan
from wflopt.plots.style import Picture, literal, looks, panels
from wflopt.training.federation import Federation


@dataclass(frozen=True)
class Curves:
    """One method's runs: a row for each seed, and a column for the start and for each round."""

    method: str
    outside_claim: str | None
    idle_rounds: int
    """Those without a schedule, in which nothing is learnt, over all seeds."""
    timeouts: int
    """The rounds whose planning reached the time limit, over all seeds."""
    time: Floats
    excess_loss: Floats
    accuracy: Floats
    bound: Floats

    @classmethod
    def of(cls, plans: Sequence[Plan], *measured: Sequence[Floats]) -> "Curves":
        rounds = [result for plan in plans for result in plan.rounds]
        time = np.cumsum([[0, *(r.round_time or 0 for r in plan.rounds)] for plan in plans], axis=1)
        idle = sum(result.schedule is None for result in rounds)
        timeouts = sum(result.status == Status.TIME_LIMIT for result in rounds)
        claim = next(filter(None, (result.outside_claim for result in rounds)), None)
        return cls(plans[0].method, claim, idle, timeouts, time, *map(np.array, measured))

    @property
    def label(self) -> str:
        return f"{self.method} *" if self.outside_claim else self.method

    def with_lost_rounds(self, text: str) -> str:
        """The text, and how many rounds were idle or timed out, if any were."""
        rounds = self.time[:, 1:].size
        counts = {"idle": self.idle_rounds, "timed out": self.timeouts}
        lost = [f"{count}/{rounds} rounds {what}" for what, count in counts.items() if count]
        return f"{text} ({', '.join(lost)})" if lost else text

    def seconds_to(self, target: float) -> Floats:
        """For each seed, when the test accuracy first reaches the target; infinite if never."""
        return np.asarray(np.where(self.accuracy >= target, self.time, np.inf).min(axis=1))


@dataclass(frozen=True)
class Training(Shown):
    split: str
    federation: Federation = field(repr=False)
    target: float
    curves: list[Curves] = field(repr=False)

    def summary(self) -> list[dict[str, Any]]:
        """Means over the seeds, at the end of the run. None is a target that was not reached."""
        return [
            {
                "split": self.split,
                "method": own.method,
                "seconds_to_target": [
                    float(x) if x < np.inf else None for x in own.seconds_to(self.target)
                ],
                "idle_rounds": own.idle_rounds,
                "timeouts": own.timeouts,
                "total_time": float(own.time[:, -1].mean()),
                "accuracy": float(own.accuracy[:, -1].mean()),
                "excess_loss": float(own.excess_loss[:, -1].mean()),
                "bound": float(own.bound[:, -1].mean()),
            }
            for own in self.curves
        ]

    def table(self) -> Table:
        header = ["method", f"seconds to {self.target:.0%}", "range", "total seconds"]
        header += ["accuracy", "excess loss", "bound", "bound / loss"]
        rows = [self._cells(*pair) for pair in zip(self.curves, self.summary(), strict=True)]
        constants, fleet = self.federation.constants, self.federation.fleet
        tau = ""
        if self.split == "label":
            tau = f", tau from {fleet.heterogeneity.min():.3g} to {fleet.heterogeneity.max():.3g}"
        notes = [
            f"The median and range over {len(self.curves[0].time)} seeds; the rest are means after "
            f"the last round. Excess loss is F(w) - F(w*) on the training set.",
            f"L = {constants.smoothness:.3g}, mu = {constants.strong_convexity:g}, eta = 1/L, "
            f"sigma = {constants.sigma:.3g}{tau}, xi = {constants.xi:g}.",
            *{
                f"* Outside its scope: {own.outside_claim}."
                for own in self.curves
                if own.outside_claim
            },
        ]
        if any(own.idle_rounds for own in self.curves):
            notes.append(
                "An idle round has no schedule: it takes no time, and nothing is learnt. Rounds "
                "are counted over all seeds."
            )
        title = f"Digits, split {self.split}, {len(fleet)} devices, {constants.rounds} rounds"
        return Table(title, header, rows, notes)

    def _cells(self, own: Curves, summary: dict[str, Any]) -> list[str]:
        seconds = own.seconds_to(self.target)
        median, least, most = (
            "never" if x == np.inf else f"{x:.4g}"
            for x in (np.median(seconds), seconds.min(), seconds.max())
        )
        if 0 < (never := np.isinf(seconds).sum()) < len(seconds):
            median += f" ({never}/{len(seconds)} never)"
        loss, bound = summary["excess_loss"], summary["bound"]
        return [
            own.label,
            median,
            "-" if least == "never" else f"{least} to {most}",
            own.with_lost_rounds(f"{summary['total_time']:.0f}"),
            f"{summary['accuracy']:.1%}",
            *(display.number(x, 3) for x in (loss, bound, bound / loss)),
        ]

    def figure(self) -> Picture:
        """Each line is the median over the seeds, and its band their range."""
        figure, (row,) = panels(1, 3, (13, 4.4), sharex=True)
        style = looks(own.method for own in self.curves)
        for own in self.curves:
            look, time = style[own.method] | {"marker": ""}, np.median(own.time, axis=0)[1:]
            label = own.with_lost_rounds(literal(own.label))
            for axes, values in zip(
                row, (own.bound, own.excess_loss, 100 * own.accuracy), strict=True
            ):
                later = values[:, 1:]
                axes.plot(time, np.median(later, axis=0), label=label, **look)
                axes.fill_between(
                    time,
                    later.min(axis=0),
                    later.max(axis=0),
                    color=look["color"],
                    alpha=0.15,
                    linewidth=0,
                )
        row[0].set(title="the paper's bound", ylabel="F(w) - F(w*)", yscale="log", xscale="log")
        row[1].set(title="measured loss", yscale="log")
        row[1].sharey(row[0])
        row[0].autoscale()
        row[2].set(title="test accuracy in %", ylim=(70, 100))
        row[2].axhline(100 * self.target, color="grey", linewidth=0.8)
        for axes in row:
            axes.set_xlabel("simulated seconds")
        figure.suptitle(f"Digits, split {self.split}")
        title = (
            "* outside the paper's claim" if any(own.outside_claim for own in self.curves) else None
        )
        figure.legend(
            handles=row[0].get_lines(), loc="outside right center", frameon=False, title=title
        )
        return figure
