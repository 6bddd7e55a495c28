"""A worker's task on a whole run."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cache

from wflopt.benchmarks.provenance.user_functions import UserFunction
from wflopt.core import Instance, Result, WholeRun
from wflopt.planning.planner import plan_run
from wflopt.planning.solvable import PlanResult
from wflopt.solvers.base.method import Method
from wflopt.solvers.base.options import Options
from wflopt.solvers.methods.registry import METHODS
from wflopt.solvers.run.solving import OnProgress, prepare
from wflopt.solvers.run.task import PackedMethod, PreparedRun, Task


@dataclass(frozen=True)
class PlanTask(Task):
    """Its `instance` is one of the rounds."""

    run: WholeRun = field(kw_only=True)

    @property
    def rounds(self) -> Sequence[Instance]:
        return self.run.rounds

    def prepared(self) -> PreparedRun:
        method = _loaded(self.method)
        prepare(method, self.run.rounds[0])

        def plan(options: Options, _: OnProgress) -> Result:
            made = plan_run(self.run, method, options)
            return replace(PlanResult.of(made), method=self.method.label)

        return plan


@cache
def _loaded(packed: PackedMethod) -> Method:
    """Once for each worker, so that an edit meanwhile cannot change it."""
    method = packed.unpacked()
    if not method.built_in:
        return replace(method, function=UserFunction(method.function))
    row = METHODS[method.name]  # The planner knows `exact` as this very object.
    return row if row.parameters == method.parameters else method
