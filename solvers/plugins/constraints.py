"""The constraints that flags, a suite or a user's function ask for."""

import copy
from collections.abc import Callable, Iterator, Sequence

from wflopt.core import Constraint, Fleet, InputError
from wflopt.core.constraints import device_count
from wflopt.core.instance import as_tuple_of
from wflopt.solvers.plugins.loading import (
    call_users_function,
    load_function,
    name_of,
    require_callable_as,
)

ConstraintFunction = Callable[[Fleet], Sequence[Constraint]]
ConstraintsLike = Sequence[Constraint] | ConstraintFunction | str
"""The rows themselves; or a function that makes them for a fleet, or that function's name."""


def constraints_for(
    fleet: Fleet,
    min_devices: int | None = None,
    max_devices: int | None = None,
    function: ConstraintsLike | None = None,
) -> list[Constraint]:
    """The rows on how many take part, and then the user's own."""
    rows = device_count(min_devices, max_devices)
    if function is None:
        return rows
    if isinstance(function, str) or callable(function):
        return rows + _made_by(function, fleet)
    return rows + list(as_tuple_of(Constraint, function))


def _made_by(target: ConstraintFunction | str, fleet: Fleet) -> list[Constraint]:
    function = load_function(target)
    require_callable_as(function, name_of(target), ("fleet",), {})

    def listed(fleet: Fleet) -> object:
        made: object = function(fleet)
        return list(made) if isinstance(made, Iterator) else made

    listed.__name__ = name_of(target)
    made = call_users_function(listed, copy.deepcopy(fleet))
    try:
        rows = as_tuple_of(Constraint, [made] if isinstance(made, Constraint) else made)
        for row in rows:
            row.require_fit(len(fleet))
    except InputError as error:
        raise InputError(f"{name_of(target)}: {error}") from None
    return list(rows)
