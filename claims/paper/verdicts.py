"""What testing a claim found, in words and as JSON."""

import shlex
import zlib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from wflopt.claims.paper.claim import Claim, Find
from wflopt.claims.paper.cuts import Control
from wflopt.claims.search.trial import describe
from wflopt.core import Instance
from wflopt.core.display import counted, printable
from wflopt.core.tables import Table
from wflopt.files.json_files import instance_to_dict, to_json, write_instance
from wflopt.files.new_files import numbered


@dataclass
class ReadingResult:
    trials: int
    counterexample: Find | None = None
    worst: Find | None = None
    """The largest failure found; on a user's fleet where the claim holds, the closest call."""
    file: Path | None = None


@dataclass
class Verdict:
    claim: Claim
    readings: dict[str, ReadingResult]
    control: Control | None = None
    notes: list[str] = field(default_factory=list)

    @property
    def trials(self) -> int:
        """The instances about which the claim says something, over all its readings."""
        return sum(reading.trials for reading in self.readings.values())

    @property
    def verdict(self) -> str:
        found = any(reading.counterexample for reading in self.readings.values())
        if found or (self.control and not self.control.passed):
            return "refuted"
        return "holds" if self.trials else "not-applicable"

    def save(self, folder: Path) -> None:
        """Write each counterexample as an instance file. No file is replaced."""
        for name, reading in self.readings.items():
            if reading.counterexample:
                label = f"{self.claim.name}-{name}" if name else self.claim.name
                reading.file = _save_once(reading.counterexample.instance, folder, label)

    def to_dict(self) -> dict[str, Any]:
        found = [
            self._example(name, reading)
            for name, reading in self.readings.items()
            if reading.counterexample
        ]
        return {
            "claim": self.claim.name,
            "statement": self.claim.statement,
            "verdict": self.verdict,
            "trials": self.trials,
            "counterexample": found[0] if found else None,
            "counterexamples": found,
            "control": vars(self.control) if self.control else None,
            "notes": self.notes,
        }

    def __str__(self) -> str:
        lines = [f"{self.claim.name}: {self.claim.statement}"]
        for name, reading in self.readings.items():
            headline, *details = self._reading_lines(reading)
            lines.append(f"  {name}: {headline}" if name else f"  {headline}")
            lines += [f"    {detail}" for detail in details]
        lines += [f"  {note}" for note in (self.control, *self.notes) if note]
        return "\n".join(map(printable, lines))

    def _reading_lines(self, reading: ReadingResult) -> list[str]:
        found, worst = reading.counterexample, reading.worst
        if found is None:
            headline = f"no counterexample in {counted(reading.trials, 'trial')}"
            if not reading.trials:
                headline = f"the claim says nothing here: it needs {self.claim.condition}"
            return [headline, worst.finding.text] if worst else [headline]
        lines = [f"refuted by {describe(found.instance)}", found.finding.text]
        if worst and worst is not found:
            lines.append(f"worst found: {worst.finding.text}")
        if reading.file:
            lines.append(self._command(reading.file))
        return lines

    def _command(self, file: Path) -> str:
        return f"wflopt verify {self.claim.name} --instance {shlex.quote(file.as_posix())}"

    def _example(self, name: str, reading: ReadingResult) -> dict[str, Any]:
        assert reading.counterexample is not None
        worst = reading.worst or reading.counterexample
        return {
            "reading": name or None,
            "instance": instance_to_dict(reading.counterexample.instance),
            "finding": reading.counterexample.finding.text,
            "file": str(reading.file) if reading.file else None,
            "command": self._command(reading.file) if reading.file else None,
            "worst": {"instance": instance_to_dict(worst.instance), "finding": worst.finding.text},
        }


def _save_once(instance: Instance, folder: Path, label: str) -> Path:
    """The name comes from the content, so the same find is kept once. A file of that name
    which a user has edited stays, and the find gets the next name."""
    content = to_json(instance_to_dict(instance)).encode()
    paths = (folder / f"{name}.json" for name in numbered(f"{label}-{zlib.crc32(content):08x}"))
    path = next(path for path in paths if not path.exists() or path.read_bytes().strip() == content)
    if not path.exists():
        folder.mkdir(parents=True, exist_ok=True)
        write_instance(instance, path)
    return path


def verdict_table(verdicts: list[Verdict]) -> Table:
    rows = [[v.claim.name, v.verdict, f"{v.trials:,}", v.claim.statement] for v in verdicts]
    notes = [
        '"holds" means no counterexample in that many trials; it is no proof.',
        "Each counterexample is confirmed to 60 digits or more, on feasible schedules.",
    ]
    header = ["claim", "verdict", "trials", "statement"]
    return Table("The paper's claims, and ours", header, rows, notes, text_columns=(0, 1, 3))
