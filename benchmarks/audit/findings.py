"""What an audit says: what is false, what it checked, and what it could not."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from typing import Any

from wflopt.benchmarks.archive.store import Record
from wflopt.core.display import counted, printable

AUDIT_FORMAT = 1
MOST_SHOWN = 20


@dataclass(frozen=True)
class Finding:
    """One thing that is false or damaged."""

    what: str
    file: str | None = None
    instance: str | None = None
    method: str | None = None
    repeat: int | None = None

    @classmethod
    def of_run(cls, run: Record, what: str) -> "Finding":
        return cls(what, instance=run.instance, method=run.method, repeat=run.repeat)

    def __str__(self) -> str:
        place = " on ".join(filter(None, [self.method, self.instance]))
        if self.repeat:
            place += f", repeat {self.repeat}"
        return printable(": ".join(filter(None, [self.file, place, self.what])))


@dataclass
class Audit:
    findings: list[Finding] = field(default_factory=list)
    checked: list[str] = field(default_factory=list)
    not_checked: list[str] = field(default_factory=list)

    @property
    def passed(self) -> bool:
        """Nothing that was checked is false."""
        return not self.findings

    def __str__(self) -> str:
        lines = ["PASSED: nothing that was checked is false."]
        if not self.checked:
            lines = ["Nothing could be checked."]
        if self.findings:
            lines = [f"FAILED: {counted(len(self.findings), 'finding')}."]
            lines += [f"  {finding}" for finding in self.findings[:MOST_SHOWN]]
            if (more := len(self.findings) - MOST_SHOWN) > 0:
                lines.append(f"  and {more:,} more, which --json lists")
        for heading, notes in (("Checked:", self.checked), ("Not checked:", self.not_checked)):
            if notes:
                lines += ["", heading, *(f"  {printable(note)}" for note in notes)]
        return "\n".join(lines)

    def to_dict(self) -> dict[str, Any]:
        """What `wflopt audit --json` prints."""
        return {"format": AUDIT_FORMAT, "passed": self.passed, **asdict(self)}


class Doubts(dict[str, list[str]]):
    """For each thing that could not be checked, the instances of which that holds."""

    def add(self, name: str, what: str) -> None:
        self.setdefault(what, []).append(name)

    def notes(self) -> Iterator[str]:
        for what, names in self.items():
            some = "the instance" if len(names) == 1 else f"{len(names):,} instances, such as"
            yield f"{what}: {some} {names[0]}"
