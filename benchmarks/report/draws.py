"""Which runs are on the same fleet, and which fleets are made from the same random numbers."""

import re
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd

from wflopt.benchmarks.archive.instances import StoredInstance, read_instances
from wflopt.benchmarks.catalogue import FAMILIES, FROM_NORMAL_NUMBERS
from wflopt.benchmarks.digests import digest
from wflopt.benchmarks.store import Manifest
from wflopt.core import Fleet, InputError

_A_FILE = re.compile(r"\.\w+$")


def describe_fleets(folder: Path, manifest: Manifest, runs: pd.DataFrame) -> pd.DataFrame:
    """For each run: `fleet`, a name that the order of the devices does not change, and `capped`.

    Where the folder lacks them, as in format 1, a file's fleets with one optimum count as one.
    """
    stored: dict[str, StoredInstance] = {}
    with suppress(InputError):
        stored = read_instances(folder)
    names, capped = {}, set()
    for run in runs.drop_duplicates("fleet_digest").itertuples():
        fleet = None
        if run.instance in stored and stored[run.instance].fleet is not None:
            with suppress(InputError):  # Damage is for `audit` to name.
                digest_then = manifest.digests.get(run.instance)
                fleet = stored[run.instance].instance(folder, digest_then).fleet
        if fleet is not None:
            names[run.fleet_digest] = _devices_digest(fleet)
            if fleet.has_caps:
                capped.add(run.fleet_digest)
        elif _A_FILE.search(run.family) and pd.notna(run.optimum):
            names[run.fleet_digest] = f"{run.size}/{run.setting}/{run.optimum:.10g}"
    digests = runs["fleet_digest"]
    fleets = digests.map(lambda own: names.get(own, own))
    return pd.DataFrame({"fleet": fleets, "capped": digests.isin(capped)})


def _devices_digest(fleet: Fleet) -> str:
    """Of seven digits, since a column that is scaled by its sum has other last ones if shuffled."""
    columns = [*fleet.columns().values(), *(fleet.extra[name] for name in sorted(fleet.extra))]
    with np.errstate(over="ignore"):
        table = np.array(columns, dtype=np.float32)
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
