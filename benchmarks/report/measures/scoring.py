"""The runs as tables and figures count them, with what each was on: its fleet, draw and rules."""

import itertools
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from wflopt.benchmarks.archive.instances import StoredInstance, read_instances
from wflopt.benchmarks.archive.store import Manifest
from wflopt.benchmarks.catalogue import FAMILIES, FROM_NORMAL_NUMBERS
from wflopt.benchmarks.provenance.digests import digest
from wflopt.benchmarks.report.measures.run_table import RunTable
from wflopt.benchmarks.suites.cases import OWN_GOAL, OWN_PARTS
from wflopt.benchmarks.suites.libraries import KNOWN
from wflopt.core import InputError, Status
from wflopt.core.display import listed
from wflopt.core.progress import stage
from wflopt.planning.solvable import Solvable, parts_of, rounds_of

FAILED, TIMED_OUT, SKIPPED, PENDING = "failed", "timed out", "skipped", "pending"
BROKE_A_RULE, FOUND_NONE = "broke a rule", "found none"
"""Two kinds of FAILED, which the table by variant tells from the rest."""
TROUBLES = (BROKE_A_RULE, FOUND_NONE, FAILED, TIMED_OUT, SKIPPED, PENDING)
"""Why a run may have no result, in the order that a cell names them."""
_TROUBLE = {
    Status.ERROR: FAILED,
    Status.INVALID: FAILED,
    Status.NO_SCHEDULE: FAILED,
    Status.TIME_LIMIT: TIMED_OUT,
    Status.SKIPPED: SKIPPED,
}
_OF_THE_INSTANCE = [
    *("instance", "problem", "family", "size", "setting", "goal_setting", "variant"),
    *("goal_kind", "goal_value", "fleet", "draw", "drawn", "goal", "rules", "optimum"),
    "infeasible",
]
_ONLY_LISTED = [
    *("format", "version", "processor", "packages", "memory_limit", "instance_digest"),
    *("fleet_digest", "lower_bound", "controllable_bound", "users_bound", "contradiction"),
    *("round_time", "build_seconds", "solve_seconds", "variant_parts"),
]
"""No table or figure needs these columns, and each would copy them."""
_MOST_NAMED = 3
_A_FILE = re.compile(r"\.\w+$")


def are_known(runs: pd.DataFrame, manifest: Manifest) -> pd.Series:
    """Which rows are a library's stored results. Gaps rest on them, but they are no method to
    rank. Without a library, a user's method may have the same label."""
    stored = manifest.methods.get(KNOWN)
    return (runs["method"] == KNOWN) & (stored is not None and stored.entry.get("method") == KNOWN)


@stage("reading the instances")
def described(table: RunTable, folder: Path, manifest: Manifest) -> pd.DataFrame:
    """The rows, with their unlisted columns; `fleet`, a name that the order of the devices
    does not change; and the `goal` and the `rules` in words."""
    runs = table.rows.assign(**table.unlisted)
    stored: dict[str, StoredInstance] = {}
    with suppress(InputError):  # Format 1 stores none, and damage is for `audit` to name.
        stored = read_instances(folder)
    fleets: dict[str, str] = {}
    words = {}
    for run in runs.drop_duplicates("instance").itertuples():
        instance = None
        if run.instance in stored and any(stored[run.instance].fleet_addresses()):
            with suppress(InputError):
                instance = stored[run.instance].instance(folder, manifest.digests.get(run.instance))
        if run.fleet_digest not in fleets:
            fleets[run.fleet_digest] = _fleet_name(run, instance)
        words[run.instance] = fleets[run.fleet_digest], *_goal_and_rules(run, instance)
    rows = [words[name] for name in runs["instance"]]
    return runs.assign(**pd.DataFrame(rows, columns=["fleet", "goal", "rules"]))


def _goal_and_rules(run: Any, instance: Solvable | None) -> tuple[str, str]:
    """The suite's words, and what it leaves to a file."""
    goal = run.goal_setting
    rules = ["whole batches" if rule == "integer" else rule for rule in run.variant_parts]
    if instance is not None:
        first = rounds_of(instance)[0]
        if goal == OWN_GOAL:
            goal += f" ({first.goal.name})"
        for place, words in enumerate(rules):
            if words in OWN_PARTS:
                names = [part.name for part in getattr(first, OWN_PARTS[words])]
                rules[place] += f" ({listed(names, _MOST_NAMED)})"
        if any(fleet.has_caps for fleet in parts_of(instance)):
            rules.append("capped batches")
    return goal, ", ".join(rules)


def _fleet_name(run: Any, instance: Solvable | None) -> str:
    """From seven digits, since a column that is scaled by its sum has other last ones if shuffled.
    A user's own columns are left out: one may only number the rows."""
    if instance is not None:
        with np.errstate(over="ignore"):
            tables = [np.array([*one.columns().values()], np.float32) for one in parts_of(instance)]
        return digest(table[:, np.lexsort(table)].tobytes() for table in tables)
    # Where the folder lacks a file's fleets, those with one optimum count as one.
    if _A_FILE.search(run.family) and pd.notna(run.optimum):
        return f"{run.size}/{run.setting}/{run.optimum:.10g}"
    return str(run.fleet_digest)


def scored(runs: pd.DataFrame, manifest: Manifest) -> pd.DataFrame:
    """Of the `described` runs, those of the methods that are ranked.

    Runs that an unfinished sweep still owes get rows, so that all methods meet the same instances.
    Instances without a schedule are left out, since no method can do anything on them.
    `trouble` is FAILED, TIMED_OUT, SKIPPED, PENDING or missing. `charged` is the seconds, and at
    least the time limit for a run with trouble, so that giving up cannot look fast.
    `stopped_with_answer` marks a run that timed out, but had its schedule within the limit.
    A gap lies from `gap_to_best` to `gap_at_most`, which is infinite where no bound is known.
    Those two are measured from the objectives `best` and `bound`.
    `draw` is what tests and intervals count.
    """
    runs = runs.drop(columns=_ONLY_LISTED)[~are_known(runs, manifest)]
    trouble = runs["status"].map(_TROUBLE).astype(object)
    trouble = trouble.mask(trouble.isna() & runs["objective"].isna(), FAILED)
    charged = runs["seconds"].where(trouble.isna(), runs["seconds"].clip(lower=manifest.time_limit))
    runs = runs.assign(trouble=trouble, charged=charged, draw=_draws(runs))
    if pending := _pending(runs, manifest):
        runs = pd.concat([runs, pd.DataFrame(pending)], ignore_index=True)
    runs["stopped_with_answer"] = (runs["trouble"] == TIMED_OUT) & runs["objective"].notna()
    runs["gap_at_most"] = runs["gap_to_bound"].fillna(np.inf).where(runs["objective"].notna())
    fixed = runs["objective"] - runs["controllable"]
    runs["best"] = runs["optimum"].fillna(fixed + runs["controllable_best"])
    runs["bound"] = runs["optimum"].fillna(fixed + runs["controllable_best_bound"])
    # Tables take thousands of slices. pandas slices each column of text apart, but objects at once.
    texts = [name for name, kind in runs.dtypes.items() if isinstance(kind, pd.StringDtype)]
    return runs[~runs["infeasible"]].astype(dict.fromkeys(texts, object)).copy()


def _draws(runs: pd.DataFrame) -> pd.Series:
    """A name for each fleet, shared by those that are made from the same random numbers.

    All families get the same generator for one size and seed. So `proportional` is `uniform` with
    other weights, and the points of a grid are one fleet under several parameters. A fleet that
    comes again under another seed belongs to the first one's draw.
    """
    draw = runs["size"].astype(str) + "/" + runs["seed"].astype(str)
    if runs["family"].isin(FAMILIES).all():
        draw += "/" + runs["family"].isin(FROM_NORMAL_NUMBERS).astype(str)
    return draw.where(runs["drawn"], runs["fleet"]).groupby(runs["fleet"]).transform("first")


def _pending(runs: pd.DataFrame, manifest: Manifest) -> list[dict[str, object]]:
    stored = set(map(tuple, runs[["instance", "method", "repeat"]].to_numpy()))
    rows = []
    for _, own in runs.groupby("problem", sort=False):
        instances = own.drop_duplicates("instance")[_OF_THE_INSTANCE].to_dict("records")
        for instance, method in itertools.product(instances, own["method"].unique().tolist()):
            for repeat in range(manifest.methods[method].repeats):
                if (instance["instance"], method, repeat) not in stored:
                    rows.append(instance | {"method": method, "repeat": repeat, "trouble": PENDING})
    return rows
