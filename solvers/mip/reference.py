"""Finding the schedule from which a model takes its units, its bounds and its first solution."""

from wflopt.core import Instance
from wflopt.formulations.scaling import Reference
from wflopt.solvers.fast import heuristic
from wflopt.solvers.options import Options


def find_reference(instance: Instance, options: Options) -> Reference:
    best = heuristic(instance, options)
    assert best.schedule is not None
    return Reference(best.schedule, best.value, best.round_time)
