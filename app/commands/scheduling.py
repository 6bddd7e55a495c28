"""The commands `solve` and `compare`."""

from typing import Annotated, Any

import typer

import wflopt
from wflopt.commands.flags import (
    AsJson,
    Curve,
    File,
    Force,
    GoalFlags,
    MemoryLimit,
    Method,
    Plot,
    Seed,
    Solver,
    TimeBudget,
    TimeLimit,
    method_names,
    with_goal_flags,
)
from wflopt.commands.output import draw, require_pictures, say, show
from wflopt.commands.parameters import Parameters, parse_parameters


@with_goal_flags
def solve(
    flags: GoalFlags,
    file: File,
    method: Method = "exact",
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
    from wflopt.solvers.methods.registry import MODEL, find_method

    require_pictures(plot, curve, force)
    instance = flags.instance(file)
    chosen = find_method(method)
    if solver and chosen.built_in and MODEL not in chosen.tags:
        raise wflopt.InputError("--solver needs --method pyomo, cvxpy, or a model of your own")
    result = wflopt.solve(
        instance,
        method,
        parameters=parse_parameters(param),
        time_limit=time_limit,
        memory_limit=memory_limit,
        seed=seed,
        solver=solver,
    )
    if result.status == wflopt.Status.SKIPPED:
        raise wflopt.InputError(f"{method} does not fit this instance: {result.reason}")
    if as_json or result.schedule is not None:
        show(result, result.to_dict, as_json)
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
    time_budget: TimeBudget = None,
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
    require_pictures(plot, curve, force)
    if all_rounds and (plot or curve):
        raise wflopt.InputError(
            "--plot and --curve draw one round, so they do not go with --all-rounds"
        )
    if time_budget is not None and not all_rounds:
        raise wflopt.InputError("--time-budget is for a whole run, so it needs --all-rounds")
    subject = (
        flags.whole_run(file, time_budget) if all_rounds else {"instance": flags.instance(file)}
    )
    run: Any = wflopt.compare_plans if all_rounds else wflopt.compare
    # Each of the two has its own defaults for these.
    given = {
        "methods": None if methods is None else method_names(methods),
        "time_limit": time_limit,
    }
    compared = run(
        **subject,
        **{key: value for key, value in given.items() if value is not None},
        parameters=parse_parameters(param),
        memory_limit=memory_limit,
        seed=seed,
        solver=solver,
    )
    show(compared, compared.to_list, as_json)
    if compared.reference.objective is None:
        raise typer.Exit(1)
    draw(compared.results + compared.added, plot, curve)
