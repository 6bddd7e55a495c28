"""Writing a report into its sweep's folder, and losing nothing that a user made or asked for."""

import json
import logging
from contextlib import ExitStack
from itertools import count
from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, StringConstraints

from wflopt.benchmarks.provenance.digests import digest
from wflopt.benchmarks.report.documents import Report
from wflopt.core import InputError
from wflopt.core.display import listed, printable
from wflopt.files.json_files import validated
from wflopt.files.new_files import replacing
from wflopt.files.text_files import reading

INDEX = "report.json"
KEPT = "kept"
"""A folder beside a file, to which that moves if it can neither stay nor be made again."""
_MOST_NAMED = 3
_InTheFolder = Annotated[
    str, StringConstraints(pattern=r"^(tables/)?[\w.-]+\.(tex|pdf|png|csv|md|html)$")
]
_log = logging.getLogger("wflopt")


class Choices(BaseModel):
    """The arguments of `report`, which hold for later reports too."""

    against: str | None = None
    earlier_against: list[str] = []
    x: str | None = None
    style: str = "screen"

    @property
    def baselines(self) -> list[str]:
        """Every method that `against` has named, the latest last."""
        return [*self.earlier_against, *filter(None, [self.against])]

    def with_flags(self, against: str | None, x: str | None, style: str | None) -> "Choices":
        against = against or self.against
        earlier = [method for method in self.baselines if method != against]
        return Choices(
            against=against, earlier_against=earlier, x=x or self.x, style=style or self.style
        )


class Index(Choices):
    """How the report in a folder was made."""

    parts: list[_InTheFolder] = []
    """Its files. One that the next report lacks would be stale."""
    digests: dict[str, str] = {}
    """Of each as it was written, by which an edit shows."""


def read_index(folder: Path) -> Index:
    if not (folder / INDEX).is_file():
        return Index()
    with reading(folder / INDEX) as file:
        try:
            return validated(Index, json.load(file))
        except (json.JSONDecodeError, InputError) as error:
            raise InputError(f"this is not what `report` wrote, so delete it: {error}") from None


def write_report(report: Report, folder: Path, choices: Choices) -> None:
    """No file is replaced until all are written, so a failure leaves the earlier report."""
    earlier, drafts, moved = read_index(folder), {}, []
    with ExitStack() as stack:

        def draft(name: str) -> Path:
            (folder / name).parent.mkdir(exist_ok=True)
            drafts[name] = stack.enter_context(replacing(folder / name))
            return drafts[name]

        index_draft = stack.enter_context(replacing(folder / INDEX))  # First in, so last replaced.
        pictures = {}
        for name, (_, figure) in report.figures.items():
            with figure.laid_out():
                figure.save(draft(f"{name}.pdf"))
                figure.save(png := draft(f"{name}.png"))
            pictures[name] = png.read_bytes()
        for name, text in (report.texts(pictures) | report.csv_texts()).items():
            draft(name).write_text(text, encoding="utf-8", newline="")
        digests = {name: _digest_of(path) for name, path in drafts.items()}
        index = Index(**choices.model_dump(), parts=list(drafts), digests=digests)
        index_draft.write_text(index.model_dump_json(indent=1), encoding="utf-8")

        for name, new in digests.items():
            path, written = folder / name, earlier.digests.get(name)
            if not path.is_file() or _digest_of(path) in (written, new):
                continue
            if written == new:  # The user has edited it, and there is nothing new to say.
                drafts[name].write_bytes(path.read_bytes())
            else:
                moved.append(_keep(path))
    for name in earlier.parts:
        if name not in digests and (folder / name).is_file():
            moved.append(_keep(folder / name))
            (folder / name).unlink()
    if moved:
        names = listed([printable(path) for path in moved], _MOST_NAMED)
        _log.warning("Files that this report would have replaced or dropped are kept as %s", names)


def _digest_of(path: Path) -> str:
    return digest([path.read_bytes()])


def _keep(path: Path) -> Path:
    """Copy a file into KEPT, under a name that no other content has there."""
    content, home = path.read_bytes(), path.parent / KEPT
    home.mkdir(exist_ok=True)
    copies = (home / (path.name if k == 1 else f"{path.stem}-{k}{path.suffix}") for k in count(1))
    copy = next(one for one in copies if not one.exists() or one.read_bytes() == content)
    copy.write_bytes(content)
    return copy
