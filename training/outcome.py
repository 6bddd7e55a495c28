"""What training measured, as a table, a figure and JSON."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..core import Floats, display
from ..core.plan import Plan
from ..core.tables import Shown, Table
from ..plots.style import Picture, literal, looks, panels
from .federation import Federation


@dataclass(frozen=True)
class Curves:
    """One method's runs: a row for each seed, and a column for the start and for each round."""

    method: str
    outside_claim: str | None
    idle_rounds: int
    time: Floats
    excess_loss: Floats
    accuracy: Floats
    bound: Floats

    @classmethod
    def of(cls, plans: Sequence[Plan], *measured: Sequence[Floats]) -> "Curves":
        rounds = plans[0].rounds
        time = np.cumsum([[0, *(r.round_time or 0 for r in plan.rounds)] for plan in plans], axis=1)
        idle = sum(result.schedule is None for result in rounds)
        return cls(plans[0].method, rounds[0].outside_claim, idle, time, *map(np.array, measured))

    @property
    def label(self) -> str:
        return self.method + " *" * bool(self.outside_claim)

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
        rows = []
        for own, row in zip(self.curves, self.summary(), strict=True):
            seconds = own.seconds_to(self.target)
            median, least, most = (
                "never" if x == np.inf else f"{x:.4g}"
                for x in (np.median(seconds), seconds.min(), seconds.max())
            )
            loss, bound = row["excess_loss"], row["bound"]
            figures = (display.number(x, 3) for x in (loss, bound, bound / loss))
            spread = "-" if least == "never" else f"{least} to {most}"
            rows.append(
                [
                    own.label,
                    median,
                    spread,
                    f"{row['total_time']:.0f}",
                    f"{row['accuracy']:.1%}",
                    *figures,
                ]
            )
        constants, fleet = self.federation.constants, self.federation.fleet
        tau = f", tau from {fleet.heterogeneity.min():.3g} to {fleet.heterogeneity.max():.3g}"
        notes = [
            f"The median and range over {len(self.curves[0].time)} seeds; the rest are means after "
            f"the last round. Excess loss is F(w) - F(w*) on the training set.",
            f"L = {constants.smoothness:.3g}, mu = {constants.strong_convexity:g}, eta = 1/L, "
            f"sigma = {constants.sigma:.3g}{tau * (self.split == 'label')}, xi = {constants.xi:g}.",
            *(
                f"{own.method} selected nobody in {own.idle_rounds} rounds, which pass at no cost."
                for own in self.curves
                if own.idle_rounds
            ),
            *{
                f"* Outside its scope: {own.outside_claim}."
                for own in self.curves
                if own.outside_claim
            },
        ]
        if fleet.has_caps:
            notes.append("The paper's methods are left out: they cannot honour max_batch.")
        title = f"Digits, split {self.split}, {len(fleet)} devices, {constants.rounds} rounds"
        return Table(title, header, rows, notes)

    def figure(self) -> Picture:
        """Each line is the median over the seeds, and its band their range."""
        figure, (row,) = panels(1, 3, (13, 4.4), sharex=True)
        style = looks(own.method for own in self.curves)
        for own in self.curves:
            look, time = style[own.method] | {"marker": ""}, np.median(own.time, axis=0)[1:]
            for axes, values in zip(
                row, (own.bound, own.excess_loss, 100 * own.accuracy), strict=True
            ):
                later = values[:, 1:]
                axes.plot(time, np.median(later, axis=0), label=literal(own.label), **look)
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
