"""Exporting a suite: a model's file for each instance, and their optima as MIPLIB lists them."""

import logging
import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path

from wflopt.benchmarks.suites import libraries
from wflopt.benchmarks.suites.cases import Case, cases_of
from wflopt.benchmarks.suites.suite import Suite, read_suite, suite_file
from wflopt.core import InputError, Instance, Result, Status
from wflopt.core.display import counted, printable
from wflopt.core.progress import each
from wflopt.files.json_files import validated
from wflopt.files.new_files import KEPT, keep, numbered, replacing
from wflopt.solvers.modelling.export import Exporter
from wflopt.solvers.modelling.model_files import FORMATS, files_of, format_of

OPTIMA = "optima.solu"
_LONGEST_NAME = 120
_KEPT_BY_WINDOWS = re.compile(r"con|prn|aux|nul|com\d|lpt\d")
_log = logging.getLogger("wflopt")


class SuiteExport:
    """Making one lists the instances and names their files, but writes nothing."""

    def __init__(self, suite: str, folder: Path, exporter: Exporter) -> None:
        plan, home = _suite_or_library(suite)
        self.folder, self.exporter = folder, exporter
        self.cases: dict[Path, Case] = {}
        for case in cases_of(plan, home):
            paths = (folder / f"{name}.{exporter.format}" for name in numbered(_safe(case.name)))
            self.cases[next(path for path in paths if path not in self.cases)] = case

    def files(self) -> list[Path]:
        """All that may be written."""
        return [self.folder / OPTIMA, *(file for path in self.cases for file in files_of(path))]

    def _earlier_files(self) -> set[Path]:
        """The models that the folder's list of optima names. A user may have edited them."""
        if not (optima := self.folder / OPTIMA).is_file():
            return set()
        names = set(re.findall(r"^=\w+= (\S+)", optima.read_text("ascii", "replace"), re.MULTILINE))
        models = (path for path in self.folder.iterdir() if path.stem in names)
        files = (file for path in models if format_of(path) in FORMATS for file in files_of(path))
        return set(filter(Path.is_file, files))

    def write(self) -> Iterator[tuple[Case, Path | InputError]]:
        """Each instance in turn, with its file, or with the reason why it has none."""
        self.folder.mkdir(parents=True, exist_ok=True)
        lines, earlier = list[str](), self._earlier_files()
        for path, case in each(self.cases.items(), "instances"):
            try:
                result = self._write_one(case, path)
            except InputError as reason:
                yield case, reason
                continue
            earlier -= set(files_of(path))
            lines.append(_solu_line(path.stem, result))
            with replacing(self.folder / OPTIMA) as draft:  # So that Ctrl-C loses no optimum.
                draft.write_text("".join(lines), encoding="ascii")
            yield case, path
        if lines and earlier:  # The list of optima is no longer theirs.
            for stale in earlier:
                keep(stale)
                stale.unlink()
            files, home = counted(len(earlier), "file"), printable(self.folder / KEPT)
            _log.warning("Moved %s of the earlier export to %s", files, home)

    def _write_one(self, case: Case, path: Path) -> Result:
        instance = case.instance()
        if not isinstance(instance, Instance):
            raise InputError("it is a whole run, and a model is of one round")
        known = None if case.best_known is None else case.best_known.result(instance)
        return self.exporter.write(instance, path, known)


def _suite_or_library(name: str) -> tuple[Suite, Path]:
    if name == "paper":
        raise InputError("the suite paper has experiments of its own, and no instances to export")
    path = suite_file(name)
    if path.is_file() and libraries.read_results(path):
        block = {"library": path.name}
        return validated(Suite, {"name": path.stem, "instances": [block]}), path.parent
    return read_suite(name)


def _safe(name: str) -> str:
    """For any file system, shell or script. Some of those ignore case, or end a name at a dot."""
    letters = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode().lower()
    words = re.findall(r"[a-z0-9_]+", re.sub(r"(?<=\d)\.(?=\d)", "_", letters))
    safe = "-".join(words)[-_LONGEST_NAME:].lstrip("-")  # The end has the goal and the seed.
    return f"instance-{safe}".rstrip("-") if not safe or _KEPT_BY_WINDOWS.fullmatch(safe) else safe


def _solu_line(name: str, result: Result) -> str:
    if result.objective is None:
        return f"{'=inf=' if result.infeasible else '=unkn='} {name}\n"
    kind = "=opt=" if result.status == Status.OPTIMAL else "=best="
    return f"{kind} {name} {result.objective * result.stats['objective_scale']:.15g}\n"
