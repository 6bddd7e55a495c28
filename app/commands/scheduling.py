"""The commands `solve`, `compare` and `check`."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from wflopt.commands.flags import (
    AsJson,
    Curve,
    File,
    Force,
    GoalFlags,
    MemoryLimit,
    Plot,
    Seed,
    Solver,
    TimeLimit,
    method_names,
    with_goal_flags,
)
from wflopt.commands.output import draw, require_pictures, say
from wflopt.commands.parameters import Parameters, parse_parameters


@with_goal_flags
def solve(
    flags: GoalFlags,
    file: File,
    method: Annotated[str, typer.Option(help="See `methods`; or file.py:function.")] = "exact",
    param: Parameters = None,
    time_limit: TimeLimit = 60,
    memory_limit: MemoryLimit = 2000,
    seed: Seed = 0,
    solver: Solver = None,
    plot: Plot = None,
    curve: Curve = None,
    force: Force = False,
    as_json: AsJson = False,
) -> None:
    """Find one schedule, and check it."""
    from wflopt.core import InputError, Status
    from wflopt.files.json_files import to_json
    from wflopt.solvers.methods.registry import MODEL, find_method
    from wflopt.solvers.run import solving

    require_pictures(plot, curve, force)
    instance = flags.instance(file)
    chosen = find_method(method)
    if solver and chosen.built_in and MODEL not in chosen.tags:
        raise InputError("--solver needs --method pyomo, cvxpy, or a model of your own")
    result = solving.solve(
        instance,
        method,
        parameters=parse_parameters(param or []),
        time_limit=time_limit,
        memory_limit=memory_limit,
        seed=seed,
        solver=solver,
    )
    if result.status == Status.SKIPPED:
        raise InputError(f"{method} does not fit this instance: {result.reason}")
    if as_json:
        print(to_json(result.to_dict()))
    elif result.schedule is not None:
        print(result.table())
    if result.schedule is None:
        say(f"{result.status}: {result.reason}")
        raise typer.Exit(1)
    draw([result], plot, curve)


@with_goal_flags
def compare(
    flags: GoalFlags,
    file: File,
    methods: Annotated[str | None, typer.Option(help="Names with commas between.")] = None,
    all_rounds: Annotated[bool, typer.Option("--all-rounds", help="Sum over T rounds.")] = False,
    param: Parameters = None,
    time_limit: Annotated[
        float | None,
        typer.Option(
            help="Seconds for each method; inf for no limit.",
            show_default="60; 5 for exact with caps or whole batches above 24 devices",
        ),
    ] = None,
    memory_limit: MemoryLimit = 2000,
    seed: Seed = 0,
    solver: Solver = None,
    plot: Plot = None,
    curve: Curve = None,
    force: Force = False,
    as_json: AsJson = False,
) -> None:
    """Show each method's gap to the proven optimum."""
    from rich.console import Console
    from rich.text import Text

    from wflopt.core import InputError
    from wflopt.core.display import printable
    from wflopt.files.json_files import to_json
    from wflopt.planning import plans as planning
    from wflopt.solvers.run import comparison

    require_pictures(plot, curve, force)
    if all_rounds and (plot or curve):
        raise InputError("--plot and --curve draw one round, so they do not go with --all-rounds")
    run: Callable[..., comparison.Comparison]
    if all_rounds:
        whole = flags.whole_run(file)
        run = partial(
            planning.compare_plans,
            whole.devices,
            whole.constants,
            whole.problem,
            integer=whole.integer,
            constraints=whole.constraints,
        )
    else:
        run = partial(comparison.compare, flags.instance(file))
    with Console(stderr=True).status("loading") as progress:
        compared = run(
            *([] if methods is None else [method_names(methods)]),
            on_start=lambda name: progress.update(Text(f"running {printable(name)}")),
            parameters=parse_parameters(param),
            memory_limit=memory_limit,
            seed=seed,
            solver=solver,
            **({} if time_limit is None else {"time_limit": time_limit}),
        )
    print(to_json(compared.to_list()) if as_json else compared.table())
    if compared.reference.objective is None:
        raise typer.Exit(1)
    draw(compared.results + compared.added, plot, curve)


@with_goal_flags
def check(
    flags: GoalFlags,
    file: File,
    schedule: Annotated[Path, typer.Argument(help="What `solve --json` wrote.")],
    as_json: AsJson = False,
) -> None:
    """Say whether a schedule is feasible, and what it costs."""
    from wflopt.core import InvalidScheduleError, checker, display
    from wflopt.files.json_files import read_schedule, to_json

    instance = flags.instance(file)
    try:
        cost = checker.check(instance, read_schedule(schedule, instance.fleet))
    except InvalidScheduleError as error:
        verdict = {"status": "invalid", "reason": str(error)}
        print(to_json(verdict) if as_json else display.printable(f"invalid: {error}"))
        raise typer.Exit(1) from None
    figures = f"objective {display.objective(cost.objective)}, round time {cost.round_time:.6g} s"
    print(to_json({"status": "feasible", **vars(cost)}) if as_json else f"feasible: {figures}")
