"""What the search for a worst case found: in words, as JSON, and as files."""

import itertools
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from wflopt.claims.search.trial import describe
from wflopt.core import Instance, Result
from wflopt.core.display import counted, listed, printable, significant_percent
from wflopt.core.tables import Table
from wflopt.files.json_files import instance_to_dict

_GROWTH, _LEAST_UNBOUNDED = 2.0, 1.0
"""A gap seems unbounded if it grows so much at each of the last two spreads, to above 100%."""
_FAILED_BY = {
    "crash": "crashes",
    "hang": "gives no answer in time",
    "invalid": "gives an invalid schedule",
    "no-schedule": "finds no schedule, though there is one,",
    "false-bound": "claims a bound that is false",
}


@dataclass(frozen=True)
class Failure:
    kind: str
    """`crash`, `hang`, `invalid`, `no-schedule` or `false-bound`."""
    reason: str
    instance: Instance
    seed: int


@dataclass(frozen=True)
class Witness:
    """The shrunk instance with the largest gap."""

    gap: float
    """For a random method, the mean over `seeds` seeds that the search had not used."""
    result: Result
    """For a random method, the run whose gap is nearest to the mean."""
    seed: int
    optimum: Result
    provers: list[str]
    seeds: int = 1
    interval: tuple[float, float] | None = None
    repeats: bool = True
    """False if the method was seen to give different schedules with one seed."""


@dataclass(frozen=True)
class WorstCase:
    method: str
    problem: str
    trials: int
    """Those with a proven optimum."""
    witness: Witness | None
    gap_by_size: dict[int, float]
    """With at most so many devices."""
    gap_by_spread: dict[int, float]
    """With the values of each column at most so many times apart."""
    failures: list[Failure]
    notes: list[str] = field(default_factory=list)
    interrupted: bool = False

    @property
    def gap(self) -> float | None:
        if self.witness is not None:
            return self.witness.gap
        # A gap that the search saw, but that could not be measured again, is not a gap of 0.
        return 0.0 if self.gap_by_size and not any(self.gap_by_size.values()) else None

    @property
    def instance(self) -> Instance | None:
        return None if self.witness is None else self.witness.result.instance

    @property
    def seems_unbounded(self) -> bool:
        gaps = list(self.gap_by_spread.values())[-3:]
        grows = all(wide >= _GROWTH * narrow > 0 for narrow, wide in itertools.pairwise(gaps))
        return len(gaps) == 3 and grows and gaps[-1] > _LEAST_UNBOUNDED

    def __str__(self) -> str:
        return self.text({})

    def text(self, commands: Mapping[str, str]) -> str:
        """`commands` shows the gap (under "gap") and each kind of failure again."""
        parts = [self._headline(commands.get("gap"))]
        for failure in self.failures:
            lines = [
                f"{self.method} {_FAILED_BY[failure.kind]} on {describe(failure.instance)}",
                f"  {failure.reason}",
            ]
            if failure.kind in commands:
                lines.append(f"  {commands[failure.kind]}")
            parts.append(lines)
        texts = ["\n".join(map(printable, lines)) for lines in parts]
        if self.witness is not None:
            texts.append(
                str(_gaps("The worst gap for each size", "devices, at most", self.gap_by_size))
            )
        if self.witness is not None and self.gap_by_spread:
            title = "The worst gap as the numbers spread"
            texts.append(str(_gaps(title, "largest / least, at most", self.gap_by_spread)))
        return "\n\n".join([*texts, "\n".join(map(printable, self._closing()))])

    def _headline(self, command: str | None) -> list[str]:
        searched = f"{self.problem}, in {counted(self.trials, 'trial')}"
        if self.gap is None:
            return [f"No gap could be measured for {self.method} on {searched}."]
        if (witness := self.witness) is None:
            return [f"No gap was found for {self.method} on {searched}."]
        gap = significant_percent(witness.gap)
        lines = [f"The worst gap found for {self.method} on {searched}, is {gap}."]
        if witness.seeds > 1:
            mean = f"The method is random. This is its mean on {witness.seeds} fresh seeds"
            if witness.interval is None:
                lines.append(f"{mean}, whose gaps take too few values for an interval.")
            else:
                low, high = map(significant_percent, witness.interval)
                lines.append(f"{mean}, with a 95% interval of {low} to {high}.")
        lines.append(f"  {describe(witness.result.instance)}")
        run = f"with seed {witness.seed}, {self.method}" if witness.seeds > 1 else self.method
        for who, result in ((run, witness.result), ("the optimum", witness.optimum)):
            order = ", ".join(row["name"] for row in result.schedule_rows())
            lines.append(f"  {who} uploads in the order {order}, and costs {result.objective:.8g}")
        lines.append(
            f"  The optimum is proved by {listed(witness.provers)}, and both costs are confirmed "
            "in high precision."
        )
        if witness.result.outside_claim:
            lines.append(f"  This is outside the method's scope: {witness.result.outside_claim}.")
        return [*lines, f"  {command}"] if command else lines

    def _closing(self) -> list[str]:
        lines = list(self.notes)
        if self.witness is not None and not self.witness.repeats:
            lines.append(
                "The seed does not fix this method's schedule, so solving again may give another. "
                "It would if the method ignored the clock, kept nothing between calls, and drew "
                "only from its `rng`, `np.random` and `random`."
            )
        if self.witness is not None:
            highest = max(self.gap_by_size.values())
            if significant_percent(highest) != significant_percent(self.witness.gap):
                lines.append(
                    "The tables go higher, as they are from before the instance was made simpler."
                )
        if self.seems_unbounded:
            lines.append("The gap seems to grow without limit as the numbers spread.")
        return [*lines, "A search gives a lower bound on the worst case. It is no proof."]

    def to_dict(self) -> dict[str, Any]:
        """What `wflopt worst-case --json` prints."""
        witness = self.witness
        found = witness and {
            "objective": witness.result.objective,
            "optimum": witness.optimum.objective,
            "proved_by": witness.provers,
            "seed": witness.seed,
            "seeds": witness.seeds,
            "interval": witness.interval,
            "instance": instance_to_dict(witness.result.instance),
        }
        return {
            **{"method": self.method, "problem": self.problem, "gap": self.gap},
            **(found or {"instance": None}),
            "trials": self.trials,
            "gap_by_size": self.gap_by_size,
            "gap_by_spread": self.gap_by_spread,
            "seems_unbounded": self.seems_unbounded,
            "failures": [
                vars(failure) | {"instance": instance_to_dict(failure.instance)}
                for failure in self.failures
            ],
            "notes": self._closing(),
        }


def _gaps(title: str, heading: str, gaps: Mapping[int, float]) -> Table:
    header = [heading, *(f"{key:,}" for key in gaps)]
    return Table(title, header, [["gap", *map(significant_percent, gaps.values())]])
