"""A formulation in a user's hands: build it, read it, edit it, solve it."""

from collections import Counter
from typing import TYPE_CHECKING, Any, Literal, overload

from wflopt.core import InputError, Instance
from wflopt.core.errors import unknown_name
from wflopt.core.goals import require_positive
from wflopt.formulations.catalogue import MODEL_METHODS, MOST_FOR_PAIRS, ModelMethod, Tool
from wflopt.formulations.mathematics import Mathematics, mathematics
from wflopt.solvers.base.options import Options
from wflopt.solvers.batches.step import why_no_schedule
from wflopt.solvers.methods.registry import METHODS
from wflopt.solvers.mip.reference import find_reference

if TYPE_CHECKING:  # Each tool is slow to import.
    from wflopt.formulations.cvxpy.model import CvxpyModel
    from wflopt.formulations.pyomo.model import PyomoModel

CONVEX = "cvxpy-convex"


@overload
def build_model(
    instance: Instance,
    method: Literal["pyomo", "pyomo-textbook", "pyomo-free-order"] = ...,
    *,
    dominance: bool = ...,
    longest_round: float | None = ...,
) -> "PyomoModel": ...
@overload
def build_model(
    instance: Instance,
    method: Literal["cvxpy", "cvxpy-textbook", "cvxpy-free-order"],
    *,
    dominance: bool = ...,
    longest_round: float | None = ...,
) -> "CvxpyModel": ...
@overload
def build_model(
    instance: Instance,
    method: str,
    *,
    dominance: bool = ...,
    longest_round: float | None = ...,
) -> Any: ...
def build_model(
    instance: Instance,
    method: str = "pyomo",
    *,
    dominance: bool = False,
    longest_round: float | None = None,
) -> Any:
    """Build a mixed-integer model, to add constraints to and pass to `solve_model`.

    Parameters
    ----------
    instance : Instance
        The round to model. With whole batches, the model has integer variables.
    method : str
        `pyomo` or `cvxpy`, alone or with `-textbook` or `-free-order` after it.
    dominance : bool
        Add the rules and bounds that make the unedited model quick. They assume that a better
        device can always replace a worse one, so after an edit they may cut off the optimum.
    longest_round : float, optional
        Seconds. It replaces the big-M on the round time, for an edit that forces a long round.

    Returns
    -------
    PyomoModel or CvxpyModel
        Its `model` holds the variables, such as `selected[row]` and `round_time` in seconds.

    Raises
    ------
    InputError
        If the formulation is unknown, or does not fit the instance.

    Examples
    --------
    >>> import wflopt
    >>> built = wflopt.build_model(wflopt.generate(size=3), "pyomo")
    >>> len(built.model.selected)
    3
    """
    chosen = fitting_method(instance, method)
    if longest_round is not None:
        require_positive("longest_round", longest_round)
    data = chosen.scaled(instance, find_reference(instance, Options()), editable=not dominance)
    built = chosen.build(data.with_longest_round(longest_round))
    if chosen.tool is Tool.PYOMO:
        from wflopt.solvers.modelling.pyomo_edits import PyomoEditor

        built.editor = PyomoEditor(built, chosen)
    else:
        from wflopt.solvers.modelling.cvxpy_edits import CvxpyEditor

        built.editor = CvxpyEditor(built, chosen)
    return built


def fitting_method(instance: Instance, method: str) -> ModelMethod:
    """Raises InputError unless this names a mixed-integer model that takes the instance."""
    if method not in MODEL_METHODS:
        raise unknown_name("formulation", method, MODEL_METHODS)
    _require_fit(instance, method)
    return MODEL_METHODS[method]


def describe_model(instance: Instance, method: str = "pyomo") -> Mathematics:
    """The mathematics of a formulation, with its size on an instance.

    Parameters
    ----------
    instance : Instance
        It decides which rows the model has, and how many.
    method : str
        As in `build_model`, or `cvxpy-convex`.

    Returns
    -------
    Mathematics
        It prints as a table, and has the methods `latex` and `markdown`.

    Raises
    ------
    InputError
        If the formulation is unknown, or does not fit the instance.

    Examples
    --------
    >>> import wflopt
    >>> print(wflopt.describe_model(wflopt.generate(size=3), "pyomo-textbook").title)
    Problem (3): the textbook model
    """
    if method not in (*MODEL_METHODS, CONVEX):
        raise unknown_name("formulation", method, [*MODEL_METHODS, CONVEX])
    _require_fit(instance, method)
    if method == CONVEX:
        from wflopt.formulations.cvxpy import convex

        sizes = convex.row_counts(instance)
        return mathematics(convex).on_instance(instance, sizes, instance.describe())

    import pyomo.environ as pyo

    chosen = MODEL_METHODS[method]
    twin = build_model(instance, ModelMethod(Tool.PYOMO, chosen.variant).name, dominance=True)
    sizes = {rows.name: len(rows) for rows in twin.model.component_objects(pyo.Constraint)}
    sizes |= Counter(cone.family for cone in twin.cones)
    size = twin.size()
    kinds = f"{size['binaries']} binary"
    if instance.integer:
        kinds += f", {len(twin.data.counted)} integer"
    note = (
        f"For {instance.describe()}: {size['variables']} variables ({kinds}), "
        f"{size['constraints']} linear rows and {size['cones']} cones."
    )
    module = chosen.variant.formulation(instance).module(Tool.PYOMO)
    return mathematics(module).on_instance(instance, sizes, note)


def _require_fit(instance: Instance, method: str) -> None:
    reason = METHODS[method].why_unfit(instance) or why_no_schedule(instance)
    if instance.integer:
        reason = reason or _why_no_integer_model(instance, method)
    if reason:
        raise InputError(f"{method} does not fit this instance: {reason}")


def _why_no_integer_model(instance: Instance, method: str) -> str | None:
    """`solve` takes these all the same, since it can round a fractional schedule."""
    if method == CONVEX or not MODEL_METHODS[method].variant.takes(instance):
        return "it fixes the paper's order, which fails for whole batches. pyomo and cvxpy do not"
    if (size := len(instance.fleet)) > MOST_FOR_PAIRS:
        return f"at most {MOST_FOR_PAIRS} devices with whole batches, not {size:,}"
    return None
