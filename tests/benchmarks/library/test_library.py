"""A user's library in a sweep: its results are checked, recalled, beaten and refuted."""

import json
from pathlib import Path

import pytest

import wflopt
from wflopt import InputError
from wflopt.benchmarks.library.proving import prove
from wflopt.benchmarks.suites.cases import cases_of
from wflopt.benchmarks.suites.libraries import library_digest, read_results, write_results
from wflopt.benchmarks.suites.suite import read_suite

LIBRARY = Path("mine.toml")
MEMBERS = """instances = [
    { name = "phones", file = "phones.json" },
    { name = "drawn", family = "wide", size = 4, load = 30, seed = 2 },
]"""
SUITE = 'methods = ["closed-form"]\ninstances = [{ library = "mine.toml" }]'


@pytest.fixture(autouse=True)
def library(phones, tmp_path, monkeypatch, no_figures):
    monkeypatch.chdir(tmp_path)
    wflopt.write_instance(phones, "phones.json")
    LIBRARY.write_text(MEMBERS)
    Path("s.toml").write_text(SUITE)
    list(prove(LIBRARY, 60))


def change(**fields):
    results = read_results(LIBRARY)
    write_results(LIBRARY, results | {"phones": results["phones"].model_copy(update=fields)})


def logged():
    return [json.loads(line) for line in Path("out/runs.jsonl").read_text().splitlines()]


def test_gaps_rest_on_stored_results_that_can_be_audited_and_replayed(phones, command):
    code, out, _ = command("bench s.toml --out out --jobs 1")
    assert code == 0
    assert "Their bounds are stored" in out
    report = wflopt.report("out")
    assert set(report.runs["method"]) == {"known", "closed-form"}
    assert [row[0].rstrip(" *") for row in report.tables[0].rows] == ["closed-form"]
    gaps = report.runs.set_index(["instance", "method"])["gap"]
    right = wflopt.compare(phones, ["closed-form", "enumerate"]).gap("closed-form")
    assert gaps["phones", "closed-form"] == pytest.approx(right)
    assert wflopt.audit("out").passed
    for method, gap in (("closed-form", right), ("known", 0)):
        again = json.loads(command(f"replay out --instance phones --method {method} --json")[1])
        assert (again["gap"], again["reproduced"]) == (pytest.approx(gap), True)

    wflopt.bench("s.toml", out="out", jobs=1)
    assert len(logged()) == 4
    Path("out/results.csv").unlink()
    kept = [run for run in logged() if (run["instance"], run["method"]) != ("drawn", "known")]
    Path("out/runs.jsonl").write_text("".join(json.dumps(run) + "\n" for run in kept))
    assert "only 1 of its 2 runs" in str(wflopt.audit("out"))


def test_a_new_best_is_announced_and_a_beaten_bound_is_a_contradiction(phones, command):
    change(order=[1], bound=0.1)
    code, out, _ = command("bench s.toml --out out --jobs 1")
    assert code == 0
    assert out.splitlines()[1].startswith("NEW BEST: closed-form beats the best known schedule of")

    change(bound=wflopt.evaluate(phones, [1]))
    code, out, _ = command("bench s.toml --out out --jobs 1")
    assert code == 1
    assert out.splitlines()[1].startswith("CONTRADICTION: known")
    assert [run["method"] for run in logged()[4:]] == ["known", "known"]
    assert "is false" in str(wflopt.audit("out"))


def test_exact_runs_where_a_suite_has_other_instances_too():
    Path("s.toml").write_text(SUITE.replace("}]", "}, { sizes = [3], count = 1 }]"))
    report = wflopt.report(wflopt.bench("s.toml", out="out", jobs=1))
    assert report.runs["method"].value_counts().to_dict() == {
        "closed-form": 3,
        "exact": 3,
        "known": 2,
    }


@pytest.mark.parametrize(
    ("fields", "words"),
    [({"order": [0, 0]}, "is false"), ({"order": []}, "is false"), ({"bound": 1e9}, "is above")],
)
def test_a_false_result_is_refused(fields, words):
    change(**fields)
    with pytest.raises(InputError, match=f"phones: .*{words}"):
        cases_of(*read_suite("s.toml"))


@pytest.mark.parametrize(
    ("file", "old", "new", "words"),
    [
        ("mine.toml", "seed = 2", "seed = 3", "drawn: it is not the instance"),
        ("phones.json", "25.5", "25.6", "phones: it is not the instance"),
        ("mine.toml", '"drawn"', '"other"', "no result for other"),
        ("mine.toml", '"drawn"', '"phones"', "2 instances are called phones"),
        ("mine.toml", "size = 4,", "", "a family and a size"),
        ("mine.toml", "load = 30", "load = 30, deadline = 9", "only one of"),
        ("mine.known.json", '"format": 1', '"format": 2', "formats up to 1"),
        ("s.toml", " }", ", integer = true }", "integer cannot go with it"),
    ],
)
def test_a_library_that_does_not_fit_is_refused(file, old, new, words):
    Path(file).write_text(Path(file).read_text().replace(old, new))
    with pytest.raises(InputError, match=words):
        cases_of(*read_suite("s.toml"))


def test_the_digest_ignores_a_processors_last_digit(phones):
    def scaled(factor):
        fleet = phones.fleet.replace(rate=phones.fleet.rate * factor)
        return library_digest(wflopt.Instance(fleet, "iid", phones.goal))

    assert scaled(1) == scaled(1 + 3e-16) != scaled(1 + 1e-7)


def test_proving_again_keeps_what_is_better_and_drops_what_is_false(phones):
    proved = read_results(LIBRARY)["phones"]
    list(prove(LIBRARY, 1e-9))
    kept = read_results(LIBRARY)["phones"]
    assert (kept.order, kept.confirmed_by) == (proved.order, "enumerate")
    change(order=[1], bound=wflopt.evaluate(phones, [1]))
    list(prove(LIBRARY, 60, only=["phones"]))
    assert read_results(LIBRARY)["phones"].bound == pytest.approx(proved.bound)
