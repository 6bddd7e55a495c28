"""From stored runs to a table with a row for each, and its gaps."""

import itertools
from collections import defaultdict

import numpy as np
import pandas as pd

from wflopt.benchmarks.archive.store import Manifest, Record
from wflopt.benchmarks.report import false_bounds
from wflopt.benchmarks.report.draws import draws_of
from wflopt.benchmarks.report.late_answers import within_limit, without_result
from wflopt.benchmarks.report.measures import judging as contradictions
from wflopt.benchmarks.report.model_credit import CREDIT_COLUMNS, credit
from wflopt.core import InputError, Status
from wflopt.solvers.base.options import LATE
from wflopt.solvers.run.gaps import Reference

MODEL_STATS = ("root_bound", "nodes", "variables", "binaries", "constraints", "cones", "tangents")
FAILED, TIMED_OUT, SKIPPED, PENDING = "failed", "timed out", "skipped", "pending"
_TROUBLE = {
    Status.ERROR: FAILED,
    Status.INVALID: FAILED,
    Status.NO_SCHEDULE: FAILED,
    Status.TIME_LIMIT: TIMED_OUT,
    Status.SKIPPED: SKIPPED,
}
_LEADING = ("instance", "method", "status", "objective", "gap", "controllable_gap", "seconds")
_TRAILING = (
    *("memory_limit", "contradiction", "variant", "instance_digest", "infeasible"),
    *("broken_constraint", "users_bound", "false_bound", "controllable_best"),
    *("anytime", "seconds_to_best", "late", "controllable_best_bound", *CREDIT_COLUMNS),
)
"""After the columns of format 1, which so keep their places."""
_OF_A_RECORD = (
    *("format", "instance", "method", "status", "problem", "family", "size", "setting", "seed"),
    *("repeat", "method_seed", "objective", "lower_bound", "controllable", "controllable_bound"),
    *("round_time", "selected", "build_seconds", "solve_seconds", "reason", "outside_claim"),
    *("version", "fleet_digest", "memory_limit", "broken_constraint", "users_bound", "infeasible"),
    *("anytime", "variant", "instance_digest", "processor"),
)
"""The fields that are columns, in their order."""
_OF_THE_INSTANCE = (
    *("instance", "problem", "family", "size", "setting", "variant"),
    *("seed", "fleet_digest", "fleet", "goal", "rules", "optimum", "infeasible"),
)
_LARGEST_EXACT = 2**53
"""Above this, a column of floats would change a whole number's last digits."""


def run_table(
    manifest: Manifest, records: list[Record], *, every_schedule: bool = False
) -> pd.DataFrame:
    """The rows of results.csv. A run that contradicts the optimum becomes a failure.

    A schedule that is late or borrowed helps to know the optimum. But it is not its method's
    result, unless `every_schedule` is.
    """
    by_instance: dict[str, list[Record]] = defaultdict(list)
    for record in records:
        by_instance[record.instance].append(record)
    place = {label: index for index, label in enumerate(manifest.methods)}
    rows = []
    for name in manifest.instances:
        runs = sorted(by_instance[name], key=lambda run: (place[run.method], run.repeat))
        if len({run.fleet_digest for run in runs}) > 1:
            raise InputError(
                f"the runs on {name} had different fleets. Run `wflopt bench` with a new --out"
            )
        rows += _instance_rows(runs, manifest, every_schedule)
    table = pd.DataFrame(rows)
    middle = table.columns.difference([*_LEADING, *_TRAILING], sort=False)
    table = table[[*_LEADING, *middle, *_TRAILING]]
    optional = ["objective", "controllable", "selected", "optimum", "controllable_optimum"]
    optional += ["gap", "controllable_gap", "gap_to_best", "gap_to_bound", *MODEL_STATS]
    optional += ["controllable_bound", "controllable_best", "seconds_to_best"]
    optional += ["controllable_best_bound", "solver_found", "solver_bound"]
    return table.astype(dict.fromkeys(optional, float))


def arbiters_of(manifest: Manifest) -> set[str]:
    """The labels of `exact`."""
    methods = manifest.methods.items()
    return {label for label, stored in methods if stored.entry.get("method", label) == "exact"}


def is_users(label: str, manifest: Manifest) -> bool:
    return ":" in manifest.methods[label].entry.get("method", label)


def _instance_rows(
    runs: list[Record], manifest: Manifest, every_schedule: bool
) -> list[dict[str, object]]:
    why = contradictions.find(runs, arbiters_of(manifest))
    runs = [contradictions.set_aside(run, why[run.key]) if run.key in why else run for run in runs]
    reference = Reference.of(runs)
    bounds = (run.controllable_bound for run in runs if not run.users_bound)
    of_the_instance = {
        "infeasible": any(run.infeasible for run in runs),
        "controllable_best_bound": max((b for b in bounds if b is not None), default=None),
    }
    rows = []
    for run in runs:
        if false_bound := false_bounds.why_false(run, reference):
            run = false_bounds.without_proof(run, false_bound)
        credited = credit(run, manifest)
        if not every_schedule:
            run = without_result(run) if credited["borrowed"] else within_limit(run, manifest)
        doubts = {"contradiction": why.get(run.key), "false_bound": false_bound}
        rows.append(_row(run, reference) | credited | doubts | of_the_instance)
    return rows


def _row(run: Record, reference: Reference) -> dict[str, object]:
    gaps = reference.gaps(run)
    low, high = gaps.gap_range or (gaps.gap, gaps.gap)
    fields = vars(run)
    own = {key: fields[key] for key in _OF_A_RECORD}
    return own | {
        "status": run.status.value,
        "seconds": run.build_seconds + run.solve_seconds,
        "gap": gaps.gap,
        "controllable_gap": gaps.controllable_gap,
        "gap_to_best": low,
        "gap_to_bound": high,
        "optimum": reference.objective if reference.proved else None,
        "controllable_optimum": reference.controllable if reference.proved else None,
        "controllable_best": reference.controllable,
        "late": run.reason == LATE,
        "seconds_to_best": run.trace[-1][0] if run.trace else None,
        **dict.fromkeys(MODEL_STATS),
        **{
            key: value
            for key, value in run.stats.items()
            if key in MODEL_STATS and is_number(value)
        },
        "packages": ", ".join(map(" ".join, run.packages.items())),
    }


def is_number(value: object) -> bool:
    """A user's statistic may be anything that JSON holds."""
    if isinstance(value, bool):
        return False
    return isinstance(value, float) or (isinstance(value, int) and abs(value) <= _LARGEST_EXACT)


def scored(runs: pd.DataFrame, manifest: Manifest) -> pd.DataFrame:
    """The runs as tables and figures count them. They come with `describe_instances`.

    Runs that an unfinished sweep still owes get rows, so that all methods meet the same instances.
    Instances without a schedule are left out, since no method can do anything on them.
    `trouble` is FAILED, TIMED_OUT, SKIPPED, PENDING or missing. `charged` is the seconds, and at
    least the time limit for a run with trouble, so that giving up cannot look fast.
    `stopped_with_answer` marks a run that timed out, but had its schedule within the limit.
    A gap lies from `gap_to_best` to `gap_at_most`, which is infinite where no bound is known.
    Those two are measured from the objectives `best` and `bound`.
    `draw` is what tests and intervals count.
    """
    trouble = runs["status"].map(_TROUBLE).astype(object)
    trouble = trouble.mask(trouble.isna() & runs["objective"].isna(), FAILED)
    charged = runs["seconds"].where(trouble.isna(), runs["seconds"].clip(lower=manifest.time_limit))
    runs = runs.assign(trouble=trouble, charged=charged)
    pending = pd.DataFrame(_pending(runs, manifest))
    if len(pending):
        runs = pd.concat([runs, pending], ignore_index=True)
    runs["stopped_with_answer"] = (runs["trouble"] == TIMED_OUT) & runs["objective"].notna()
    runs["gap_at_most"] = runs["gap_to_bound"].fillna(np.inf).where(runs["objective"].notna())
    fixed = runs["objective"] - runs["controllable"]
    runs["best"] = runs["optimum"].fillna(fixed + runs["controllable_best"])
    runs["bound"] = runs["optimum"].fillna(fixed + runs["controllable_best_bound"])
    runs = runs.assign(draw=draws_of(runs))[~runs["infeasible"]]
    # Tables take thousands of slices. pandas slices each column of text apart, but objects at once.
    texts = [name for name, kind in runs.dtypes.items() if isinstance(kind, pd.StringDtype)]
    return runs.astype(dict.fromkeys(texts, object)).copy()


def keys_of(runs: pd.DataFrame) -> list[tuple[str, str, int]]:
    """For each row, the key of its record."""
    columns = (runs[name].tolist() for name in ("instance", "method", "repeat"))
    return list(zip(*columns, strict=True))


def _pending(runs: pd.DataFrame, manifest: Manifest) -> list[dict[str, object]]:
    stored = set(keys_of(runs))
    rows = []
    for _, own in runs.groupby("problem", sort=False):
        instances = own.drop_duplicates("instance")[list(_OF_THE_INSTANCE)].to_dict("records")
        for instance, method in itertools.product(instances, own["method"].unique().tolist()):
            for repeat in range(manifest.methods[method].repeats):
                if (instance["instance"], method, repeat) not in stored:
                    rows.append(instance | {"method": method, "repeat": repeat, "trouble": PENDING})
    return rows
