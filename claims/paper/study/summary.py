"""One method's figures, in which a run that failed ranks last."""

from typing import Any

import numpy as np
import pandas as pd

from wflopt.claims.paper.entrants import FAILURES, NOBODY, SKIPPED, UNPROVED
from wflopt.core import display

_QUANTILES = {"worst": 0, "5%": 0.05, "25%": 0.25, "median": 0.5}


def summary_of(method: str, runs: pd.DataFrame) -> dict[str, Any]:
    defined, gap = runs.dropna(subset="below"), ranked_gaps(runs)
    ratio = defined["ratio"].fillna(-np.inf)
    worst = None if defined.empty else runs.loc[ratio.idxmin()]
    nobody = _count(defined, NOBODY)
    return {
        "method": method,
        "instances": len(runs),
        "undefined": int(runs["everyone_is_best"].sum()),
        "unproved": _count(runs, UNPROVED),
        "skipped": _count(runs[~runs["everyone_is_best"]], SKIPPED),
        "nobody": nobody,
        "failed": len(failed(defined)) - nobody,
        "no_schedule": len(failed(runs)),
        "failures": {kind: _count(runs, kind) for kind in FAILURES},
        "share_below_third": finite(runs["below"].mean()),
        "ratio": {
            name: finite(ratio.quantile(share, interpolation="lower"))
            for name, share in _QUANTILES.items()
        },
        "gap": {
            "median": finite(gap.median()),
            "mean": finite(gap.mean()),
            "worst": finite(gap.max()),
        },
        "worst_instance": None if worst is None else worst["instance"],
        "worst_seed": None if worst is None else int(worst["seed"]),
    }


def _count(runs: pd.DataFrame, outcome: str) -> int:
    return int((runs["outcome"] == outcome).sum())


def failed(runs: pd.DataFrame) -> pd.DataFrame:
    return runs[runs["outcome"].isin(list(FAILURES))]


def word_for_failures(runs: pd.DataFrame) -> str:
    """What stands in place of a figure that these runs cannot give."""
    kinds = set(failed(runs)["outcome"])
    if not kinds:
        return "-"
    return "nobody" if kinds == {NOBODY} else "failed"


def ranked_gaps(runs: pd.DataFrame) -> pd.Series:
    return runs["gap"].mask(runs["outcome"].isin(list(FAILURES)), np.inf).dropna()


def share_below(runs: pd.DataFrame) -> str:
    share = finite(runs["below"].mean())
    return "-" if share is None else display.significant_percent(share)


def finite(value: float) -> float | None:
    return float(value) if np.isfinite(value) else None
