"""A sweep's folder: `sweep.json` says what is planned, and `runs.jsonl` gains a line per run.

The log is only ever appended to. A method that has changed gets a new `version`, and the lines
under its old one stay in the file, unread. So do those on an instance that has changed since.
"""

import json
import re
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cache, partial
from itertools import chain
from pathlib import Path
from typing import Annotated, Any, BinaryIO

from filelock import FileLock, Timeout
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from wflopt.benchmarks.archive.arrays import is_intact
from wflopt.benchmarks.provenance.digests import DIGEST
from wflopt.benchmarks.suites.cases import Description
from wflopt.benchmarks.suites.suite import MEMORY_LIMIT
from wflopt.core import InputError, Status
from wflopt.core.errors import LaterFormatError, naming
from wflopt.core.progress import each, stage
from wflopt.files.json_files import Model, require_format, validated
from wflopt.files.new_files import DRAFT_PREFIX, replacing
from wflopt.files.text_files import reading
from wflopt.solvers.base.options import LATE, OUT_OF_MEMORY

SWEEP_FORMAT = 4
"""Format 1 has no variants, parameters or traces, and none of what `archive` stores. Format 4 adds
whole runs, and a sweep without any is written in format 3."""
FIRST_WITH_ARCHIVE, FIRST_WITH_WHOLE_RUNS = 3, 4
RESULTS_TABLE = "results.csv"
POINTS = "points.json"
"""What the suite `paper` stores in place of runs."""
MANIFEST, LOG, _LOCK = "sweep.json", "runs.jsonl", ".wflopt.lock"
DROPPED = "dropped after a timeout on fewer devices"

_Digest = Annotated[str, Field(pattern=f"^{DIGEST}$")]
_Format = Annotated[int, Field(ge=1, le=SWEEP_FORMAT)]


class LeftOut(BaseModel):
    digest: str
    why: str = "the suite does not include it"
    path: str = ""
    """As the suite's `include` would list it."""


class Sources(BaseModel):
    """A user's files, by the names that their `Project` gives them."""

    copied: dict[str, _Digest] = Field(default_factory=dict)
    """Those that the user has named."""
    left_out: dict[str, LeftOut] = Field(default_factory=dict)
    """The others that were read."""


class StoredMethod(BaseModel):
    model_config = ConfigDict(ser_json_inf_nan="constants")  # A parameter may be inf.

    fingerprint: str
    reruns: int = 0
    repeats: int = 1
    planned: int = 0
    planned_for: str | None = None
    """A digest of the instances of its planned runs."""
    entry: dict[str, Any] = Field(default_factory=dict)
    """How a suite would list it."""
    files: dict[str, str] = Field(default_factory=dict)
    """By name, the digest of each local file that its runs have read or tried to."""
    variables: str | None = None
    """One digest of all the environment variables that those files name."""
    code_nearby: str | None = None
    """One digest of all the code in its folder, if it has started a program or loaded compiled
    code, since those may use any of it unseen."""
    sources: Sources = Field(default_factory=Sources)
    origin: str | None = None
    """The name of its file's folder."""
    layout: dict[str, str] = Field(default_factory=dict)
    """How the project's folders lay to each other."""
    reported: bool = True
    finished: bool = False
    """Every planned run has been stored."""

    @property
    def version(self) -> str:
        return f"{self.fingerprint}.{self.reruns}"


class Manifest(BaseModel):
    format: _Format
    suite: str
    description: str
    time_limit: float
    memory_limit: float | None = None
    scaling: bool
    instances: list[str]
    digests: dict[str, str] = Field(default_factory=dict)
    """By name, what each instance is now."""
    methods: dict[str, StoredMethod]
    seed: int = 0
    suite_digest: str | None = None
    sources: Sources = Field(default_factory=Sources)
    """Those of the families, the rules and the instance files, and the included ones."""
    included: dict[str, _Digest] | None = None
    """The suite's `include`. None in a sweep that holds a copy of whatever its code read."""
    earlier_results: str | None = None
    """The digest of the results.csv that was there when the sweep ended, and so may lack runs."""

    @property
    def has_archive(self) -> bool:
        return self.format >= FIRST_WITH_ARCHIVE

    @property
    def megabytes(self) -> float:
        """For a worker. Format 1 stores no memory limit."""
        return self.memory_limit or MEMORY_LIMIT

    def copies(self) -> set[tuple[str, str]]:
        """The name and the digest of each."""
        lists = [self.sources, *(method.sources for method in self.methods.values())]
        return {copy for sources in lists for copy in sources.copied.items()}

    def left_out(self) -> list[str]:
        """The paths of the files that the reported methods have read, but that are not copied."""
        lists = (method.sources for method in self.methods.values() if method.reported)
        return [file.path or name for one in lists for name, file in one.left_out.items()]

    def covers(self, record: "Record") -> bool:
        """Is this a run of a method as it is now, on an instance as it is now?"""
        method = self.methods.get(record.method)
        return (
            method is not None
            and method.reported
            and record.version == method.version
            and record.repeat < method.repeats
            and record.instance_digest == self.digests.get(record.instance)
            and record.holds_under(self.memory_limit)
        )


class Record(Description):
    """One run: its instance's description, the fields of a result, and what reproduces it."""

    format: _Format = FIRST_WITH_ARCHIVE
    instance: str
    method: str
    status: Status
    repeat: int
    method_seed: int
    objective: float | None = None
    lower_bound: float | None = None
    controllable: float | None = None
    controllable_bound: float | None = None
    round_time: float | None = None
    selected: int | float | None = None
    """For a whole run, the mean over its rounds."""
    costs: dict[str, float] = Field(default_factory=dict)
    build_seconds: float = 0.0
    solve_seconds: float = 0.0
    reason: str | None = None
    outside_claim: str | None = None
    version: str
    memory_limit: float | None = None
    broken_constraint: str | None = None
    users_bound: bool = False
    infeasible: bool = False
    """This run proved that the instance has no schedule."""
    late: bool = False
    """Its schedule came after the time limit."""
    bound_dropped: bool = False
    """A user's bound was above its own schedule's cost, as `reason` says."""
    error_type: str | None = None
    dropped: bool = False
    """It was skipped, since its method had timed out on fewer devices."""
    met_memory_limit: bool = False
    """It stopped there, or was killed for passing it."""
    anytime: bool = False
    """The method yielded its answer."""
    instance_digest: str | None = None
    method_parameters: dict[str, Any] = Field(default_factory=dict)
    trace: list[list[float]] = Field(default_factory=list)
    bound_trace: list[list[float]] | None = None
    """None if it was not recorded."""
    stats: dict[str, Any] = Field(default_factory=dict)
    processor: str = ""
    packages: dict[str, str] = Field(default_factory=dict)
    schedule: str | None = None
    """Its address in `arrays.bin`, or that of a plan's schedules."""
    answers: int | None = None
    """How often an anytime method had yielded when its best came."""

    @property
    def key(self) -> tuple[str, str, int]:
        return self.instance, self.method, self.repeat

    @property
    def seconds(self) -> float:
        return self.build_seconds + self.solve_seconds

    @property
    def series(self) -> tuple[str, str, str, str]:
        """Runs of one series differ only in their size, seed and repeat."""
        return self.method, self.problem, self.family, self.setting

    def holds_under(self, memory_limit: float | None) -> bool:
        """Would the run have ended in the same way under this limit?"""
        if memory_limit is None or self.memory_limit is None or memory_limit == self.memory_limit:
            return True
        return memory_limit > self.memory_limit and not self.met_memory_limit


def complete_description(about: Description, name: str) -> None:
    """wflopt 0.1.0 stored these facts only within texts."""
    if not about.goal_setting:
        about.goal_setting = about.setting.removesuffix(f", {about.variant}")
        about.drawn = re.search(r"/seed=\d+$", name) is not None
    if "variant_parts" not in about.model_fields_set:
        about.variant_parts = about.variant.split(", ") if about.variant else []
        if parts := re.fullmatch(r"(\w+)=(\d+(?:\.\d+)?(?:e[+-]\d+)?)", about.goal_setting):
            about.goal_kind, about.goal_value = parts[1], float(parts[2])


def _completed(run: Record) -> Record:
    """With the fields that wflopt 0.1.0 did not store."""
    complete_description(run, run.instance)
    if run.reason and "dropped" not in run.model_fields_set:
        run.late, run.dropped = run.reason == LATE, run.reason == DROPPED
        run.bound_dropped = run.status == Status.FEASIBLE and run.reason.startswith("its bound ")
        run.error_type = run.reason.partition(":")[0] if run.status == Status.ERROR else None
        run.met_memory_limit = run.reason.startswith(("killed for using more than", OUT_OF_MEMORY))
    return run


def method_seed(instance: str, repeat: int) -> int:
    return zlib.crc32(f"{instance}/{repeat}".encode())


def read_manifest(folder: Path) -> Manifest:
    if not (folder / MANIFEST).is_file():
        raise InputError(f"{folder} holds no sweep: it has no {MANIFEST}")
    with reading(folder / MANIFEST) as file:
        return parsed(Manifest, file.read())


def read_records(folder: Path, manifest: Manifest) -> Iterator[Record]:
    """The runs that still hold, instance by instance. A record takes many times the memory of its
    row in a table, so only the places of the lines are kept meanwhile."""
    if not (folder / LOG).exists():
        return
    with (folder / LOG).open("rb") as file, naming(folder / LOG):
        places = defaultdict(list)
        for number, offset, line in _lines(file):
            places[_on_line(number, _Outline, line).instance].append((number, offset))

        def runs_on(name: str) -> list[Record]:
            runs = []
            for number, offset in places[name]:
                file.seek(offset)
                runs.append(_completed(_on_line(number, Record, file.readline())))
            return _latest(runs, manifest)

        everywhere = chain.from_iterable(map(runs_on, manifest.instances))
        timeouts = Timeouts(manifest.scaling, everywhere if manifest.scaling else ())
        for name in each(manifest.instances, "instances' runs read"):
            yield from filter(timeouts.keeps, runs_on(name))


def read_log(folder: Path) -> tuple[list[Record], list[str]]:
    """Every run that was ever stored, and what is wrong with each line that holds none."""
    records, damage = [], []
    if (folder / LOG).exists():
        with (folder / LOG).open("rb") as file, stage("reading the runs"):
            for number, _, line in _lines(file):
                try:
                    records.append(_completed(_on_line(number, Record, line)))
                except InputError as error:
                    damage.append(str(error))
    return records, damage


def with_lost_schedules(folder: Path) -> set[tuple[str, str]]:
    """The label and the version of each method of which some schedule cannot be read."""
    if not (folder / LOG).exists():
        return set()
    is_stored = cache(partial(is_intact, folder))
    with (folder / LOG).open("rb") as file, naming(folder / LOG):
        runs = (_on_line(number, _Outline, line) for number, _, line in _lines(file))
        lost = (run for run in runs if run.schedule is not None and not is_stored(run.schedule))
        return {(run.method, run.version) for run in lost}


class _Outline(BaseModel):
    """A few fields of a `Record`, which are far quicker to read."""

    instance: str
    method: str
    version: str
    schedule: str | None = None


def _lines(log: BinaryIO) -> Iterator[tuple[int, int, bytes]]:
    """Each after its number and offset. A last line that was cut off is none."""
    offset = 0
    for number, line in enumerate(log, start=1):
        if line.endswith(b"\n") and not line.isspace():
            yield number, offset, line
        offset += len(line)


def _on_line(number: int, model: type[Model], line: bytes) -> Model:
    try:
        return parsed(model, line)
    except InputError as error:
        raise InputError(f"line {number}: {error}") from None


def current_records(log: Iterable[Record], manifest: Manifest) -> list[Record]:
    records = _latest(log, manifest)
    return list(filter(Timeouts(manifest.scaling, records).keeps, records))


def _latest(log: Iterable[Record], manifest: Manifest) -> list[Record]:
    return list({record.key: record for record in log if manifest.covers(record)}.values())


class Timeouts:
    """Where each series has timed out, in a sweep that then drops larger sizes.

    An anytime method that has an answer was meant to use all its time. And no method is dropped
    for searching in vain on an instance without a schedule.
    """

    def __init__(self, dropping: bool, records: Iterable[Record]) -> None:
        self.dropping = dropping
        self.timed_out: dict[tuple[str, ...], list[Record]] = defaultdict(list)
        self.infeasible: set[str] = set()
        for record in records:
            self.note(record)

    def note(self, record: Record) -> None:
        if record.infeasible:
            self.infeasible.add(record.instance)
        if self.dropping and record.status == Status.TIME_LIMIT and not record.anytime:
            self.timed_out[record.series].append(record)

    def keeps(self, record: Record) -> bool:
        """A run that was dropped holds only while its cause does."""
        return not record.dropped or self.drops(record)

    def drops(self, record: Record) -> bool:
        return any(
            earlier.size < record.size and earlier.instance not in self.infeasible
            for earlier in self.timed_out[record.series]
        )


@contextmanager
def claimed(folder: Path) -> Iterator[None]:
    """Hold a folder that is new, empty or a sweep's, so that no other sweep can write to it."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. Give a folder for --out")
    folder.mkdir(parents=True, exist_ok=True)
    if (folder / MANIFEST).exists():
        read_manifest(folder)
    elif any(not path.name.startswith((_LOCK, DRAFT_PREFIX)) for path in folder.iterdir()):
        raise InputError(f"{folder} holds other files. Choose a new or empty folder for --out")
    try:
        lock = FileLock(folder / _LOCK).acquire(blocking=False)
    except Timeout:
        raise InputError(f"another sweep is running in {folder}") from None
    with lock:
        yield


def write_manifest(folder: Path, manifest: Manifest) -> None:
    write_whole(folder / MANIFEST, manifest.model_dump_json(indent=1))


def write_whole(path: Path, text: str) -> None:
    with replacing(path) as draft:
        draft.write_text(text, encoding="utf-8")


def open_log(folder: Path) -> BinaryIO:
    """For appending, after taking away a last line that was cut off."""
    log = (folder / LOG).open("a+b")
    log.seek(0)
    log.truncate(sum(len(line) for line in log if line.endswith(b"\n")))
    return log


def append(log: BinaryIO, record: Record) -> None:
    log.write(json.dumps(record.model_dump(), allow_nan=False).encode() + b"\n")
    log.flush()


def parsed(model: type[Model], text: str | bytes) -> Model:
    """pydantic's own parser is the quicker. Python's takes more, and gives plainer errors."""
    with suppress(ValidationError):
        return model.model_validate_json(text)
    try:
        content = json.loads(text)
        require_format(content, SWEEP_FORMAT)
        return validated(model, content)
    except LaterFormatError:
        raise
    except (ValueError, RecursionError) as error:
        raise InputError(f"this is not what a sweep stores: {error}") from None
