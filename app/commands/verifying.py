"""The command `verify`."""

from pathlib import Path
from typing import Annotated

import typer

from wflopt.commands.flags import AsJson, Force, GoalFlags, Seed, with_goal_flags
from wflopt.commands.output import require_folder, say


@with_goal_flags
def verify(
    flags: GoalFlags,
    claim: Annotated[str | None, typer.Argument(help="One claim; else all of them.")] = None,
    instance: Annotated[Path | None, typer.Option(help="Test on this fleet; no search.")] = None,
    trials: Annotated[int | None, typer.Option(min=1, help="Trials for each reading.")] = None,
    seed: Seed = 0,
    out: Annotated[Path, typer.Option(help="For what is found.")] = Path("wflopt-results/verify"),
    force: Force = False,
    as_json: AsJson = False,
) -> None:
    """Test the paper's claims. `verify theorem4` studies the 1/3."""
    from wflopt.claims import verification
    from wflopt.claims.catalogue import CLAIMS
    from wflopt.claims.verdicts import verdict_table
    from wflopt.core import InputError
    from wflopt.files.json_files import to_json
    from wflopt.files.new_files import free_name

    if instance is None and flags != GoalFlags():
        raise InputError("a goal or problem is for --instance; the search chooses its own")
    require_folder(out)
    own = None if instance is None else flags.instance(instance)
    verdicts = []
    for name in CLAIMS if claim is None else [claim]:
        if claim is None:
            say(f"testing {name}")
        verdicts.append(verification.verify(name, instance=own, seed=seed, trials=trials))
        verdicts[-1].save(out)
    rows = [verdict.to_dict() for verdict in verdicts]
    parts: list[object] = [*verdicts, *[verdict_table(verdicts)] * (claim is None)]

    if claim == "theorem4" and own is None:
        from wflopt.claims.study import study_theorem4

        study = study_theorem4(seed)
        repaired = verification.verify("theorem4-repaired", seed=seed, trials=trials)
        parts = [study.answer(verdicts[0], repaired), *study.tables(), *verdicts, repaired]
        rows[0]["study"] = study.summary()
        stem = "theorem4-study"
        if not force:
            stem = free_name(out, stem, (".png", ".pdf", ".csv"))
        study.figure().save_pdf_and_png(out, stem)
        study.runs.to_csv(out / f"{stem}.csv", index=False)
        say(f"Wrote {out / stem}.png, and the same as .pdf and .csv")
    print(to_json(rows) if as_json else "\n\n".join(map(str, parts)))
