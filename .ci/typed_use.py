"""A user's script, which .ci/run gives to `mypy --strict` outside the checkout. It is never run.

That mode reports an `ignore` that is not needed, so each one below demands its error.
"""

from pathlib import Path
from typing import Any, assert_type

import wflopt
from wflopt import Fleet, Instance, Weights

instance = Instance(Fleet([20, 10], [1, 2]), "iid", Weights(100, 0.5))
result = wflopt.solve(instance, time_limit=5)
assert_type(result, wflopt.Result)
assert_type(result.objective, float | None)
assert_type(wflopt.compare(instance)["exact"].status, wflopt.Status)
assert_type(wflopt.bench(), Path)
assert_type(wflopt.build_model(instance, "cvxpy").constraints, list[Any])

wflopt.solve("fleet.json")  # type: ignore[arg-type]
wflopt.solve(instance, time_limit="5")  # type: ignore[arg-type]
wflopt.solve(instance, timelimit=5)  # type: ignore[call-arg]
wflopt.compare(instance, time_limit="5")  # type: ignore[arg-type]
wflopt.slove(instance)  # type: ignore[attr-defined]
