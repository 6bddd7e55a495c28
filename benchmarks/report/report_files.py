"""Writing a report into its sweep's folder, and losing nothing that a user made or asked for."""

import logging
from contextlib import ExitStack
from pathlib import Path

from wflopt.benchmarks.provenance.digests import digest_of
from wflopt.benchmarks.report.documents import Report, csv_in_parts
from wflopt.benchmarks.report.index import INDEX, Choices, Index, read_index
from wflopt.core.display import listed, printable
from wflopt.core.progress import each, stage
from wflopt.files.new_files import keep, replacing

_MOST_NAMED = 3
_log = logging.getLogger("wflopt")


@stage("writing the report")
def write_report(report: Report, folder: Path, choices: Choices, basis: str) -> None:
    """No file is replaced until all are written, so a failure leaves the earlier report."""
    earlier, drafts, moved = read_index(folder), {}, []
    with ExitStack() as stack:

        def draft(name: str) -> Path:
            (folder / name).parent.mkdir(exist_ok=True)
            drafts[name] = stack.enter_context(replacing(folder / name))
            return drafts[name]

        index_draft = stack.enter_context(replacing(folder / INDEX))  # First in, so last replaced.
        pictures = {}
        for name, (_, figure) in each(report.figures.items(), "figures"):
            with figure.laid_out():
                figure.save(draft(f"{name}.pdf"))
                figure.save(png := draft(f"{name}.png"))
            pictures[name] = png.read_bytes()
        for name, text in report.texts(pictures).items():
            draft(name).write_text(text, encoding="utf-8", newline="")
        for name, table in report.csv_tables().items():
            with draft(name).open("w", encoding="utf-8", newline="") as file:
                file.writelines(csv_in_parts(table))
        digests = {name: digest_of(path) for name, path in drafts.items()}
        index = Index(**choices.model_dump(), parts=list(drafts), digests=digests)
        index.summary, index.contradictions = report.summary, report.contradictions
        index.seal = index.seal_on(basis)
        index_draft.write_text(index.model_dump_json(indent=1), encoding="utf-8")

        for name, new in digests.items():
            path, written = folder / name, earlier.digests.get(name)
            if not path.is_file() or digest_of(path) in (written, new):
                continue
            if written == new:  # The user has edited it, and there is nothing new to say.
                drafts[name].write_bytes(path.read_bytes())
            else:
                moved.append(keep(path))
    for name in earlier.parts:
        if name not in digests and (folder / name).is_file():
            moved.append(keep(folder / name))
            (folder / name).unlink()
    if moved:
        names = listed([printable(path) for path in moved], _MOST_NAMED)
        _log.warning("Files that this report would have replaced or dropped are kept as %s", names)
