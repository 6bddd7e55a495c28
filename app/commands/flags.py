"""The flags that commands share, and the instance that they describe."""

import functools
import inspect
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import wflopt

if TYPE_CHECKING:
    from wflopt.core import Fleet, Goal, Instance
    from wflopt.solvers.plugins.rules import Rules

File = Annotated[Path, typer.Argument(help="Devices as CSV or .xlsx, or an instance as JSON.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Force = Annotated[bool, typer.Option("--force", help="Replace a file that exists.")]
Method = Annotated[str, typer.Option(help="See `methods`; or file.py:function.")]
TimeLimit = Annotated[float, typer.Option(help="Seconds for each method; inf for no limit.")]
MemoryLimit = Annotated[float, typer.Option(help="Megabytes for the search tables of exact.")]
Seed = Annotated[int, typer.Option(min=0, help="Seed of the random numbers.")]
Plot = Annotated[Path | None, typer.Option(help="Draw Gantt charts: .png, .pdf or .svg.")]
Curve = Annotated[Path | None, typer.Option(help="Draw the loss against the round time.")]
Solver = Annotated[str | None, typer.Option(help="Another solver for pyomo or cvxpy: gurobi, say.")]
MinDevices = Annotated[int | None, typer.Option(help="At least so many devices take part.")]
MaxDevices = Annotated[int | None, typer.Option(help="At most so many devices take part.")]
MinParticipation = Annotated[
    float | None, typer.Option(help="Each device takes part in at least this share of the rounds.")
]
TimeBudget = Annotated[float | None, typer.Option(help="Seconds for all rounds of the run.")]
Constraints = Annotated[str | None, typer.Option(help="Your own rules: file.py:function.")]
Costs = Annotated[str | None, typer.Option(help="More terms of the objective: file.py:function.")]

_CONSTANTS = ("xi", "smoothness", "strong_convexity", "step_size", "sigma", "rounds")
_RULES = ("constraints", "costs", "min_devices", "max_devices", "min_participation")
_WITH_ANY_GOAL = ("problem", "integer", *_RULES)
_FOUR_GOALS = (
    "--loss-weight A --time-weight B [--drift-weight w]; or the paper's constants, --xi "
    "--smoothness --strong-convexity --step-size --sigma --rounds --round; or --deadline V; "
    "or --total-batch D"
)


def _flag(text: str, *names: str) -> Any:
    return typer.Option(*names, help=text, show_default=False)


@dataclass(frozen=True)
class GoalFlags:
    problem: Annotated[str | None, _flag("iid (the default), noniid or noniid-select.")] = None
    loss_weight: Annotated[float | None, _flag("A, the weight of the loss.")] = None
    time_weight: Annotated[float | None, _flag("B, the weight of the round time.")] = None
    drift_weight: Annotated[float | None, _flag("w, the weight of the non-IID drift.")] = None
    xi: Annotated[float | None, _flag("The paper's xi, between 0 and 1.")] = None
    smoothness: Annotated[float | None, _flag("The paper's L.")] = None
    strong_convexity: Annotated[float | None, _flag("The paper's mu.")] = None
    step_size: Annotated[float | None, _flag("The paper's eta.")] = None
    sigma: Annotated[float | None, _flag("The paper's sigma.")] = None
    rounds: Annotated[int | None, _flag("T, the number of rounds.")] = None
    round: Annotated[int | None, _flag("Which round: from 1 to T, or of the file.")] = None
    deadline: Annotated[float | None, _flag("The least loss within this many seconds.")] = None
    total_batch: Annotated[float | None, _flag("The shortest round with this many samples.")] = None
    integer: Annotated[bool, _flag("Whole batches of at least 1.", "--integer")] = False
    min_devices: MinDevices = None
    max_devices: MaxDevices = None
    min_participation: MinParticipation = None
    constraints: Constraints = None
    costs: Costs = None

    def given(self, *names: str) -> dict[str, Any]:
        return {name: getattr(self, name) for name in names if getattr(self, name) is not None}

    def first_beside(self, *names: str) -> str | None:
        """The first flag that is given and not among these, as it is typed."""
        others = (name for name in self.given(*vars(self)) if name not in names)
        return next(map(_spelt, others), None)

    def goal(self) -> "Goal | None":
        """The goal that these flags give, if they give one."""
        if constants := self.given(*_CONSTANTS, "round"):
            self._forbid_beside(*constants)
            return self.constants().weights(**self._required("round"))
        if self.total_batch is not None:
            self._forbid_beside("total_batch")
            return wflopt.TotalBatch(self.total_batch)
        if self.deadline is not None:
            self._forbid_beside("deadline", "loss_weight", "drift_weight")
            return wflopt.Deadline(**self.given("deadline", "loss_weight", "drift_weight"))
        if weights := self.given("loss_weight", "time_weight", "drift_weight"):
            return wflopt.Weights(**weights | self._required("loss_weight", "time_weight"))
        return None

    def constants(self) -> "wflopt.Constants":
        return wflopt.Constants(**self._required(*_CONSTANTS))

    def instance(self, file: Path) -> "Instance":
        """The instance in a file. Flags replace what a JSON file says."""
        from wflopt.files.device_files import read_devices

        read = read_devices(file)
        only_picks_rows = isinstance(read.devices, list) and not self.given(*_CONSTANTS)
        goal = (replace(self, round=None) if only_picks_rows else self).goal()
        fleet = read.fleet(self.round, "Choose one with --round, or use `wflopt plan`")
        if goal is None and read.instance is not None:
            goal = read.instance.goal
        if goal is None:
            raise wflopt.InputError(f"give a goal: {_FOUR_GOALS}")
        return self.instance_of(fleet, goal, read.instance)

    def instance_of(
        self, fleet: "Fleet", goal: "Goal", stored: "Instance | None" = None
    ) -> "Instance":
        rules = self.rules(stored).made_for(fleet)
        return wflopt.Instance(fleet, goal=goal, **rules, **self._variant(stored))

    def whole_run(self, file: Path, time_budget: float | None) -> dict[str, Any]:
        """The arguments of `plan` and `compare_plans` that say what all rounds are made from."""
        from wflopt.files.device_files import read_devices

        if flag := self.first_beside(*_CONSTANTS, *_WITH_ANY_GOAL):
            raise wflopt.InputError(
                f"{flag} is for one round; all rounds need the paper's constants"
            )
        needs_no_xi = time_budget is not None and self.xi is None  # It plays no part there.
        constants = (replace(self, xi=0.5) if needs_no_xi else self).constants()
        read = read_devices(file)
        run = {"fleet": read.devices, "constants": constants, **self._variant(read.instance)}
        return run | self.rules(read.instance).as_functions() | {"time_budget": time_budget}

    def rules(self, stored: "Instance | None") -> "Rules":
        from wflopt.solvers.plugins.rules import Rules

        return Rules(**self.given(*_RULES), stored=stored)

    def _variant(self, stored: "Instance | None") -> dict[str, Any]:
        """The problem and whole batches of these flags, or else of `stored`."""
        problem, integer = ("iid", False) if stored is None else (stored.problem, stored.integer)
        return {"problem": self.problem or problem, "integer": self.integer or integer}

    def _required(self, *names: str) -> dict[str, Any]:
        if missing := [_spelt(name) for name in names if getattr(self, name) is None]:
            raise wflopt.InputError(f"this goal also needs {' '.join(missing)}")
        return self.given(*names)

    def _forbid_beside(self, name: str, *allowed: str) -> None:
        if other := self.first_beside(name, *allowed, *_WITH_ANY_GOAL):
            clash = f"{_spelt(name)} and {other} belong to different goals"
            raise wflopt.InputError(f"{clash}. Give one of: {_FOUR_GOALS}")


def with_goal_flags(command: Callable[..., None]) -> Callable[..., None]:
    """Show Typer each field of GoalFlags as a flag, and hand the command one `flags` object."""
    own = inspect.signature(command).parameters
    shared = inspect.signature(GoalFlags).parameters

    @functools.wraps(command)
    def wrapper(**values: Any) -> None:
        command(flags=GoalFlags(**{name: values.pop(name) for name in shared}), **values)

    parameters = [*(own[name] for name in own if name != "flags"), *shared.values()]
    wrapper.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    wrapper.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return wrapper


def method_names(listed: str) -> list[str]:
    if not (names := [name.strip() for name in listed.split(",") if name.strip()]):
        raise wflopt.InputError("--methods names no method")
    return list(dict.fromkeys(names))


def _spelt(name: str) -> str:
    return "--" + name.replace("_", "-")
