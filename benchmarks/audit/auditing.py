"""The audit of a sweep's folder, from its first check to its last."""

from pathlib import Path

from wflopt.benchmarks.archive.store import LOG, MANIFEST
from wflopt.benchmarks.archive.stored_sweep import StoredSweep
from wflopt.benchmarks.audit import plan
from wflopt.benchmarks.audit.findings import Audit, Finding
from wflopt.benchmarks.audit.instances import check_instances
from wflopt.benchmarks.audit.optima import check_optima
from wflopt.benchmarks.audit.reports import check_reports
from wflopt.core.errors import InputError, LaterFormatError
from wflopt.core.interrupts import heeds_interrupts
from wflopt.core.progress import shown
from wflopt.solvers.base.options import check_limits

_NEVER_CHECKED = (
    "times, statistics, a trace before its last point, and why a run failed",
    "that a method gave the schedule that is stored for it: `wflopt replay` runs it again",
)


@heeds_interrupts
@shown()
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
    folder = Path(folder)
    try:
        sweep = StoredSweep(folder)
    except InputError as error:
        is_a_sweep = (folder / MANIFEST).exists() or (folder / LOG).exists()
        if not is_a_sweep or isinstance(error, LaterFormatError):
            raise
        return Audit([Finding(str(error))], not_checked=["anything else"])
    if sweep.manifest.suite == "paper" and not sweep.manifest.instances:
        return Audit(not_checked=["anything: the suite paper stores only its figures' points"])

    made, draws = Audit([Finding(*damage) for damage in sweep.damage]), {}
    if sweep.has_archive:
        draws = plan.check_suite(sweep, made)
        plan.check_copies(sweep, made)
    at_hand = check_instances(sweep, draws, made)
    plan.check_plan(sweep, made)
    check_optima(sweep, at_hand, made, sample=sample, seed=seed, time_limit=time_limit)
    check_reports(sweep, made)
    made.not_checked += _NEVER_CHECKED
    made.findings = list(dict.fromkeys(made.findings))
    return made
