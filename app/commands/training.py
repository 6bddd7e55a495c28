"""The command `train`."""

from pathlib import Path
from typing import Annotated

import typer

from wflopt.commands.flags import (
    AsJson,
    Constraints,
    Force,
    MaxDevices,
    MinDevices,
    Seed,
    constraint_function,
    method_names,
)
from wflopt.commands.output import require_folder, say
from wflopt.commands.parameters import Parameters, parse_parameters


def train(
    file: Annotated[Path | None, typer.Argument(help="Devices; else 20 like phones.")] = None,
    split: Annotated[str | None, typer.Option(help="iid or label; else both.")] = None,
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
    target: Annotated[float, typer.Option(help="The test accuracy to reach and hold.")] = 0.93,
    min_devices: MinDevices = None,
    max_devices: MaxDevices = None,
    constraints: Constraints = None,
    out: Annotated[Path, typer.Option(help="For the figures.")] = Path("wflopt-results/train"),
    force: Force = False,
    as_json: AsJson = False,
) -> None:
    """Train for real under each method's schedules."""
    from wflopt.benchmarks.families import draw_fleet
    from wflopt.files.device_files import read_devices
    from wflopt.files.json_files import to_json
    from wflopt.files.new_files import free_name
    from wflopt.training import experiment

    require_folder(out)
    read = None if file is None else read_devices(file)
    fleet = draw_fleet("lognormal", 20, seed) if read is None else read.devices
    rules = constraint_function(
        min_devices, max_devices, constraints, read.instance if read else None
    )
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
                methods=None if methods is None else method_names(methods),
                add=add or (),
                parameters=parse_parameters(param),
                constraints=rules,
            )
        )
        stem = f"training-{name}"
        if not force:
            stem = free_name(out, stem, (".png", ".pdf"))
        trainings[-1].figure().save_pdf_and_png(out, stem)
        say(f"wrote {out / stem}.png, and the same as .pdf")
    rows = [row for training in trainings for row in training.summary()]
    print(to_json(rows) if as_json else "\n\n".join(map(str, trainings)))
