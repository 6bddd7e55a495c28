"""A method as every command sees it: where its function is, and which instances it takes."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from numbers import Integral
from typing import Any, Literal

from wflopt.core import PROBLEMS, InputError, Instance
from wflopt.core.errors import unknown_name
from wflopt.core.goals import GOALS, require_positive

Implementation = Literal["compiled", "NumPy", "solver"]
SOLVER = "solver"
"""The parameter that names a model's solver. A user's function need not take it."""
_FEATURES = {
    "caps": "max_batch",
    "integer": "whole batches",
    "constraints": "constraints",
    "costs": "costs",
}


@dataclass(frozen=True)
class Method:
    """A row of the registry, or a user's own function."""

    name: str
    summary: str
    function: str | Callable[..., Any]
    """The function, or its place as `module:function`, so that it is imported only if needed."""
    parameters: Mapping[str, Any] = field(default_factory=dict)
    checks: Mapping[str, Callable[[str, Any], object]] = field(default_factory=dict)
    """For each parameter that a user may set, a function of its name and a value, which raises
    InputError if that value is wrong."""
    tags: tuple[str, ...] = ()
    """Which lists of methods it is in. The registry says what each tag means."""
    problems: tuple[str, ...] = PROBLEMS
    goals: tuple[str, ...] = tuple(GOALS)
    caps: bool = True
    """Whether it can honour limits on batches."""
    knows: frozenset[str] = frozenset(_FEATURES)
    """The `Instance.features` that it honours."""
    max_devices: Mapping[str, int] = field(default_factory=dict)
    """By problem; under the key "caps", for any instance that limits batches."""
    random: bool = False
    """Whether it may answer one instance in different ways, as any user's method may."""
    own_batches: bool = False
    """Whether its batches are part of its definition, so that none may be put in their place."""
    outside_claim: Callable[[Instance], str | None] = lambda instance: None
    shown_with: tuple[str, ...] = ()
    """The methods that a table must show beside it, to be fair to the paper."""
    warm_up: bool = False
    """Whether a first call is slow, and must not be timed."""
    built_in: bool = True
    submission: bool = False
    """Whether a pattern named its file. If that does not load, it fails, and others go on."""
    title: str = ""
    """What a figure or a printed table calls it, where that is not its name."""
    implementation: Implementation | None = None
    """What does most of its work: loops compiled by Numba, operations on whole NumPy arrays, or a
    general solver. It is not known for a user's method."""

    def with_parameters(self, parameters: Mapping[str, Any]) -> "Method":
        if fixed := self.parameters.keys() & parameters.keys():
            raise InputError(f"{self.name} is defined by its {min(fixed)}, so that cannot be set")
        if self.built_in and SOLVER in parameters and SOLVER not in self.checks:
            raise InputError(f"{self.name} takes no solver: only the mixed-integer models do")
        for key, value in parameters.items():
            if key in self.checks:
                self.checks[key](f"{key} of {self.name}", value)
            elif self.checks:
                raise unknown_name(f"{self.name} parameter", key, self.checks)
        return replace(self, parameters={**self.parameters, **parameters}) if parameters else self

    def why_unfit(self, instance: Instance) -> str | None:
        """Why this method cannot run on this instance, if that is so."""
        size = len(instance.fleet)
        if instance.problem not in self.problems:
            return f"only for {' and '.join(self.problems)}, not {instance.problem}"
        if instance.goal.name not in self.goals:
            return f"only for the goal {' or '.join(self.goals)}, not {instance.goal.name}"
        if instance.limits_batches and not self.caps:
            return "cannot honour max_batch, or a constraint or cost on batches"
        if self.built_in and (unknown := sorted(instance.features - self.knows)):
            return f"cannot honour {_FEATURES.get(unknown[0], unknown[0])}"
        if size > (most := self.max_devices.get(instance.problem, size)):
            return f"at most {most:,} devices, not {size:,}"
        if instance.limits_batches and size > (most := self.max_devices.get("caps", size)):
            return f"at most {most:,} devices if batches are limited or priced, not {size:,}"
        return None


def require_number(name: str, value: float) -> None:
    if isinstance(value, bool):  # Python counts True as 1.
        raise InputError(f"{name} must be a number, but is {value}")
    require_positive(name, value)


def require_flag(name: str, value: object) -> None:
    if not isinstance(value, bool):
        raise InputError(f"{name} must be true or false, but is {value!r:.60}")


def require_name(name: str, value: object) -> None:
    if not (isinstance(value, str) and value):
        raise InputError(f"{name} must be a name, but is {value!r:.60}")


def require_amount(name: str, value: float | None) -> None:
    """None asks for the default, here and for a count."""
    if value is not None:
        require_number(name, value)


def require_count(name: str, value: object) -> None:
    if value is None:
        return
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < 1:
        raise InputError(f"{name} must be a whole number from 1, but is {value!r:.60}")
