"""The command `worst-case`."""

import re
import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import wflopt
from wflopt.commands.flags import AsJson, Constraints, Costs, Force, MaxDevices, MinDevices, Seed
from wflopt.commands.output import require_folder, require_new, say, show
from wflopt.commands.parameters import Parameters, parse_parameters

if TYPE_CHECKING:
    from wflopt.claims.worst_case.outcome import WorstCase

_RESULTS = Path("wflopt-results/worst-case")
_PROBLEM = "iid, noniid or noniid-select; else the first that the method takes."
_FAMILY = "Make each fleet of this family's devices, as they are drawn."
_TRIALS = "Or so many instances. With neither: 4,000, or 1,000 if random, in at most 60 s."


def worst_case(
    method: Annotated[str, typer.Argument(help="A built-in method, or file.py:function.")],
    problem: Annotated[str | None, typer.Option(help=_PROBLEM)] = None,
    size: Annotated[int, typer.Option("-n", "--size", help="The most devices in a fleet.")] = 6,
    goal: Annotated[str, typer.Option(help="weights, deadline or total-batch.")] = "weights",
    parameters: Parameters = None,
    integer: Annotated[bool, typer.Option("--integer", help="Whole batches.")] = False,
    caps: Annotated[bool, typer.Option("--caps", help="Search max_batch too.")] = False,
    min_devices: MinDevices = None,
    max_devices: MaxDevices = None,
    constraints: Constraints = None,
    costs: Costs = None,
    family: Annotated[str | None, typer.Option(help=_FAMILY)] = None,
    family_param: Annotated[
        list[str] | None, typer.Option(metavar="KEY=VALUE", help="Like --param, for --family.")
    ] = None,
    time_limit: Annotated[float | None, typer.Option(help="Seconds to search.")] = None,
    trials: Annotated[int | None, typer.Option(min=1, help=_TRIALS)] = None,
    run_limit: Annotated[float, typer.Option(help="Seconds for one call of the method.")] = 1.0,
    seed: Seed = 0,
    out: Annotated[Path | None, typer.Option(help="The worst instance: FILE.json.")] = None,
    force: Force = False,
    as_json: AsJson = False,
) -> None:
    """Search for the instance on which a method does worst."""
    if out is None:
        require_folder(_RESULTS)
    else:
        require_new(out, force, ".json")
    found = wflopt.worst_case(
        method,
        problem,
        size,
        goal=goal,
        parameters=parse_parameters(parameters),
        integer=integer,
        caps=caps,
        min_devices=min_devices,
        max_devices=max_devices,
        constraints=constraints,
        costs=costs,
        family=family,
        family_parameters=parse_parameters(family_param),
        time_limit=time_limit,
        trials=trials,
        run_limit=run_limit,
        seed=seed,
    )
    files = _save(found, out, force)
    if out is not None and not files:
        say(f"There is no gap or failure to save, so {out} was not written.")
    flags = [f"--method={method}", *(f"--param={pair}" for pair in parameters or ())]
    text = found.text(_commands(found, files, [*flags, "--time-limit", f"{run_limit:.15g}"]))
    paths = {key: str(path) for key, path in files.items()}
    show(text, lambda: found.to_dict() | {"files": paths}, as_json)
    if found.interrupted:
        raise KeyboardInterrupt


def _commands(found: "WorstCase", files: dict[str, Path], flags: list[str]) -> dict[str, str]:
    """That show the gap and each kind of failure again."""
    seeds = {failure.kind: failure.seed for failure in found.failures}
    if found.witness is not None:
        seeds["gap"] = found.witness.seed
    commands = {}
    for key, seed in seeds.items():
        file = files[key].as_posix()
        if file.startswith("-"):  # It would be read as a flag.
            file = f"./{file}"
        commands[key] = shlex.join(["wflopt", "solve", file, *flags, "--seed", str(seed)])
    return commands


def _save(found: "WorstCase", out: Path | None, force: bool) -> dict[str, Path]:
    """By "gap", "gantt" or a kind of failure. Only `out` was asked for, so the others take a name
    that is free."""
    from wflopt.files.new_files import free_name

    name = re.sub(r"[^\w-]+", "-", found.method.rpartition(":")[2])
    folder, stem = (out.parent, out.stem) if out else (_RESULTS, f"{name}-{found.problem}")

    def place(name: str, ending: str) -> Path:
        folder.mkdir(parents=True, exist_ok=True)
        return folder / ((name if force else free_name(folder, name, (ending,))) + ending)

    files = {}
    if (witness := found.witness) is not None:
        files["gap"] = out or place(stem, ".json")
        wflopt.write_instance(witness.result.instance, files["gap"])
        files["gantt"] = place(files["gap"].stem, ".png")
        wflopt.gantt([witness.result, witness.optimum]).save(files["gantt"])
    for failure in found.failures:
        # Where there is no gap, the first failure is the worst case.
        files[failure.kind] = out if out and not files else place(f"{stem}-{failure.kind}", ".json")
        wflopt.write_instance(failure.instance, files[failure.kind])
    for path in files.values():
        say(f"wrote {path}")
    return files
