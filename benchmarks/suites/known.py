"""What is known of a library's instance. In a sweep it is the run of the method `known`."""

from dataclasses import replace
from typing import Any

import numpy as np
from pydantic import Field, FiniteFloat

from wflopt.benchmarks.provenance.digests import instance_digest
from wflopt.core import Floats, InputError, Instance, Result, Schedule, Status
from wflopt.files.json_files import StrictModel
from wflopt.solvers.base.answers import Outcome
from wflopt.solvers.base.options import Options
from wflopt.solvers.run.solving import run_checked

KNOWN = "known"
HOW_TO_PROVE = "python -m wflopt.benchmarks.library"
_BITS_COMPARED = 26
"""About eight digits: too few to see a processor's rounding, and more than a proof's 1e-6."""


class Known(StrictModel):
    """The best schedule and the best bound. It holds no objective, which is the checker's."""

    digest: str
    bound: FiniteFloat | None = None
    """On the controllable part."""
    method: str
    """That gave the bound."""
    seconds: float = Field(ge=0)
    """Of the processor, for the bound."""
    confirmed_by: str | None = None
    """A second method that proved the same optimum."""
    order: list[int]
    batch: list[float] | None = None
    upload_start: list[float] | None = None
    """These two are given only where the order's usual batches are not the best."""

    def answer(self) -> Schedule | list[int]:
        if self.batch is None or self.upload_start is None:
            return self.order
        return Schedule(self.order, self.batch, self.upload_start)

    def result(self, instance: Instance) -> Result:
        """Raises InputError unless this is of that instance, and the checker agrees with it."""
        if library_digest(instance) != self.digest:
            raise InputError(
                "it is not the instance that the library's result is for: its file or its entry "
                "has changed, or its family draws another fleet with this wflopt or NumPy. "
                f"`{HOW_TO_PROVE} LIBRARY` makes the results again"
            )

        def recall(instance: Instance, options: Options) -> Outcome:
            return Outcome(self.answer(), controllable_bound=self.bound)

        result = run_checked(instance, KNOWN, recall, Options())
        if result.status not in (Status.OPTIMAL, Status.FEASIBLE):
            raise InputError(f"the library's result is false: {result.reason}")
        return result


def library_digest(instance: Instance) -> str:
    """Of rounded numbers, since processors differ in the last digit of a draw."""
    fleet, goal = instance.fleet, instance.goal
    columns = {name: _rounded(values) for name, values in fleet.columns().items()}
    numbers: dict[str, Any] = {name: float(_rounded(value)) for name, value in vars(goal).items()}
    rounded = replace(instance, fleet=fleet.replace(**columns), goal=replace(goal, **numbers))
    return instance_digest(rounded)


def _rounded(values: Floats) -> Floats:
    fraction, exponent = np.frexp(values)
    rounded: Floats = np.ldexp(np.round(fraction * 2**_BITS_COMPARED), exponent - _BITS_COMPARED)
    return rounded
