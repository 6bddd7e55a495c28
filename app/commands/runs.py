"""The commands `plan` and `train`."""

import sys
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from .flags import AsJson, File, GoalFlags, Seed, Solver, with_goal_flags
from .output import say


@with_goal_flags
def plan(
    flags: GoalFlags,
    file: File,
    method: Annotated[str, typer.Option(help="See `methods`; or file.py:function.")] = "exact",
    time_budget: Annotated[float | None, typer.Option(help="Seconds for all rounds.")] = None,
    initial_distance: Annotated[float | None, typer.Option(help="|w_0 - w*|.")] = None,
    time_limit: Annotated[float, typer.Option(help="Seconds for the whole plan.")] = 60,
    seed: Seed = 0,
    solver: Solver = None,
    as_json: AsJson = False,
    as_csv: Annotated[bool, typer.Option("--csv", help="Print a row for each upload.")] = False,
) -> None:
    """Schedule all T rounds, from the paper's constants."""
    from ..core import InputError
    from ..core.json_files import to_json
    from ..solvers import planning

    if as_json and as_csv:
        raise InputError("give --json or --csv, not both")
    if time_budget is not None and flags.xi is None:
        flags = replace(flags, xi=0.5)  # Under a budget, xi scales the loss and nothing else.
    fleet, constants, problem, integer = flags.whole_run(file)
    made = planning.plan(
        *(fleet, constants, problem, method),
        integer=integer,
        time_budget=time_budget,
        initial_distance=initial_distance,
        time_limit=time_limit,
        seed=seed,
        solver=solver,
    )
    if as_csv:
        sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
        made.write_csv(sys.stdout)
        for line in made.summary():
            say(line)
    else:
        print(to_json(made.to_dict()) if as_json else made)
    if made.objective is None:
        raise typer.Exit(1)


def train(
    file: Annotated[Path | None, typer.Argument(help="Devices; else 20 like phones.")] = None,
    split: Annotated[str | None, typer.Option(help="iid or label; else both.")] = None,
    add: Annotated[list[str] | None, typer.Option(help="Train under this method too.")] = None,
    xi: Annotated[float, typer.Option(help="The paper's xi, between 0 and 1.")] = 0.999,
    rounds: Annotated[int, typer.Option(min=1, help="T, the number of rounds.")] = 200,
    seeds: Annotated[int, typer.Option(min=1, help="Runs for each method.")] = 5,
    seed: Seed = 0,
    target: Annotated[float, typer.Option(help="The test accuracy to time.")] = 0.93,
    out: Annotated[Path, typer.Option(help="For the figures.")] = Path("wflopt-results/train"),
    as_json: AsJson = False,
) -> None:
    """Train for real under each method's schedules."""
    from ..benchmarks.families import draw_fleet
    from ..core.json_files import read_instance, to_json
    from ..training import experiment

    if file is None:
        fleet = draw_fleet("lognormal", 20, seed)
    elif file.suffix.lower() == ".json":
        fleet = read_instance(file).fleet
    else:
        from ..core.csv_files import read_fleet

        fleet = read_fleet(file)
    trainings = []
    for name in ("iid", "label") if split is None else (split,):
        say(f"training on the split {name}")
        trainings.append(
            experiment.train(
                fleet,
                name,
                xi=xi,
                rounds=rounds,
                seeds=seeds,
                seed=seed,
                target=target,
                add=(*(add or ()),),
            )
        )
        trainings[-1].figure().save_pdf_and_png(out, f"training-{name}")
        say(f"wrote {out / f'training-{name}.png'}, and the same as .pdf")
    rows = [row for training in trainings for row in training.summary()]
    print(to_json(rows) if as_json else "\n\n".join(map(str, trainings)))
