"""A result's gap, to the best schedule and the best bound that any method has given."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from wflopt.core.errors import ContradictionError
from wflopt.core.result import proves, refutes, relative_gap


@dataclass(frozen=True)
class Gaps:
    gap: float | None = None
    """To the proven optimum, if there is one."""
    controllable_gap: float | None = None
    gap_range: tuple[float | None, float | None] | None = None
    """Where nothing is proved: the gap to the best schedule, and the gap to the best bound."""


@dataclass(frozen=True)
class Reference:
    """The best schedule and the best bound that are known for one instance."""

    objective: float | None = None
    controllable: float | None = None
    lower_bound: float | None = None
    proved: bool = False

    @classmethod
    def of(cls, results: Iterable[Any]) -> "Reference":
        """From results, or stored records with the same fields."""
        results = list(results)
        scheduled = [result for result in results if result.controllable is not None]
        bounded = [
            result
            for result in results
            if result.controllable_bound is not None and not result.users_bound
        ]
        if not scheduled:
            return cls()
        best = min(scheduled, key=lambda result: result.controllable)
        if not bounded:
            return cls(best.objective, best.controllable)
        prover = max(bounded, key=lambda result: result.controllable_bound)
        if refutes(best.controllable, prover.controllable_bound):
            raise ContradictionError(
                f"{best.method} has a checked schedule that costs {best.objective:.10g}, "
                f"below the bound of {prover.lower_bound:.10g} that {prover.method} proved"
            )
        proved = proves(prover.controllable_bound, best.controllable)
        return cls(best.objective, best.controllable, prover.lower_bound, bool(proved))

    def refutes_bound(self, result: Any) -> bool:
        """Whether a result's bound is above the best checked schedule, as only a user's can be."""
        return bool(refutes(self.controllable, result.controllable_bound))

    def gaps(self, result: Any) -> Gaps:
        if result.objective is None or self.objective is None:
            return Gaps()
        # The controllable parts differ by the same amount as the objectives, with more digits.
        to_best = relative_gap(
            self.objective + (result.controllable - self.controllable), self.objective
        )
        if self.proved:
            return Gaps(to_best, relative_gap(result.controllable, self.controllable))
        usable = self.lower_bound is not None and self.lower_bound * self.objective > 0
        to_bound = relative_gap(result.objective, self.lower_bound) if usable else None
        return Gaps(gap_range=(to_best, to_bound))
