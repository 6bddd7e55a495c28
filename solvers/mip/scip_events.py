"""Hearing from SCIP while it works, under either tool."""

from collections.abc import Callable
from functools import partial
from typing import Any

from pyscipopt import SCIP_EVENTTYPE


def watch_bound(model: Any, on_bound: Callable[[float], None]) -> None:
    def tell(model: Any, event: Any) -> None:
        # Once it has stopped, freeing the tree raises its bound past nodes that it never solved.
        if model.getStatus() != "unknown":
            return
        if not model.isInfinity(abs(bound := model.getDualbound())):
            on_bound(bound)

    model.attachEventHandlerCallback(tell, [SCIP_EVENTTYPE.DUALBOUNDIMPROVED])


def watch_solutions(model: Any, on_solution: Callable[[Callable[[Any], float]], None]) -> None:
    """Each better one is told as a function from SCIP's variable to its value."""

    def tell(model: Any, event: Any) -> None:
        on_solution(partial(model.getSolVal, model.getBestSol()))

    model.attachEventHandlerCallback(tell, [SCIP_EVENTTYPE.BESTSOLFOUND])
