"""The commands `generate` and `methods`."""

from pathlib import Path
from typing import Annotated

import typer

import wflopt
from wflopt.benchmarks.catalogue import FAMILIES
from wflopt.commands.flags import AsJson, Force, GoalFlags, Seed, with_goal_flags
from wflopt.commands.output import require_new, say, show
from wflopt.commands.parameters import Parameters, parse_parameters

_FAMILIES = f"{', '.join(FAMILIES)}; file.py:function; or a device file to sample from."


@with_goal_flags
def generate(
    flags: GoalFlags,
    family: Annotated[str, typer.Option(help=_FAMILIES)] = "uniform",
    size: Annotated[int, typer.Option("--devices", "-n", "--n", help="How many devices.")] = 20,
    load: Annotated[float, typer.Option(help="Sets the weights, if no goal is given.")] = 100,
    seed: Seed = 0,
    parameters: Parameters = None,
    digits: Annotated[int | None, typer.Option(help="Round to so many significant digits.")] = None,
    out: Annotated[Path | None, typer.Option(help="A .json or .csv file, else printed.")] = None,
    force: Force = False,
) -> None:
    """Write a random instance as JSON, or its devices alone as CSV.

    With --rounds T and no goal, write the devices of each of T rounds as CSV.
    """
    from wflopt.benchmarks.families.family import find_family
    from wflopt.benchmarks.families.instances import weights_for, with_digits
    from wflopt.files.device_files import fleet_to_csv, rounds_to_csv
    from wflopt.files.json_files import instance_to_dict, to_json

    ending = None if out is None else out.suffix.lower()
    if out is not None:
        require_new(out, force, ".json", ".csv")
    chosen = find_family(family).with_parameters(parse_parameters(parameters))
    if flags.rounds is not None and flags.round is None:
        _require_devices_alone(flags, ending)
        fleets = chosen.draw_rounds(size, seed, flags.rounds)
        text = rounds_to_csv([with_digits(fleet, digits) for fleet in fleets])
    else:
        goal = flags.goal()
        fleet = with_digits(chosen.draw(size, seed, flags.round or 1), digits)
        instance = flags.instance_of(fleet, goal or weights_for(fleet, load, digits))
        if ending != ".csv":
            text = to_json(instance_to_dict(instance)) + "\n"
        elif instance.constraints or instance.costs:
            raise wflopt.InputError(
                "a CSV file cannot hold constraints or costs. Let --out end in .json"
            )
        else:
            text = fleet_to_csv(fleet)
    if out is None:
        print(text, end="")
    else:
        out.write_text(text, encoding="utf-8")
        say(f"wrote {out}")


def _require_devices_alone(flags: GoalFlags, ending: str | None) -> None:
    if flag := flags.first_beside("rounds", "problem", "integer"):
        raise wflopt.InputError(
            f"--rounds writes each round's devices as CSV, which cannot hold {flag}. Give that to "
            "the command that reads the file; or, for one round's instance, give the paper's "
            "constants with --round"
        )
    if ending == ".json":
        raise wflopt.InputError(
            "a JSON instance holds one round. With --rounds, let --out end in .csv"
        )


def methods(as_json: AsJson = False) -> None:
    """List the methods, and what each can take."""
    from wflopt.core import PROBLEMS
    from wflopt.core.goals import GOALS
    from wflopt.core.tables import Table

    known = wflopt.METHODS.values()
    rows = [
        [
            row.name,
            "all" if row.problems == PROBLEMS else ", ".join(row.problems),
            "all" if row.goals == tuple(GOALS) else ", ".join(row.goals),
            "yes" if row.caps else "no",
            row.summary,
        ]
        for row in known
    ]
    own = "Your own method is path/to/file.py:function or module:function."
    header = ["method", "problems", "goals", "caps", "what it is"]
    table = Table("Methods", header, rows, [own], text_columns=tuple(range(5)))
    keys = ("name", "summary", "problems", "goals", "caps", "max_devices")
    show(table, lambda: [{key: getattr(row, key) for key in keys} for row in known], as_json)
