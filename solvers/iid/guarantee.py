"""What the guarantee of `approximate` needs. The registry loads this, so it imports no Numba."""

from wflopt.core import InputError, Instance
from wflopt.core.goals import require_positive
from wflopt.solvers.base.method import Method

DEFAULT_EPSILON = 0.01


def require_epsilon(name: str, epsilon: float) -> None:
    if isinstance(epsilon, bool):  # Python counts True as 1.
        raise InputError(f"{name} must be a number, but is {epsilon}")
    require_positive(name, epsilon)


class GuaranteedMethod(Method):
    """A row that runs only where it can promise to be within 1 + epsilon of the optimum."""

    def why_unfit(self, instance: Instance) -> str | None:
        if instance.problem in self.problems:
            if instance.fleet.has_caps:
                return "its guarantee needs devices that never stop computing, so no max_batch"
            if instance.integer:
                return "its guarantee needs fractional batches, since rounding can lose more"
            if instance.constraints:
                return "its guarantee needs every set and batch to be allowed, so no constraints"
        return super().why_unfit(instance)
