"""Which methods train, and the problem that each of them plans."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from wflopt.core.errors import InputError, unknown_name
from wflopt.solvers.base.method import Method
from wflopt.solvers.methods.registry import (
    BASELINE,
    METHODS,
    ONLINE,
    PAPER,
    MethodLike,
    each_named,
    find_method,
    tagged,
)
from wflopt.solvers.run.calling import with_shared_parameters

EXACT_WITH_SELECTION, EXACT_WITH_COVER = "exact-select", "exact-cover"
EXACT_AGAIN = (EXACT_WITH_SELECTION, EXACT_WITH_COVER)
"""The runs in which `exact` may leave devices out: freely, or as long as every class stays."""
USUAL_COVER = 0.7
WITH_SELECTION = "noniid-select"
_log = logging.getLogger("wflopt")


@dataclass(frozen=True)
class Entrant:
    name: str
    method: Method
    problem: str
    cover: float | None


@dataclass(frozen=True)
class Contest:
    split: str
    problem: str | None
    cover: float | None
    """If given, these two hold for every method."""

    @property
    def usual_problem(self) -> str:
        return self.problem or ("iid" if self.split == "iid" else "noniid")

    def usual_methods(self, has_run_rules: bool) -> list[str]:
        names = [*tagged(PAPER), *tagged(BASELINE), *(tagged(ONLINE) if has_run_rules else ())]
        # If `exact` selects under a cover already, it is the covering optimum.
        lacks_one = self.problem is None or (self.problem == WITH_SELECTION and self.cover is None)
        covering = [EXACT_WITH_COVER] if self.split != "iid" and lacks_one else []
        return ["exact", *covering, *(name for name in names if self._problem_of(METHODS[name]))]

    def entrants(
        self, listed: Sequence[MethodLike], parameters: Mapping[str, Any]
    ) -> list[Entrant]:
        listed = each_named(listed)
        listed = [one for k, one in enumerate(listed) if one not in listed[:k]]
        for one in listed:
            if isinstance(one, str) and ":" not in one and one not in (*METHODS, *EXACT_AGAIN):
                raise unknown_name("method", one, [*METHODS, *EXACT_AGAIN, "file.py:function"])
        methods = [find_method("exact" if one in EXACT_AGAIN else one) for one in listed]
        entrants = []
        for one, method in zip(listed, with_shared_parameters(methods, parameters), strict=True):
            if one in EXACT_AGAIN:
                entrants.append(self._exact_as(str(one)))
            elif problem := self._problem_of(method):
                entrants.append(Entrant(method.name, method, problem, self.cover))
            else:
                only = " and ".join(method.problems)
                _log.warning(
                    "%s is left out of the split %s: only for %s", method.name, self.split, only
                )
        return self._fair_to_exact(entrants)

    def _problem_of(self, method: Method) -> str | None:
        """On a non-IID split everyone takes part, unless the method is there to select."""
        usual = self.usual_problem
        selects = not method.built_in or ONLINE in method.tags or usual not in method.problems
        if self.problem is None and self.split != "iid" and selects:
            usual = WITH_SELECTION
        return usual if usual in method.problems else None

    def _exact_as(self, name: str) -> Entrant:
        if self.problem not in (None, WITH_SELECTION):
            raise InputError(f"{name} plans {WITH_SELECTION}, but the problem is {self.problem}")
        entrant = Entrant(name, METHODS["exact"], WITH_SELECTION, self.cover)
        if name == EXACT_WITH_COVER and self.cover is None:
            return replace(entrant, cover=USUAL_COVER)
        return entrant

    def _fair_to_exact(self, entrants: list[Entrant]) -> list[Entrant]:
        """Leaving devices out shortens the rounds. If others may, `exact` gets to do so too, in a
        second run."""
        names = [entrant.name for entrant in entrants]
        second = EXACT_WITH_SELECTION if self.cover is None else EXACT_WITH_COVER
        others = [one.problem for one in entrants if one.name != EXACT_WITH_COVER]
        is_due = self.split != "iid" and (self.cover is not None or WITH_SELECTION in others)
        if is_due and self.problem is None and "exact" in names and second not in names:
            entrants.insert(names.index("exact") + 1, self._exact_as(second))
        return entrants
