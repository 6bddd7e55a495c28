"""Instances and schedules as JSON files."""

import json
from dataclasses import MISSING, asdict, fields
from functools import reduce
from operator import or_
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, ValidationError, create_model

from wflopt.core import (
    Constraint,
    Cost,
    Fleet,
    Goal,
    InputError,
    Instance,
)
from wflopt.core.display import some_of
from wflopt.core.errors import LaterFormatError
from wflopt.core.goals import GOALS
from wflopt.core.instance import Part
from wflopt.core.result import RESULT_FORMAT
from wflopt.files.text_files import reading

INSTANCE_FORMAT = 3
"""Format 2 adds constraints and extra columns, and format 3 costs. An instance is written in the
first that holds it."""
_DEEPEST_PLACE = 6
_OUR_FILES = {
    "an instance": ("format", "problem", "goal", "devices"),
    "the result of one round": ("format", "method", "status", "schedule"),
    "a plan of many rounds": ("format", "method", "status", "rounds"),
}
Model = TypeVar("Model", bound=BaseModel)


class StrictModel(BaseModel):
    """Refuses unknown keys, so that a misspelt one is never dropped in silence."""

    model_config = ConfigDict(extra="forbid", strict=True)


class _Devices(StrictModel):
    name: list[str] | None = None
    rate: list[float]
    upload_time: list[float]
    weight: list[float] | None = None
    heterogeneity: list[float] | None = None
    max_batch: list[float | None] | None = None
    extra: dict[str, list[float]] | None = None


_Coefficients = float | list[float] | dict[Annotated[str, Field(pattern=r"^[0-9]{1,9}$")], float]


class _StoredPart(StrictModel):
    """What a constraint and a cost both have."""

    name: str
    selected: _Coefficients = 0.0
    batch: _Coefficients = 0.0

    def as_a(self, kind: type[Part]) -> Part:
        arguments = self.model_dump(exclude_none=True)
        for key, given in arguments.items():
            if isinstance(given, dict):  # JSON's keys are text.
                arguments[key] = {int(row): value for row, value in given.items()}
        return kind(**arguments)


class _StoredConstraint(_StoredPart):
    round_time: float = 0.0
    at_least: float | None = None
    at_most: float | None = None


class _StoredCost(_StoredPart):
    left_out: _Coefficients = 0.0


def part_from_dict(kind: type[Part], content: Any) -> Part:
    return validated(_StoredCost if kind is Cost else _StoredConstraint, content).as_a(kind)


def _stored(goal: type[Goal]) -> type[StrictModel]:
    """A goal is stored as its `kind` and its own fields."""
    keys: dict[str, Any] = {"kind": (Literal[goal.name], ...)}
    for number in fields(goal):
        keys[number.name] = (float, ... if number.default is MISSING else number.default)
    return create_model(goal.name, __base__=StrictModel, **keys)


_AnyGoal: Any = reduce(or_, map(_stored, GOALS.values()))


class _InstanceFile(StrictModel):
    format: int
    problem: str
    goal: Annotated[_AnyGoal, Field(discriminator="kind")]
    integer: bool = False
    devices: _Devices
    constraints: list[_StoredConstraint] = Field(default_factory=list)
    costs: list[_StoredCost] = Field(default_factory=list)


class _Upload(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)
    name: str
    batch: float
    upload_start: float
    upload_end: float


class _ScheduleFile(BaseModel):
    schedule: list[_Upload]


def to_json(content: Any) -> str:
    """Strict JSON in ASCII, which survives any console."""
    return json.dumps(content, allow_nan=False)


def validated(model: type[Model], content: Any) -> Model:
    """`content` as a `model`, or an error that names the first bad field."""
    try:
        return model.model_validate(content)
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"][:_DEEPEST_PLACE])) or "the top level"
        causes = {
            "model_type": "must be an object, but is {found}",
            "missing": "is missing from {found}",
            "list_type": "must be a list, in square brackets, but is {found}",
            "recursion_loop": "is nested too deeply",  # pydantic's older name for the next
            "recursion_depth_exceeded": "is nested too deeply",
        }
        cause = first["msg"].removeprefix("Value error, ")
        if first["type"] in causes:
            cause = causes[first["type"]].format(found=_describe(first["input"]))
        raise InputError(f"{place}: {cause}") from None


def require_keys(content: Any, wanted: str, keys: tuple[str, ...]) -> None:
    """Tell a file of another kind from one with a bad field. `wanted` is the right kind."""
    if not isinstance(content, dict) or not all(key in content for key in keys):
        listed = f"key {keys[0]}" if len(keys) == 1 else f"keys {', '.join(keys)}"
        raise InputError(f"found {_describe(content)}, but this needs {wanted}, with the {listed}")


def _describe(content: Any) -> str:
    if isinstance(content, list):
        first = content[0] if content else None
        return (
            f"a list that starts with {_describe(first)}" if isinstance(first, dict) else "a list"
        )
    if not isinstance(content, dict):
        return "a single value"
    for kind, keys in _OUR_FILES.items():
        if set(keys) <= content.keys():
            return kind
    return f"an object that has {some_of(content)}"


def require_format(content: Any, newest: int) -> None:
    version = content.get("format", newest) if isinstance(content, dict) else newest
    if version not in range(1, newest + 1):
        raise LaterFormatError(
            f"format is {version!r}, but this wflopt reads formats up to {newest}"
        )


def instance_to_dict(instance: Instance) -> dict[str, Any]:
    fleet = instance.fleet
    devices: dict[str, Any] = {"name": list(fleet.name)}
    devices |= {column: values.tolist() for column, values in fleet.columns().items()}
    caps = devices.pop("max_batch")
    if fleet.has_caps:
        devices["max_batch"] = [None if cap == np.inf else cap for cap in caps]
    if fleet.extra:
        devices["extra"] = {column: values.tolist() for column, values in fleet.extra.items()}
    content: dict[str, Any] = {
        "format": 3 if instance.costs else 2 if fleet.extra or instance.constraints else 1,
        "problem": instance.problem,
        "goal": {"kind": instance.goal.name, **asdict(instance.goal)},
        "integer": instance.integer,
        "devices": devices,
    }
    for key, parts in (("constraints", instance.constraints), ("costs", instance.costs)):
        if parts:
            content[key] = [_part_to_dict(part) for part in parts]
    return content


def _part_to_dict(part: Constraint | Cost) -> dict[str, Any]:
    """Without the terms and limits that it does not have, since JSON has no infinity."""
    defaults = {"at_least": -np.inf, "at_most": np.inf}
    return {key: value for key, value in vars(part).items() if value != defaults.get(key, 0)}


def write_instance(instance: Instance, path: str | Path) -> None:
    """Write an instance as a JSON file, for `read_instance` and the commands.

    Parameters
    ----------
    instance : Instance
        All of it is stored, with its constraints, costs and extra columns.
    path : str or Path
        A file that is there is replaced.

    Examples
    --------
    >>> import wflopt
    >>> instance = wflopt.generate(size=5)
    >>> wflopt.write_instance(instance, "instance.json")
    >>> wflopt.read_instance("instance.json").goal == instance.goal
    True
    """
    Path(path).write_text(to_json(instance_to_dict(instance)) + "\n", encoding="utf-8")


def read_instance(path: str | Path) -> Instance:
    """Read an instance file.

    Parameters
    ----------
    path : str or Path
        A JSON file, as `write_instance` and `wflopt generate` write it.

    Returns
    -------
    Instance
        The devices, problem, goal, constraints and costs.

    Raises
    ------
    InputError
        If the file cannot be read, or holds no valid instance.

    Examples
    --------
    >>> import wflopt
    >>> wflopt.write_instance(wflopt.generate(size=5, problem="noniid"), "five.json")
    >>> instance = wflopt.read_instance("five.json")
    >>> instance.problem, len(instance.fleet)
    ('noniid', 5)
    """
    with reading(path) as file:
        content = parse_json(file.read(), INSTANCE_FORMAT, "an instance", _OUR_FILES["an instance"])
        stored = validated(_InstanceFile, content)
        columns = {column: values for column, values in stored.devices if values is not None}
        if "max_batch" in columns:
            columns["max_batch"] = [np.inf if cap is None else cap for cap in columns["max_batch"]]
        goal = GOALS[stored.goal.kind](**stored.goal.model_dump(exclude={"kind"}))
        constraints = [row.as_a(Constraint) for row in stored.constraints]
        costs = [cost.as_a(Cost) for cost in stored.costs]
        return Instance(Fleet(**columns), stored.problem, goal, stored.integer, constraints, costs)


def stored_uploads(text: str) -> list[_Upload]:
    """The schedule of a stored result. Its other fields are not trusted."""
    content = parse_json(text, RESULT_FORMAT, "what `wflopt solve --json` prints", ("schedule",))
    return validated(_ScheduleFile, content).schedule


def parse_json(text: str, newest: int, wanted: str, keys: tuple[str, ...]) -> Any:
    """The content of a file of the `wanted` kind, which has these keys."""
    try:
        content = json.loads(text, object_pairs_hook=_without_repeats)
    except ValueError as error:
        raise InputError(f"not valid JSON: {error}") from None
    # A later format may have other keys. But another tool's "format" is seldom a whole number.
    if isinstance(content, dict) and isinstance(content.get("format"), int):
        require_format(content, newest)
    require_keys(content, wanted, keys)
    require_format(content, newest)
    return content


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    content: dict[str, Any] = {}
    for key, value in pairs:
        if key in content:
            raise InputError(f"the key {key!r} appears twice")
        content[key] = value
    return content
