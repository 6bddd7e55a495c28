"""A later report loses nothing that a user made or asked for."""

import json

import pytest
from stored_runs import PROOF, costs, stored

from wflopt import report
from wflopt.benchmarks.report import reporting

pytestmark = pytest.mark.usefixtures("no_figures")
RUNS = {"exact": [PROOF] * 2, "a": [costs(11)] * 2, "b": [costs(12)] * 2, "c": [costs(13)] * 2}
RANKING = "tables/iid-the-methods-best-first.tex"


def edit(path):
    path.write_text(text := path.read_text(encoding="utf-8") + "% mine\n", encoding="utf-8")
    return text


def test_flags_hold_until_others_are_given(tmp_path, monkeypatch):
    drawn = []

    def figures(runs, axes, style, _):
        drawn.append((axes[0].key, style))
        return {}

    monkeypatch.setattr(reporting, "figures", figures)
    stored(tmp_path, RUNS, setting=["load=1", "load=2"])
    report(tmp_path, against="b", x="load", style="ieee")
    report(tmp_path, against="c")
    report(tmp_path)
    assert len(list(tmp_path.glob("tables/iid-paired-tests-against-[abc].tex"))) == 3
    report(tmp_path, x="size", style="screen")
    assert drawn == [("load", "ieee")] * 3 + [("size", "screen")]
    assert not list(tmp_path.rglob("kept"))


def test_an_edit_stays_while_its_numbers_hold_and_is_kept_when_they_change(tmp_path, caplog):
    report(stored(tmp_path, RUNS))
    (tmp_path / "tables/notes.tex").write_text("added")
    first = edit(tmp_path / RANKING)
    report(tmp_path)
    assert (tmp_path / RANKING).read_text(encoding="utf-8") == first

    report(stored(tmp_path, RUNS | {"a": [costs(10.5)] * 2}))
    second = edit(tmp_path / RANKING)
    assert "5.00" in second
    report(stored(tmp_path, RUNS))
    kept = {path.read_text(encoding="utf-8") for path in tmp_path.glob("tables/kept/*")}
    assert kept == {first, second}
    assert "kept as" in caplog.text
    assert (tmp_path / "tables/notes.tex").read_text() == "added"


def test_a_table_against_a_method_that_has_left_is_kept_and_comes_back(tmp_path):
    report(stored(tmp_path, RUNS), against="c")
    report(stored(tmp_path, {name: runs for name, runs in RUNS.items() if name != "c"}))
    name = "iid-paired-tests-against-c.tex"
    assert [path.parent.name for path in tmp_path.rglob(name)] == ["kept"]
    report(stored(tmp_path, RUNS))
    assert (tmp_path / "tables" / name).exists()


def test_an_index_without_digests_loses_no_edit(tmp_path):
    report(stored(tmp_path, RUNS))
    index = {"against": "b", "x": None, "style": "screen", "made_by": "45ce", "parts": [RANKING]}
    (tmp_path / "report.json").write_text(json.dumps(index))
    edited = edit(tmp_path / RANKING)
    report(tmp_path)
    assert [path.read_text(encoding="utf-8") for path in tmp_path.glob("tables/kept/*")] == [edited]
    assert (tmp_path / "tables/iid-paired-tests-against-b.tex").exists()
