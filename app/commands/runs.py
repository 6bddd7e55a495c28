"""The commands `plan` and `train`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

import wflopt
from wflopt.commands.flags import (
    AsJson,
    Constraints,
    Costs,
    File,
    Force,
    GoalFlags,
    MaxDevices,
    Method,
    MinDevices,
    MinParticipation,
    Seed,
    Solver,
    TimeBudget,
    method_names,
    with_goal_flags,
)
from wflopt.commands.output import reconfigure, require_folder, save_figure, say, show
from wflopt.commands.parameters import Parameters, parse_parameters


@with_goal_flags
def plan(
    flags: GoalFlags,
    file: File,
    method: Method = "exact",
    param: Parameters = None,
    time_budget: TimeBudget = None,
    initial_distance: Annotated[float | None, typer.Option(help="|w_0 - w*|.")] = None,
    fractional: Annotated[
        bool, typer.Option("--fractional", help="Allow parts of samples.")
    ] = False,
    time_limit: Annotated[float, typer.Option(help="Seconds for the whole plan.")] = 60,
    seed: Seed = 0,
    solver: Solver = None,
    as_json: AsJson = False,
    as_csv: Annotated[bool, typer.Option("--csv", help="Print a row for each upload.")] = False,
) -> None:
    """Schedule all T rounds, from the paper's constants."""
    if as_json and as_csv:
        raise wflopt.InputError("give --json or --csv, not both")
    if fractional and flags.integer:
        raise wflopt.InputError("give --integer or --fractional, not both")
    run = flags.whole_run(file, time_budget)
    run["integer"] = not fractional
    made = wflopt.plan(
        **run,
        method=method,
        parameters=parse_parameters(param),
        initial_distance=initial_distance,
        time_limit=time_limit,
        seed=seed,
        solver=solver,
    )
    if as_csv:
        reconfigure(sys.stdout, encoding="utf-8")
        made.write_csv(sys.stdout)
        for line in made.summary():
            say(line)
    else:
        show(made, made.to_dict, as_json)
    if made.objective is None:
        raise typer.Exit(1)


def train(
    file: Annotated[Path | None, typer.Argument(help="Devices; else 20 like phones.")] = None,
    data: Annotated[
        Path | None, typer.Option(help="CSV with a column label, or .npz; else the digits.")
    ] = None,
    split: Annotated[
        str | None, typer.Option(help="iid, label or dirichlet; else the first two.")
    ] = None,
    concentration: Annotated[
        float | None, typer.Option(help="Of the split dirichlet.", show_default="0.5")
    ] = None,
    problem: Annotated[
        str | None, typer.Option(help="What all methods plan: iid, noniid or noniid-select.")
    ] = None,
    cover: Annotated[
        float | None, typer.Option(help="Each round keeps this part of each class's share.")
    ] = None,
    methods: Annotated[
        str | None,
        typer.Option(
            help="Names with commas between.", show_default="exact, the paper's, the baselines"
        ),
    ] = None,
    add: Annotated[list[str] | None, typer.Option(help="Train under this method too.")] = None,
    param: Parameters = None,
    xi: Annotated[float, typer.Option(help="The paper's xi, between 0 and 1.")] = 0.999,
    rounds: Annotated[int | None, typer.Option(min=1, help="T; else the file's, or 200.")] = None,
    seeds: Annotated[int, typer.Option(min=1, help="Runs for each method.")] = 5,
    seed: Seed = 0,
    target: Annotated[
        float | None, typer.Option(help="The test accuracy to hold; 0.93 for the digits.")
    ] = None,
    min_devices: MinDevices = None,
    max_devices: MaxDevices = None,
    min_participation: MinParticipation = None,
    constraints: Constraints = None,
    costs: Costs = None,
    out: Annotated[Path, typer.Option(help="For the figures.")] = Path("wflopt-results/train"),
    force: Force = False,
    as_json: AsJson = False,
) -> None:
    """Train for real under each method's schedules."""
    from wflopt.benchmarks.families.family import draw_fleet
    from wflopt.files.device_files import read_devices
    from wflopt.solvers.plugins.rules import Rules

    require_folder(out)
    read = None if file is None else read_devices(file)
    fleet = draw_fleet("lognormal", 20, seed) if read is None else read.devices
    stored = read.instance if read else None
    rules = Rules(constraints, costs, min_devices, max_devices, stored, min_participation)
    trainings = []
    usual_splits = ("iid", "label") if concentration is None else ("dirichlet",)
    for name in usual_splits if split is None else (split,):
        training = wflopt.train(
            fleet,
            name,
            data=data,
            concentration=concentration,
            problem=problem,
            cover=cover,
            xi=xi,
            rounds=rounds,
            seeds=seeds,
            seed=seed,
            target=target,
            methods=None if methods is None else method_names(methods),
            add=add or (),
            parameters=parse_parameters(param),
            **rules.as_functions(),
        )
        trainings.append(training)
        save_figure(training.figure(), out, f"training-{name}", force)
    rows = [row for training in trainings for row in training.summary()]
    show("\n\n".join(map(str, trainings)), lambda: rows, as_json)
