"""`bench` keeps a report when, and only when, making it again would change nothing."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from stored_runs import PROOF, costs, stored

import wflopt
from wflopt.benchmarks.report import index
from wflopt.benchmarks.report.index import standing_report
from wflopt.benchmarks.sweep import bench

pytestmark = pytest.mark.usefixtures("no_figures")


def replace_in(path, old, new):
    text = path.read_text(encoding="utf-8")
    assert old in text
    path.write_text(text.replace(old, new), encoding="utf-8")


def test_any_change_ends_a_report(tmp_path, monkeypatch):
    first = tmp_path / "first"
    first.mkdir()
    wflopt.report(stored(first, {"exact": [PROOF] * 2, "a": [costs(11)] * 2}))
    changes = [
        ("runs.jsonl", "11", "12"),
        ("sweep.json", '"description": ""', '"description": "new"'),
        ("report.json", '"screen"', '"ieee"'),
        ("report.json", "10.0%", "1.0%"),
        ("tables.md", "10.0%", "1.0%"),
    ]
    for number, (name, old, new) in enumerate(changes):
        copy = shutil.copytree(first, tmp_path / str(number))
        assert standing_report(copy)
        replace_in(copy / name, old, new)
        assert not standing_report(copy), name
    for name in ("our_code", "version"):
        with monkeypatch.context() as patch:
            patch.setattr(index, name, lambda _: "other")
            assert not standing_report(first), name
    (first / "paired.csv").unlink()
    assert not standing_report(first)


def test_a_contradiction_still_sets_the_exit_code(tmp_path, command, monkeypatch):
    monkeypatch.setattr(bench, "bench", lambda *_, **__: tmp_path)
    stored(tmp_path, {"exact": [PROOF], "cheat": [costs(9)]})
    made = command("bench")
    assert (made[0], bool(standing_report(tmp_path))) == (1, True)
    assert command("bench") == made


@pytest.mark.slow
def test_a_moved_sweep_prints_what_a_new_report_would_without_pandas(command, monkeypatch):
    Path("first").mkdir()
    monkeypatch.chdir("first")
    Path("m.py").write_text("def first(instance, rng):\n    return [0]\n")
    Path("s.toml").write_text('methods = ["m.py:first"]\ninstances = [{ sizes = [4], count = 2 }]')
    assert command("bench s.toml --jobs 1 --out", Path("my sweep").resolve())[0] == 0
    assert "my sweep" not in Path("my sweep/report.json").read_text()
    monkeypatch.chdir(shutil.copytree(".", "../second"))
    folder = Path("my sweep")
    arguments = ["-X", "importtime", "-m", "wflopt", "bench", "s.toml", "--out", folder]
    kept = subprocess.run([sys.executable, *arguments], capture_output=True, text=True, check=True)
    assert "pandas" not in kept.stderr
    assert "wflopt replay 'my sweep' --instance" in kept.stdout
    assert wflopt.audit(folder).passed
    assert kept.stdout == command("report", folder)[1]
    assert "greedy" in command("bench s.toml --jobs 1 --add greedy --out", folder)[1]
