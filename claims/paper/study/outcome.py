"""What the study found: as rows, as figures and in sentences."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from wflopt.claims.paper.entrants import PAPERS, UNPROVED
from wflopt.claims.paper.guarantee_claims import READINGS
from wflopt.claims.paper.own_method import MethodVerdict
from wflopt.claims.paper.study import figure
from wflopt.claims.paper.study.summary import (
    breakdown_table,
    failed,
    overall_table,
    share_below,
    summary_of,
)
from wflopt.claims.paper.verdicts import Verdict
from wflopt.core.display import counted, listed, printable
from wflopt.core.tables import Table
from wflopt.plots.picture import Picture

_CLAIMED = (
    "The paper claims that Algorithm 1 gains at least 1/3 of the most that can be gained "
    "by leaving devices out: h(X) >= h(S*)/3, where h(S) = f(all) - f(S)."
)


@dataclass(frozen=True)
class Study:
    runs: pd.DataFrame
    """A row for each instance and method, with the run's `seed`. Its `outcome` is `scheduled`;
    or a failure, which is below 1/3 and has NaN for `ratio` and `gap`; or `unproved` or `skipped`,
    which have no figures. Where taking everyone is optimal, `ratio` and `below` are NaN."""

    @property
    def methods(self) -> list[str]:
        return list(self.runs["method"].unique())

    def of(self, method: str) -> pd.DataFrame:
        return self.runs[self.runs["method"] == method]

    def summary(self) -> list[dict[str, Any]]:
        """A figure is None where it depends on a run that failed, or there is no run for it."""
        return [summary_of(method, self.of(method)) for method in self.methods]

    def tables(self) -> list[Table]:
        breakdowns = (breakdown_table(self.runs, by) for by in ("family", "devices", "load"))
        return [overall_table(self.runs), *breakdowns]

    def figure(self) -> Picture:
        return figure.draw(self.runs)

    def answer(
        self, searched: Verdict, repaired: Verdict, others: Sequence[MethodVerdict] = ()
    ) -> str:
        """What was claimed, what was found, and what guarantee remains; then a line for each
        other method, with what the search in `others` found for it."""
        broken = sum(one.counterexample is not None for one in searched.readings.values())
        found = (
            f"Our search found counterexamples for {broken} of its {len(READINGS)} readings. "
            f"{self._papers_shares()}"
        )
        remains = (
            f"What remains, with no counterexample in {repaired.trials:,} trials, is that the 1/3 "
            "holds when the first device scanned is in an optimal set and alone costs no more "
            "than all devices together."
            if repaired.verdict == "holds"
            else "No guarantee remains, as even the repaired one failed its test."
        )
        searches = {verdict.method: verdict for verdict in others}
        own = [self._about(one, searches.get(one)) for one in self.methods if one not in PAPERS]
        return "\n".join(map(printable, [_CLAIMED, found, remains, *own]))

    def _papers_shares(self) -> str:
        runs = self.of("greedy")
        families = listed(list(runs["family"].unique()), most=6)
        if defined := runs["below"].count():
            shares = ", ".join(f"{share_below(self.of(name))} for {name}" for name in READINGS)
            text = (
                f"On {counted(defined, 'instance')} from {families}, the share below 1/3 was "
                f"{shares} (and {share_below(runs)} for greedy, which makes no such claim)."
            )
        else:
            text = f"No instance from {families} has a proven optimum that leaves a device out."
        if unproved := int((runs["outcome"] == UNPROVED).sum()):
            text += f" That leaves out {counted(unproved, 'instance')} with no proven optimum."
        return text

    def _about(self, method: str, search: MethodVerdict | None) -> str:
        runs = self.of(method).dropna(subset="below")
        if runs.empty:
            text = f"{method} has no ratio on these instances"
        else:
            text = (
                f"{method} was below 1/3 on {int(runs['below'].sum()):,} of "
                f"{counted(len(runs), 'instance')} ({share_below(runs)})"
            )
        if failures := len(failed(runs)):
            text += f", counting {failures:,} on which it gave no schedule"
        if search is None:
            return f"{text}."
        if search.verdict == "refuted":
            if search.ratio is None:
                return f"{text}. Our search found a small fleet on which it gives no schedule."
            return f"{text}. Our search found a counterexample for it."
        mean = " to its mean ratio" if search.random else ""
        return (
            f"{text}. Our search of small fleets found no counterexample{mean} in "
            f"{counted(search.trials, 'trial')}, which is no proof."
        )
