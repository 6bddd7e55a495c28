"""What counts of a stored run: no contradiction, no false bound, and no schedule that came late or
that its method did not find."""

from typing import Any

from wflopt.benchmarks.archive.store import Manifest, Record
from wflopt.core import Status
from wflopt.core.result import proves, refutes
from wflopt.formulations.catalogue import MODEL_METHODS
from wflopt.solvers.base.options import LATE, OUT_OF_TIME, last_moment
from wflopt.solvers.methods.registry import METHODS, PAPER
from wflopt.solvers.run.gaps import Reference

_OF_THE_SCHEDULE = ("objective", "controllable", "round_time", "selected")
_OF_A_SOLVED_MODEL = {"root_bound", "nodes", "cones"}


def method_of(label: str, manifest: Manifest) -> str:
    """The name of a built-in method, or the place of a user's."""
    return str(manifest.methods[label].entry.get("method", label))


def is_users(label: str, manifest: Manifest) -> bool:
    return ":" in method_of(label, manifest)


def contradictions(runs: list[Record], manifest: Manifest) -> dict[tuple[str, str, int], str]:
    """By key, the runs on one instance that must be set aside, and why. The rest agree.

    The bound of `exact` is trusted over another method's schedule. Any other bound of ours yields
    to a checked schedule, and so does a proof that there is none. A user's bound sets nothing
    aside, not even its own run.
    """
    proofs = [run for run in runs if method_of(run.method, manifest) == "exact"]
    found = {
        run.key: f"its schedule costs {run.objective:.10g}, below the bound of "
        f"{proof.lower_bound:.10g} that {proof.method} proved"
        for run in runs
        for proof in proofs
        if refutes(run.controllable, proof.controllable_bound)
        and method_of(run.method, manifest) != "exact"
    }
    trusted = [run for run in runs if run.key not in found]
    scheduled = [run for run in trusted if run.controllable is not None]
    for run in trusted:
        if run.infeasible and scheduled:
            found[run.key] = f"it ruled out every schedule, but {scheduled[0].method} found one"
        if run.controllable_bound is None or run.users_bound:
            continue
        below = (other for other in trusted if refutes(other.controllable, run.controllable_bound))
        if cheaper := next(below, None):
            found[run.key] = (
                f"its bound of {run.lower_bound:.10g} is above the {cheaper.objective:.10g} "
                f"that the checked schedule of {cheaper.method} costs"
            )
    return found


def without_result(run: Record, **changes: object) -> Record:
    nothing: dict[str, object] = dict.fromkeys(_OF_THE_SCHEDULE) | {"trace": [], "costs": {}}
    return run.model_copy(update=nothing | changes)


def set_aside(run: Record, why: str) -> Record:
    """The run as a failure, with no value or bound that could move another run's gap."""
    nothing: dict[str, object] = {
        "lower_bound": None,
        "controllable_bound": None,
        "infeasible": False,
        "late": False,
        "bound_trace": None if run.bound_trace is None else [],
    }
    reason = f"contradicts the optimum: {why}"
    return without_result(run, status=Status.INVALID, reason=reason, **nothing)


def false_bound(run: Record, reference: Reference) -> str | None:
    """Why a user's bound is false, if it is."""
    if run.users_bound and reference.refutes_bound(run):
        return (
            f"its bound {run.lower_bound:.10g} is above a checked schedule's "
            f"{reference.objective:.10g}"
        )
    return run.reason if run.bound_dropped else None


def within_limit(run: Record, manifest: Manifest) -> Record:
    """The run with the best answer that it had in time, which may be none."""
    if run.objective is None or run.controllable is None:
        return run
    trace = run.trace or [[run.build_seconds + run.solve_seconds, run.objective]]
    if trace[-1][0] <= manifest.time_limit:
        return run
    until = last_moment(manifest.time_limit, our_search=_was_our_search(run, manifest))
    in_time = [point for point in trace if point[0] <= until]
    if len(in_time) == len(trace):
        # wflopt 0.1.0 called a search late that had only stopped at the limit.
        return run.model_copy(update={"reason": OUT_OF_TIME, "late": False}) if run.late else run
    then: dict[str, object] = {"trace": in_time}
    if in_time:
        objective = in_time[-1][1]
        controllable = run.controllable + (objective - run.objective)
        then |= {"objective": objective, "controllable": controllable}
    return without_result(run, status=Status.TIME_LIMIT, reason=LATE, late=True, **then)


def _was_our_search(run: Record, manifest: Manifest) -> bool:
    if (method := METHODS.get(method_of(run.method, manifest))) is None:
        return run.stats.keys() >= _OF_A_SOLVED_MODEL
    # In wflopt 0.1.0, none of the paper's algorithms could stop.
    return not (PAPER in method.tags and run.late)


def credit(run: Record, manifest: Manifest) -> dict[str, Any]:
    """What a run of a model is credited with, by column. `solvers/mip/credit.py` explains the
    statistics. A user's may hold anything, so each is tested."""
    method, stats = method_of(run.method, manifest), run.stats
    if method == "exact":  # It may use a model, but the heuristic is its own as well.
        stats = {}
    elif method in MODEL_METHODS and "borrowed" not in stats:
        stats = _from_the_history(run)
    is_model = "variables" in stats or "solver_bound" in stats
    bound = stats.get("solver_bound", run.controllable_bound if is_model else None)
    found, given = stats.get("solver_found"), stats.get("help")
    return {
        "borrowed": stats.get("borrowed") is True and run.objective is not None,
        "solver_found": float(found) if isinstance(found, bool) else None,
        "solver_bound": bound if isinstance(bound, float) else None,
        "model_help": ", ".join(map(str, given)) or "none" if isinstance(given, list) else None,
    }


def _from_the_history(run: Record) -> dict[str, Any]:
    """For a stored run that does not say whose its schedule is. Only a proof then earns it."""
    if run.status == Status.OPTIMAL:
        return {"borrowed": False, "solver_bound": run.controllable_bound}
    bound, cost = (run.stats.get("history") or [(run.stats.get("root_bound"), None)])[-1]
    # Before its rounding to whole batches, the schedule may have been proved.
    return {"borrowed": not proves(bound, cost), "solver_bound": bound}
