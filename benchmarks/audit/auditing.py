"""The audit of a sweep's folder, from its first check to its last."""

from collections import defaultdict
from pathlib import Path

from wflopt.benchmarks.archive import store
from wflopt.benchmarks.archive.instances import DrawnDifferentlyError
from wflopt.benchmarks.archive.store import Record
from wflopt.benchmarks.audit import plan
from wflopt.benchmarks.audit.evidence import Evidence
from wflopt.benchmarks.audit.findings import Audit, Finding, such_as
from wflopt.benchmarks.audit.optima import check_optima
from wflopt.benchmarks.audit.reports import check_reports
from wflopt.benchmarks.audit.runs import check_runs
from wflopt.benchmarks.provenance import machine
from wflopt.benchmarks.suites.cases import Draw
from wflopt.core import InputError, Instance
from wflopt.core.display import counted
from wflopt.core.interrupts import heeds_interrupts
from wflopt.solvers.base.options import check_limits

_LATER_FORMAT = "this wflopt reads formats up to"
_NEVER_CHECKED = (
    "times, statistics, a trace before its last point, and why a run failed",
    "that a method gave the schedule that is stored for it: `wflopt replay` runs it again",
)


@heeds_interrupts
def audit(
    folder: str | Path, *, sample: int | None = 20, seed: int = 0, time_limit: float = 10.0
) -> Audit:
    """Check a sweep's folder again. No code from it is run, and nothing is written to it.

    Parameters
    ----------
    folder : str or Path
        What `bench` returned, or a copy of it.
    sample : int or None
        How many optima a second exact method proves again; None for all.
    seed : int
        For choosing the sample.
    time_limit : float
        Seconds for each proof.

    Returns
    -------
    Audit
        It has `passed` unless its `findings` name something false. `checked` and `not_checked`
        say what that covers.

    Raises
    ------
    InputError
        If the folder holds no sweep, or one of a later format.

    Examples
    --------
    >>> from pathlib import Path
    >>> import wflopt
    >>> _ = Path("tiny.toml").write_text('''
    ... methods = ["greedy"]
    ... instances = [{ families = ["uniform"], sizes = [5], count = 2 }]
    ... ''')
    >>> wflopt.audit(wflopt.bench("tiny.toml", out="sweep", jobs=1)).passed
    True
    """
    check_limits(time_limit, seed=seed)
    if sample is not None and sample < 0:
        raise InputError(f"sample must be at least 0, but is {sample}")
    folder, made = Path(folder), Audit()
    try:
        manifest = store.read_manifest(folder)
    except InputError as error:
        is_a_sweep = (folder / store.MANIFEST).exists() or (folder / store.LOG).exists()
        if not is_a_sweep or _LATER_FORMAT in str(error):
            raise
        return Audit([Finding(str(error))], not_checked=["anything else"])
    if manifest.suite == "paper" and not manifest.instances:
        return Audit(not_checked=["anything: the suite paper stores only its figures' points"])

    evidence = Evidence.read(folder, manifest, made.findings)
    draws = {}
    if evidence.has_archive:
        draws = plan.check_suite(evidence, made)
        plan.check_copies(evidence, made)
    at_hand = _check_instances_and_runs(evidence, draws, made)
    plan.check_plan(evidence, made)
    check_optima(evidence, at_hand, made, sample=sample, seed=seed, time_limit=time_limit)
    check_reports(evidence, made)
    made.not_checked += _NEVER_CHECKED
    made.findings = list(dict.fromkeys(made.findings))
    return made


def _check_instances_and_runs(evidence: Evidence, draws: dict[str, Draw], made: Audit) -> list[str]:
    """Returns the names of the instances that could be made."""
    at_hand, with_schedules, without = [], 0, 0
    doubts: dict[str, list[str]] = defaultdict(list)
    for name, runs in evidence.runs_on.items():
        instance = _instance(evidence, name, made, doubts)
        made.findings += check_runs(evidence, name, instance)
        without += sum(run.schedule is None and run.objective is not None for run in runs)
        if instance is not None:
            at_hand.append(name)
            with_schedules += sum(run.schedule is not None for run in runs)
        if instance is not None and evidence.has_archive:
            faults = _false_instance(evidence, name, instance, draws.get(name), doubts)
            made.findings += [Finding(fault, instance=name) for fault in faults]

    if with_schedules:
        made.checked.append(
            f"{counted(with_schedules, 'schedule')}, and their costs, by the checker"
        )
    made.checked.append(
        f"the statuses and bounds of {counted(len(evidence.runs), 'run')} "
        f"on {counted(len(evidence.runs_on), 'instance')}"
    )
    if without:
        made.not_checked.append(
            f"the objectives of {counted(without, 'run')}, since format 1 stores no schedules"
        )
    made.not_checked += [f"{doubt}: {such_as(names)}" for doubt, names in doubts.items()]
    return at_hand


def _instance(
    evidence: Evidence, name: str, made: Audit, doubts: dict[str, list[str]]
) -> Instance | None:
    runs = evidence.runs_on[name]
    try:
        return evidence.instance(name)
    except InputError as error:
        drawn_differently = isinstance(error, DrawnDifferentlyError)
        if drawn_differently and not _made_as_here(runs):
            doubts[f"schedules and optima, as {error}, with another NumPy or processor"].append(
                name
            )
        elif drawn_differently or evidence.has_archive:
            made.findings += [Finding.of_run(run, f"its instance is lost: {error}") for run in runs]
        else:
            doubts[f"the optimum, as {error}"].append(name)
        return None


def _false_instance(
    evidence: Evidence,
    name: str,
    instance: Instance,
    draw: Draw | None,
    doubts: dict[str, list[str]],
) -> list[str]:
    stored = evidence.instances[name]
    faults: list[str] = []
    try:
        if draw is not None:
            faults += plan.unlike_the_suite(stored, instance, draw)
        is_drawn = plan.follows_its_recipe(stored, instance.fleet)
    except InputError as error:
        return [*faults, str(error)]
    if not is_drawn and _made_as_here(evidence.runs_on[name]):
        faults.append("its fleet is not the one that its family draws with its seed")
    elif not is_drawn:
        doubts["that a family drew the fleet, as this NumPy draws another"].append(name)
    if stored.recipe is None or (draw is not None and draw.block.constraints):
        doubts["that a user's code or file gave the stored instance"].append(name)
    return faults


def _made_as_here(runs: list[Record]) -> bool:
    """If so, a built-in family must draw here what it drew then."""
    here = machine.packages()
    return any(
        run.processor == machine.processor()
        and all(run.packages.get(package) == here[package] for package in ("numpy", "wflopt"))
        for run in runs
    )
