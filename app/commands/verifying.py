"""The command `verify`."""

from pathlib import Path
from typing import Annotated, Any

import typer

import wflopt
from wflopt.commands.flags import AsJson, Force, GoalFlags, Seed, with_goal_flags
from wflopt.commands.output import require_folder, save_figure, show
from wflopt.commands.parameters import Parameters, parse_parameters

_TRIALS = "Trials for each reading. With --instance: the fleet, and then parts of it."
_FAMILY = "For theorem4: a built-in family, file.py:function or a device file. Repeatable."
_METHOD = "For theorem4: a built-in method or file.py:function, beside the paper's. Repeatable."
_FAMILY_PARAM = "Like --param, for --family. Without --method, --param does the same."
_FLEETS = "For theorem4: fleets for each family, size and load; else 10."
_RUN_LIMIT = "Seconds for one call of --method; else 1."


@with_goal_flags
def verify(
    flags: GoalFlags,
    claim: Annotated[str | None, typer.Argument(help="One claim; else all of them.")] = None,
    instance: Annotated[Path | None, typer.Option(help="Test on this fleet; no search.")] = None,
    trials: Annotated[int | None, typer.Option(min=1, help=_TRIALS)] = None,
    family: Annotated[list[str] | None, typer.Option(help=_FAMILY)] = None,
    method: Annotated[list[str] | None, typer.Option(help=_METHOD)] = None,
    param: Parameters = None,
    family_param: Annotated[
        list[str] | None, typer.Option(metavar="KEY=VALUE", help=_FAMILY_PARAM)
    ] = None,
    fleets: Annotated[int | None, typer.Option(min=1, help=_FLEETS)] = None,
    run_limit: Annotated[float | None, typer.Option(help=_RUN_LIMIT)] = None,
    seed: Seed = 0,
    out: Annotated[Path, typer.Option(help="For what is found.")] = Path("wflopt-results/verify"),
    force: Force = False,
    as_json: AsJson = False,
) -> None:
    """Test the paper's claims. `verify theorem4` studies the 1/3, for your method too."""
    from wflopt.claims.paper.entrants import entrants
    from wflopt.claims.paper.verdicts import verdict_table
    from wflopt.claims.paper.verification import verify_method
    from wflopt.core.progress import each
    from wflopt.solvers.run.runner import RUN_LIMIT

    if instance is None and flags != GoalFlags():
        raise wflopt.InputError("a goal or problem is for --instance; the search chooses its own")
    for_study = {"--family": family, "--family-param": family_param, "--fleets": fleets}
    for_method = {"--method": method, "--param": param, "--run-limit": run_limit}
    if claim != "theorem4":
        _refuse(for_study | for_method, "is only for `wflopt verify theorem4`")
    if instance is not None:
        _refuse(for_study, "is for the study's fleets, and --instance gives its own: choose one")
    if not method:
        if family:
            family_param, param = [*(param or ()), *(family_param or ())], None
        _refuse({"--param": param, "--run-limit": run_limit}, "needs --method")
    require_folder(out)
    own = None if instance is None else flags.instance(instance)
    methods, parameters = method or [], parse_parameters(param)
    run_limit = RUN_LIMIT if run_limit is None else run_limit

    study = searched = None
    if claim == "theorem4" and own is None:
        from wflopt.benchmarks.report.documents import csv_in_parts
        from wflopt.claims.paper.study.fleets import with_own_columns
        from wflopt.claims.paper.study.measuring import FLEETS, study_theorem4

        study = study_theorem4(
            seed,
            fleets or FLEETS,
            families=family or (),
            methods=methods,
            parameters=parameters,
            family_parameters=parse_parameters(family_param),
            run_limit=run_limit,
        )
        name = save_figure(study.figure(), out, "theorem4-study", force, ".csv")
        (out / f"{name}.csv").write_text("".join(csv_in_parts(study.runs)), encoding="utf-8")
        searched = with_own_columns(family or (), parse_parameters(family_param))

    named = entrants(methods, parameters)
    if own is not None and named and "greedy" not in methods:
        named += entrants(["greedy"], {})
    others = []
    for entrant in named:
        devices = None if entrant.method.built_in else searched
        others.append(verify_method(entrant, own, seed, trials, run_limit, devices))
        others[-1].save(out)
    verdicts = []
    for name in each(wflopt.CLAIMS, "claims") if claim is None else [claim]:
        verdicts.append(wflopt.verify(name, instance=own, seed=seed, trials=trials))
        verdicts[-1].save(out)

    rows = [verdict.to_dict() for verdict in (*verdicts, *others)]
    parts: list[object] = [*others, *verdicts]
    if claim is None:
        parts.append(verdict_table(verdicts))
    if study is not None:
        repaired = wflopt.verify("theorem4-repaired", seed=seed, trials=trials)
        parts = [study.answer(verdicts[0], repaired, others), *study.tables(), *parts, repaired]
        rows[0]["study"] = study.summary()
    show("\n\n".join(map(str, parts)), lambda: rows, as_json)


def _refuse(flags: dict[str, Any], reason: str) -> None:
    for flag, value in flags.items():
        if value is not None:
            raise wflopt.InputError(f"{flag} {reason}")
