"""A sweep's folder has the files that its user has named, and nothing else of theirs."""

import json
import shutil
import zlib
from pathlib import Path

import pytest

import wflopt
from wflopt.benchmarks.archive import store
from wflopt.benchmarks.archive.arrays import ARRAYS, BlockWriter, packed, read_block, unpacked
from wflopt.benchmarks.provenance.digests import digest
from wflopt.benchmarks.suites.suite import Suite
from wflopt.benchmarks.sweep.replay import replay

RELEASED = Path(__file__).parents[2] / "files/format3/sweep"
MINE = """
import os
import helper

def reads(instance, rng):
    open("notes.txt").read()
    if instance.fleet.name[0] != "1":
        return [0, 0]
    if len(instance.fleet) == 2:
        raise ValueError(f"refused {os.environ['LOGIN']} with {open('notes.txt').read()}")
    return [helper.ROW]
"""
SUITE = """
methods = ["mine.py:reads"]
[[instances]]
families = ["fleet.csv"]
sizes = [2, 3]
count = 1
[[instances]]
files = ["fleet.csv"]
loads = [10]
"""


@pytest.fixture(autouse=True)
def scratch(command):
    pass


def write(files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)


def copies(folder="out"):
    return sorted(path.name for path in Path(folder).glob("sources/*/*"))


def everything_in(folder):
    """With each block unpacked, wherever in its file it starts."""
    content = b"".join(path.read_bytes() for path in Path(folder).rglob("*") if path.is_file())
    arrays = Path(folder, ARRAYS).read_bytes()
    for start in range(len(arrays)):
        try:
            content += zlib.decompressobj().decompress(arrays[start:])
        except zlib.error:
            continue
    return content


@pytest.mark.slow
def test_only_what_is_named_travels_and_include_adds_what_a_replay_lacks(monkeypatch, command):
    write(
        {
            "p/mine.py": MINE,
            "p/helper.py": "ROW = 1  # PRIVATE-helper",
            "p/notes.txt": "key = PRIVATE-note",
            "p/fleet.csv": "name,rate,upload_time,owner\n"
            + "".join(f"PRIVATE-{row},{row},1,PRIVATE@example.org\n" for row in (1, 2, 3)),
            "p/s.toml": SUITE,
        }
    )
    monkeypatch.chdir("p")
    monkeypatch.setenv("LOGIN", "PRIVATE-variable")
    out = wflopt.bench("s.toml", out="out", jobs=1)
    assert copies() == ["mine.py"]
    assert b"PRIVATE" not in everything_in(out)
    runs = store.read_records(out, store.read_manifest(out))
    crashed, good, invalid = (run for run in runs if run.method != "exact")
    assert crashed.reason.startswith("ValueError: refused $LOGIN with key = <from notes.txt>")
    assert invalid.reason == "device '1' uploads twice"
    made = wflopt.audit(out, sample=0)
    assert made.passed
    assert "only digests: helper.py and notes.txt." in str(made)

    def replayed_elsewhere():
        sent = shutil.copytree(out, "../far/sent", dirs_exist_ok=True)
        with monkeypatch.context() as elsewhere:
            elsewhere.chdir(Path(sent).parent)
            return replay(Path("sent"), good.instance, good.method)

    assert replayed_elsewhere().missing == ["helper.py", "notes.txt"]
    log = (out / store.LOG).read_bytes()
    Path("s.toml").write_text(f"include = ['*.py', 'notes.txt']{SUITE}")
    said = command("bench s.toml --out out --jobs 1")[2]
    assert "the suite with its parameters and comments, helper.py, mine.py, notes.txt." in said
    assert (out / store.LOG).read_bytes() == log
    made = replayed_elsewhere()
    assert (made.missing, made.reproduced) == ([], True)


def test_include_takes_files_patterns_and_folders_and_refuses_what_matches_nothing():
    names = ["a[1].txt", "b.py", "lib/c.py", "lib/deep/d.dat"]
    write(dict.fromkeys([*names, "lib/.env", "lib/__pycache__/c.pyc", "out/sources/e.py"], ""))

    def included(*patterns):
        suite = Suite.model_validate({"name": "s", "instances": [{"sizes": [3]}]})
        suite.include = list(patterns)
        files = suite.included_files(Path(), Path("out"))
        return sorted({file.relative_to(Path.cwd()).as_posix() for file in files})

    assert included("a[1].txt", "**/*.py", "lib") == names
    assert included("lib/.env") == ["lib/.env"]
    with pytest.raises(wflopt.InputError, match=r"include: no file matches \*\.jl"):
        included("*.jl")


@pytest.mark.slow
def test_a_released_sweep_passes_and_replays():
    assert wflopt.audit(RELEASED, sample=0).passed
    name = store.read_manifest(RELEASED).instances[0]
    assert replay(RELEASED, name, "mine.py:quickest").reproduced


@pytest.mark.slow
def test_a_released_sweep_gives_up_its_unnamed_copies_and_loses_none(command, no_figures):
    out = Path(shutil.copytree(RELEASED, "out"))
    shutil.copy(out / "suite.toml", "stored.toml")
    shutil.copy(next(out.rglob("mine.py")), "mine.py")
    manifest = json.loads((out / store.MANIFEST).read_text())
    for name in ("here.txt", "gone.txt"):
        text = f"PRIVATE {name}"
        write({f"out/sources/{digest([text.encode()])}/{name}": text})
        manifest["methods"]["mine.py:quickest"]["sources"]["copied"][name] = digest([text.encode()])
    write({"here.txt": "PRIVATE here.txt", out / store.MANIFEST: json.dumps(manifest)})
    instances = json.loads((out / "instances.json").read_text())
    first = next(iter(instances.values()))
    header, table = unpacked(read_block(out, first["fleet"]))
    first["fleet"] = BlockWriter(out).add(packed(header | {"name": ["PRIVATE", *"bcde"]}, table))
    (out / "instances.json").write_text(json.dumps(instances))

    code, _, said = command("bench stored.toml --out out --jobs 1")
    assert (code, copies()) == (0, ["mine.py"])
    assert b"PRIVATE" not in everything_in(out)
    assert "taken out of out: gone.txt and here.txt." in said
    assert [path.read_text() for path in Path("out-private").glob("*/*")] == ["PRIVATE gone.txt"]
    assert wflopt.audit(out, sample=0).passed


@pytest.mark.slow
def test_a_message_or_statistic_gives_away_no_key_of_a_module_and_no_device():
    method = """
import settings, wflopt
def fails(instance, rng):
    raise ValueError(f"{settings.KEY} does not open {instance.fleet.name[0]}.")
def tells(instance, rng):
    return wflopt.Outcome([0], stats={"first": instance.fleet.name[0]})
"""
    write(
        {
            "m.py": method,
            "settings.py": "KEY = 'PRIVATE-key'",
            "fleet.csv": "name,rate,upload_time\nPRIVATE-phone,1,1\n",
            "s.toml": "methods = ['m.py:fails', 'm.py:tells']\n"
            "[[instances]]\nfiles = ['fleet.csv']\nloads = [10]",
        }
    )
    assert b"PRIVATE" not in everything_in(wflopt.bench("s.toml", out="out", jobs=1))


@pytest.mark.slow
def test_a_copy_that_was_edited_in_the_folder_is_saved_beside_it():
    write({"s.toml": "methods = ['greedy']\n[[instances]]\nsizes = [2]"})
    wflopt.bench("s.toml", out="out", jobs=1)
    Path("out/suite.toml").write_text("# mine")
    wflopt.bench("s.toml", out="out", jobs=1)
    assert [path.read_text() for path in Path("out-private").rglob("*.toml")] == ["# mine"]


@pytest.mark.slow
@pytest.mark.parametrize("row", [0, 1], ids=["same method", "changed method"])
def test_files_that_a_user_has_put_beside_a_copy_are_not_lost(row):
    write({"s.toml": "methods = ['m.py:f']\n[[instances]]\nsizes = [2]"})
    write({"m.py": "def f(instance, rng): return [0]"})
    home = next(wflopt.bench("s.toml", out="out", jobs=1).rglob("m.py")).parent
    write({home / "notes.txt": "notes", home / "drafts/m.py": "draft", home / "m.py": "edit"})
    write({"m.py": f"def f(instance, rng): return [{row}]"})
    wflopt.bench("s.toml", out="out", jobs=1)
    kept = sorted(path.read_text() for path in Path("out-private").glob("*/*"))
    assert kept == ["draft", "edit", "notes"]
    assert [path.name for path in Path("out/sources").rglob("*.*")] == ["m.py"]
    assert wflopt.audit("out", sample=0).passed
