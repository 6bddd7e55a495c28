"""What the runs of a sweep were on: which fleet, which draw, and which goal and rules."""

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
from wflopt.benchmarks.suites.cases import OWN_CONSTRAINTS, OWN_GOAL
from wflopt.core import Fleet, InputError, Instance
from wflopt.core.display import listed

_MOST_NAMED = 3
_A_FILE = re.compile(r"\.\w+$")


def describe_instances(folder: Path, manifest: Manifest, runs: pd.DataFrame) -> pd.DataFrame:
    """For each run: `fleet`, a name that the order of the devices does not change, and its `goal`
    and `rules` in words."""
    stored: dict[str, StoredInstance] = {}
    with suppress(InputError):  # Format 1 stores none, and damage is for `audit` to name.
        stored = read_instances(folder)
    fleets: dict[str, str] = {}
    described = {}
    for run in runs.drop_duplicates("instance").itertuples():
        instance = None
        if run.instance in stored and stored[run.instance].fleet is not None:
            with suppress(InputError):
                instance = stored[run.instance].instance(folder, manifest.digests.get(run.instance))
        if run.fleet_digest not in fleets:
            fleets[run.fleet_digest] = _fleet_name(run, instance)
        described[run.instance] = fleets[run.fleet_digest], *_in_words(run, instance)
    rows = [described[name] for name in runs["instance"]]
    return pd.DataFrame(rows, runs.index, ["fleet", "goal", "rules"])


def _in_words(run: Any, instance: Instance | None) -> tuple[str, str]:
    """The goal and the rules: the suite's words, and what it leaves to a file."""
    goal = run.setting.removesuffix(f", {run.variant}")
    rules = ["whole batches" if rule == "integer" else rule for rule in run.variant.split(", ")]
    if instance is not None:
        if goal == OWN_GOAL:
            goal += f" ({instance.goal.name})"
        if rules[0] == OWN_CONSTRAINTS:
            rules[0] += f" ({listed([row.name for row in instance.constraints], _MOST_NAMED)})"
        if instance.fleet.has_caps:
            rules.append("capped batches")
    return goal, ", ".join(filter(None, rules))


def _fleet_name(run: Any, instance: Instance | None) -> str:
    """Where the folder lacks a file's fleets, those with one optimum count as one."""
    if instance is not None:
        return _devices_digest(instance.fleet)
    if _A_FILE.search(run.family) and pd.notna(run.optimum):
        return f"{run.size}/{run.setting}/{run.optimum:.10g}"
    return str(run.fleet_digest)


def _devices_digest(fleet: Fleet) -> str:
    """Of seven digits, since a column that is scaled by its sum has other last ones if shuffled.
    A user's own columns are left out: one may only number the rows."""
    with np.errstate(over="ignore"):
        table = np.array(list(fleet.columns().values()), dtype=np.float32)
    return digest([table[:, np.lexsort(table)].tobytes()])


def draws_of(runs: pd.DataFrame) -> pd.Series:
    """A name for each fleet, shared by those that are made from the same random numbers.

    All families get the same generator for one size and seed. So `proportional` is `uniform` with
    other weights, and the points of a grid are one fleet under several parameters. A fleet that
    comes again under another seed belongs to the first one's draw.
    """
    draw = runs["size"].astype(str) + "/" + runs["seed"].astype(str)
    if runs["family"].isin(FAMILIES).all():
        draw += "/" + runs["family"].isin(FROM_NORMAL_NUMBERS).astype(str)
    draw = draw.where(runs["instance"].str.contains(r"/seed=\d+$"), runs["fleet"])
    return draw.groupby(runs["fleet"]).transform("first")
