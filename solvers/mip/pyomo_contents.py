"""What a user's Pyomo model holds, and whether all of it reaches a solver.

Pyomo's links pass on only the kinds of component that they know, and some skip the rest in silence.
So any kind that is not listed here is refused.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyomo.environ as pyo
from pyomo.core.base.block import BlockData
from pyomo.dae import ContinuousSet
from pyomo.network import Port
from pyomo.repn import generate_standard_repn
from pyomo.util.vars_from_expressions import get_vars_from_components

from wflopt.solvers.mip.solver import require_in_range

_PASSED_ON = (pyo.Block, pyo.Var, pyo.Constraint, pyo.Objective)
_ASK_NOTHING_THEMSELVES = (
    *(pyo.Set, pyo.RangeSet, pyo.SetOf, ContinuousSet, pyo.Param, pyo.Expression),
    *(pyo.BooleanVar, pyo.Suffix, pyo.BuildAction, pyo.BuildCheck, Port),
)
_LOST = "would not reach the solver"
_NOT_LINEAR = "is not linear, as HiGHS needs. Use tangents, a cvxpy.Problem, or another solver"
_TRANSFORM = "Turn it into linear rows first, with "
_REMEDIES = {
    "Disjunct": _TRANSFORM + "the transformation gdp.bigm or gdp.hull",
    "Disjunction": _TRANSFORM + "the transformation gdp.bigm or gdp.hull",
    "LogicalConstraint": _TRANSFORM + "the transformation core.logical_to_linear",
    "SOSConstraint": "State it with binaries; for a Piecewise, choose a pw_repn such as 'INC'",
}


def active(model: Any, kind: Any) -> list[Any]:
    return list(model.component_data_objects(kind, active=True))


def used_variables(model: Any) -> list[Any]:
    """Those of its rows and its objective, which may belong to an inactive block or other model."""
    used = get_vars_from_components(model, (pyo.Constraint, pyo.Objective), active=True)
    in_sets = [x for row in active(model, pyo.SOSConstraint) for x in row.get_variables()]
    return list({id(x): x for x in (*used, *in_sets)}.values())


def require_passed_on(model: Any, *, takes_sos: bool) -> None:
    allowed = {*_PASSED_ON, *_ASK_NOTHING_THEMSELVES, *([pyo.SOSConstraint] if takes_sos else [])}
    for component in model.component_objects(active=True):
        members = component.values() if component.is_indexed() else [component]
        if component.ctype not in allowed and any(member.active for member in members):
            kind = component.ctype.__name__
            remedy = _REMEDIES.get(kind, _TRANSFORM + "one of Pyomo's transformations")
            raise ValueError(f"{component.name} is a {kind}, which {_LOST}. {remedy}")
        if component.ctype is pyo.Suffix and component.local_name == "sosno":
            raise ValueError(f"the suffix sosno {_LOST}. State its sets with binaries")
    for truth in active(model, pyo.BooleanVar):
        binary = truth.get_associated_binary()
        if truth.fixed and binary is not None and not binary.fixed:
            raise ValueError(f"{truth.name} is fixed, which {_LOST}. Fix {binary.name}")
    for x in used_variables(model):
        if not (x.is_integer() or x.is_continuous()):
            raise ValueError(
                f"the domain of {x.name} is no interval of reals or integers, as solvers need"
            )


def require_usable(model: Any, *, takes_sos: bool, only_linear: bool) -> None:
    if not (isinstance(model, BlockData) and model.is_constructed()):
        raise ValueError("a Pyomo Model must be a ConcreteModel, not an abstract or a kernel one")
    require_passed_on(model, takes_sos=takes_sos)
    objectives = active(model, pyo.Objective)
    if len(objectives) != 1:
        names = ", ".join(objective.name for objective in objectives) or "none"
        raise ValueError(f"a Model needs one active objective, the instance's, but has {names}")
    (objective,) = objectives
    if not objective.is_minimizing():
        raise ValueError(f"{objective.name} maximises, but a Model must minimise the objective")
    if only_linear and pyo.polynomial_degree(objective.expr) not in (0, 1):
        raise ValueError(f"{objective.name} {_NOT_LINEAR}")
    for row in active(model, pyo.Constraint):
        if linear := LinearRow.of(row):
            linear.require_in_range()
        elif only_linear:
            raise ValueError(f"{row.name} {_NOT_LINEAR}")


@dataclass(frozen=True)
class LinearRow:
    """lower <= sum of coefficients times variables <= upper."""

    name: str
    lower: float
    upper: float
    variables: tuple[Any, ...]
    coefficients: tuple[float, ...]

    @classmethod
    def of(cls, row: Any) -> "LinearRow | None":
        """None unless the constraint is linear. A fixed variable counts as its value."""
        body = generate_standard_repn(row.body, quadratic=False)
        if not body.is_linear():
            return None
        lower = -math.inf if row.lb is None else row.lb - body.constant
        upper = math.inf if row.ub is None else row.ub - body.constant
        return cls(row.name, lower, upper, tuple(body.linear_vars), tuple(body.linear_coefs))

    def require_in_range(self) -> None:
        reach = [math.inf if None in x.bounds else max(map(abs, x.bounds)) for x in self.variables]
        require_in_range(self.name, np.array(self.coefficients), np.array(reach))
