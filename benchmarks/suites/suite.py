"""A suite: which methods run on which instances. Built in, or a user's TOML file."""

import glob
import tomllib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, NamedTuple, Self

from pydantic import BeforeValidator, Field, model_validator

from wflopt.benchmarks.catalogue import SUITES
from wflopt.benchmarks.families.instances import TIME_WEIGHT, weights_for
from wflopt.benchmarks.provenance.paths import shortened
from wflopt.benchmarks.provenance.user_functions import anchored, names_a_function
from wflopt.benchmarks.suites.entries import ListedFamily, ListedMethod
from wflopt.core import Constants, Deadline, Fleet, Goal, InputError, Instance, TotalBatch, Weights
from wflopt.core.errors import naming, unknown_name
from wflopt.core.fleet import MAX_DEVICES
from wflopt.files.json_files import StrictModel, require_keys, validated
from wflopt.files.text_files import reading
from wflopt.planning.runs import MAX_ROUNDS, make_run
from wflopt.planning.solvable import Solvable
from wflopt.solvers.methods.registry import ONLINE, QUICK, tagged
from wflopt.solvers.plugins.rules import Rules

MEMORY_LIMIT = 4000.0
"""Megabytes for a worker, unless the suite says otherwise."""
_Positive = Annotated[float, Field(gt=0, allow_inf_nan=False)]
_Size = Annotated[int, Field(ge=1, le=MAX_DEVICES)]
_OF_A_WHOLE_RUN = ("min_participation", "time_budget")
Problem = Literal["iid", "noniid", "noniid-select"]


def _or_only_its(key: str) -> BeforeValidator:
    """`"greedy"` is short for `{ method = "greedy" }`."""
    return BeforeValidator(lambda listed: {key: listed} if isinstance(listed, str) else listed)


_Family = Annotated[ListedFamily, _or_only_its("family")]
_Method = Annotated[ListedMethod, _or_only_its("method")]


class GoalSetting(NamedTuple):
    """One number from a block's lists of goals."""

    kind: Literal["load", "loss_weight", "deadline", "total_batch"]
    value: float

    @property
    def digits(self) -> str:
        """Values that agree in these are one setting."""
        return f"{self.value:.12g}"

    def __str__(self) -> str:
        return f"{self.kind}={self.digits}"

    def goal_for(self, fleet: Fleet) -> Goal:
        if self.kind == "load":
            return weights_for(fleet, self.value)
        if self.kind == "loss_weight":
            return Weights(self.value, TIME_WEIGHT)
        return Deadline(self.value) if self.kind == "deadline" else TotalBatch(self.value)


class RunSetting(StrictModel):
    """A block's `constants`. They give the goal of each round of a whole run."""

    kind: ClassVar[str] = "rounds"
    xi: float
    smoothness: float
    strong_convexity: float
    step_size: float
    sigma: float
    rounds: int = Field(ge=1, le=MAX_ROUNDS)

    @model_validator(mode="after")
    def _in_range(self) -> Self:
        self.constants()
        return self

    def constants(self) -> Constants:
        return Constants(**vars(self))

    @property
    def digits(self) -> str:
        return str(self.rounds)

    def __str__(self) -> str:
        pairs = zip(("xi", "L", "mu", "eta", "sigma", "T"), vars(self).values(), strict=True)
        return " ".join(f"{symbol}={value:.12g}" for symbol, value in pairs)


Setting = GoalSetting | RunSetting


class Block(StrictModel):
    """One `[[instances]]`: an instance for every combination of its lists."""

    problem: Problem | None = None
    """If not given: that of an instance file, or else `iid`."""
    families: list[_Family] = Field([ListedFamily(family="uniform")], min_length=1)
    sizes: list[_Size] = Field(default_factory=list)
    count: int = Field(3, ge=1)
    files: list[str] = Field(default_factory=list)
    library: str | None = None
    """A file of named instances, with their best schedules and bounds."""
    loads: list[_Positive] = Field(default_factory=list)
    loss_weights: list[_Positive] = Field(default_factory=list)
    deadlines: list[_Positive] = Field(default_factory=list)
    total_batches: list[_Positive] = Field(default_factory=list)
    constants: RunSetting | None = None
    """With these, each instance is a whole run."""
    min_participation: float | None = Field(None, ge=0, le=1)
    time_budget: _Positive | None = None
    min_devices: int | None = Field(None, ge=1)
    max_devices: int | None = Field(None, ge=1)
    constraints: str | None = None
    costs: str | None = None
    integer: bool = False
    variant: str = ""
    """What tables call the seven keys above together."""

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: Any) -> Any:
        for key in given if isinstance(given, dict) else ():
            if key == "include":
                raise InputError("include belongs at the top of the suite, before [[instances]]")
            if key not in cls.model_fields:
                raise unknown_name("key", key, cls.model_fields)
        return given

    @model_validator(mode="after")
    def _drawn_or_read(self) -> Self:
        if self.library is not None:
            if others := self.model_fields_set - {"library"}:
                raise ValueError(
                    f"a library's results hold for its instances as they are, so {min(others)} "
                    "cannot go with it"
                )
        elif not self.files and not self.sizes:
            raise ValueError("give sizes, or files, or a library")
        for key in ("families", "sizes", "count"):
            if self.files and key in self.model_fields_set:
                raise ValueError(
                    f"files are whole instances, so {key} cannot go with them. "
                    "To sample from a file, list it among families"
                )
        return self

    @model_validator(mode="after")
    def _rounds_or_whole_runs(self) -> Self:
        for key in ("loads", "loss_weights", "deadlines", "total_batches"):
            if self.constants is not None and key in self.model_fields_set:
                raise ValueError(f"constants give each round's goal, so {key} cannot go with them")
        for key in _OF_A_WHOLE_RUN:
            if self.constants is None and key in self.model_fields_set:
                raise ValueError(f"{key} is a rule for a whole run, so the block needs constants")
        return self

    @property
    def rounds(self) -> int:
        return 1 if self.constants is None else self.constants.rounds

    def instance_on(
        self,
        fleets: Sequence[Fleet],
        goal: Setting | None,
        functions: Mapping[str, Any],
        stored: Instance | None = None,
    ) -> Solvable:
        """From a fleet for each round, and the `functions` by key. What the block does not say
        comes from `stored`, a file's instance."""
        problem = self.problem or (stored.problem if stored else "iid")
        integer = self.integer or (stored is not None and stored.integer)
        rules = Rules(
            **functions,
            min_devices=self.min_devices,
            max_devices=self.max_devices,
            stored=stored,
            min_participation=self.min_participation,
        )
        if isinstance(goal, RunSetting):
            return make_run(fleets, goal.constants(), problem, integer, rules, self.time_budget)
        (fleet,) = fleets
        if goal is not None:
            return Instance(fleet, problem, goal.goal_for(fleet), integer, **rules.made_for(fleet))
        assert stored is not None
        return Instance(fleet, problem, stored.goal, integer, **rules.made_for(fleet))

    def goals(self) -> list[Setting]:
        if self.constants is not None:
            return [self.constants]
        return [
            *(GoalSetting("load", value) for value in self.loads),
            *(GoalSetting("loss_weight", value) for value in self.loss_weights),
            *(GoalSetting("deadline", value) for value in self.deadlines),
            *(GoalSetting("total_batch", value) for value in self.total_batches),
        ]

    def functions(self) -> dict[str, str]:
        """Those that make its constraints and its costs, by key."""
        named = {"constraints": self.constraints, "costs": self.costs}
        return {key: name for key, name in named.items() if name is not None}

    def rules(self) -> list[str]:
        """What makes these instances a variant of the paper's problem, in the suite's own words."""
        if self.variant:
            return [self.variant]
        keys = (*_OF_A_WHOLE_RUN, "min_devices", "max_devices", "constraints", "costs")
        values = {key: shortened(getattr(self, key)) for key in keys}
        given = [f"{key}={value}" for key, value in values.items() if value is not None]
        if self.constants is not None:  # So that no table pools it with single rounds.
            given.insert(0, "rounds summed")
        return [*given, "integer"] if self.integer else given


class Suite(StrictModel):
    name: str
    description: str = ""
    seed: int = Field(0, ge=0)
    time_limit: _Positive = 10.0
    memory_limit: _Positive = MEMORY_LIMIT
    drop_after_timeout: bool = False
    methods: list[_Method] = Field(
        [ListedMethod(method=name) for name in tagged(QUICK)], min_length=1
    )
    include: list[str] = Field(default_factory=list)
    """Further files for a sweep to copy: paths, patterns or folders."""
    instances: list[Block] = Field(min_length=1)

    @property
    def has_whole_runs(self) -> bool:
        return any(block.constants is not None for block in self.instances)

    @model_validator(mode="after")
    def _online_methods_by_default(self) -> Self:
        if self.has_whole_runs and "methods" not in self.model_fields_set:
            self.methods = self.methods + [ListedMethod(method=name) for name in tagged(ONLINE)]
        return self

    def functions(self, home: Path) -> list[str]:
        """The user's families and rules. Here and below, paths start from `home`."""
        names = [name for block in self.instances for name in block.functions().values()]
        names += [listed.family for block in self.instances for listed in block.families]
        return [anchored(name, home) for name in dict.fromkeys(names) if names_a_function(name)]

    def included_files(self, home: Path, sweep: Path) -> list[Path]:
        """Those that `include` lists, outside the folder of the sweep."""
        files: list[Path] = []
        for pattern in self.include:
            search = f"{glob.escape(pattern)}/**" if (home / pattern).is_dir() else pattern
            with naming("include"):
                found = [
                    path
                    for path in sorted(home.resolve() / match for match in matches(search, home))
                    if path.is_file()
                    and "__pycache__" not in path.parts  # Bytecode holds an absolute path.
                    and not path.resolve().is_relative_to(sweep.resolve())
                ]
                if not found:
                    raise InputError(f"no file matches {home / pattern}")
            files += found
        return files


def matches(pattern: str, home: Path) -> list[str]:
    """A file's own name, or those that a pattern such as `hard/*.json` matches."""
    if (home / pattern).is_file() or glob.escape(pattern) == pattern:
        return [pattern]
    found = glob.glob(pattern, root_dir=home, recursive=True)  # noqa: PTH207 (it may be absolute)
    if not found:
        raise InputError(f"no file matches {home / pattern}")
    return sorted(Path(path).as_posix() for path in found)


def parse_toml(text: str, wanted: str, advice: str = "") -> dict[str, Any]:
    """A suite or a library, as `wanted` says."""
    try:
        content = tomllib.loads(text)
    except ValueError as error:
        raise InputError(f"not valid TOML: {error}. This needs {wanted}{advice}") from None
    require_keys(content, wanted, ("instances",))
    return content


def suite_file(name: str | Path) -> Path:
    return SUITES[name] if isinstance(name, str) and name in SUITES else Path(name)


def read_suite(name: str | Path) -> tuple[Suite, Path]:
    """A built-in suite or a TOML file, and the folder that its paths start from."""
    path = suite_file(name)
    if not path.suffix and not path.is_file():
        raise unknown_name("suite", str(name), [*SUITES, "paper", "FILE.toml"])
    with reading(path) as file:
        content = parse_toml(
            file.read(), "a suite", ", which may name device files among its families"
        )
        if isinstance(content["instances"], dict):
            raise InputError("write [[instances]] with double brackets, since a suite lists blocks")
        return validated(Suite, {"name": path.stem} | content), path.parent
