"""A stored run as it stood at its time limit."""

from wflopt.benchmarks.archive.store import Manifest, Record
from wflopt.core import Status
from wflopt.solvers.base.options import LATE, OUT_OF_TIME, last_moment
from wflopt.solvers.methods.registry import METHODS, PAPER

_OF_THE_SCHEDULE = ("objective", "controllable", "round_time", "selected")
_OF_A_SOLVED_MODEL = {"root_bound", "nodes", "cones"}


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
        return run.model_copy(update={"reason": OUT_OF_TIME}) if run.reason == LATE else run
    then: dict[str, object] = {"status": Status.TIME_LIMIT, "reason": LATE, "trace": in_time}
    if in_time:
        objective = in_time[-1][1]
        controllable = run.controllable + (objective - run.objective)
        then |= {"objective": objective, "controllable": controllable}
    return without_result(run).model_copy(update=then)


def _was_our_search(run: Record, manifest: Manifest) -> bool:
    method = METHODS.get(manifest.methods[run.method].entry.get("method", run.method))
    if method is None:
        return run.stats.keys() >= _OF_A_SOLVED_MODEL
    # In wflopt 0.1.0, none of the paper's algorithms could stop.
    return not (PAPER in method.tags and run.reason == LATE)


def without_result(run: Record) -> Record:
    return run.model_copy(update=dict.fromkeys(_OF_THE_SCHEDULE) | {"trace": []})
