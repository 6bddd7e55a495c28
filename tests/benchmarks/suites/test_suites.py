"""Which instances and methods a suite stands for. Nothing here starts a worker."""

from dataclasses import replace
from pathlib import Path

import pytest

import wflopt
from wflopt.benchmarks.archive import store
from wflopt.benchmarks.provenance.digests import fleet_digest
from wflopt.benchmarks.suites.cases import cases_of, count_cases
from wflopt.benchmarks.suites.lineup import lineup
from wflopt.benchmarks.suites.suite import read_suite

MINE = """
import numpy as np
import wflopt

BUDGET = 3

def phones(size, rng, watts=1, spread=1):
    rate = rng.uniform(1, 1 + spread, size)
    return wflopt.Fleet(rate, 1, extra={"energy": watts * rate})

def careless(size, rng):
    return wflopt.Fleet(np.random.default_rng().uniform(1, 2, size), 1)

def budget(fleet):
    return [wflopt.Constraint("energy", selected=fleet.extra["energy"], at_most=BUDGET)]

def moody(fleet):
    return [wflopt.Constraint("x", round_time=1, at_most=np.random.default_rng().random())]
"""


@pytest.fixture(autouse=True)
def folder(command):
    Path("home").mkdir()
    Path("home/mine.py").write_text(MINE)


def suite(text):
    Path("home/s.toml").write_text(text)
    return read_suite("home/s.toml")


def cases(*blocks):
    return cases_of(*suite("".join(f"[[instances]]\n{block}\n" for block in blocks)))


def test_each_variant_has_a_name_and_a_series_of_its_own():
    plain = 'sizes = [4]\ncount = 1\nfamilies = ["mine.py:phones"]\n'
    rules = ["", "min_devices = 2", "max_devices = 2", "integer = true", "integer = false"]
    found = cases(*(plain + rule for rule in [*rules, 'constraints = "mine.py:budget"']))
    variants = ["min_devices=2", "max_devices=2", "integer", "constraints=mine.py:budget"]
    settings = ["load=100", *(f"load=100, {variant}" for variant in variants)]
    assert [case.about.setting for case in found] == settings
    assert [case.name for case in found] == [f"iid/mine.py:phones/n=4/{s}/seed=0" for s in settings]
    assert len({case.digest for case in found}) == 5
    made = [case.instance() for case in found]
    assert [instance.integer for instance in made] == [False, False, False, True, False]
    assert [row.name for instance in made for row in instance.constraints] == [
        *("min_devices", "max_devices", "energy")
    ]


def test_a_familys_grid_gives_a_family_for_each_point():
    found = cases("""sizes = [4]
        count = 1
        families = ["uniform",
            { family = "mine.py:phones", parameters = { spread = 2 }, grid = { watts = [1, 5] } },
            { family = "mine.py:phones", label = "hot", grid = { watts = [9] } }]""")
    assert [(case.about.family, case.about.family_parameters) for case in found] == [
        ("uniform", {}),
        ("mine.py:phones (spread=2, watts=1)", {"spread": 2, "watts": 1}),
        ("mine.py:phones (spread=2, watts=5)", {"spread": 2, "watts": 5}),
        ("hot (watts=9)", {"watts": 9}),
    ]
    cool, warm = (case.instance().fleet for case in found[1:3])
    assert warm.extra["energy"] == pytest.approx(5 * cool.rate)
    assert fleet_digest(cool) != fleet_digest(warm)


def test_an_edit_changes_the_instances_that_it_reaches_but_none_of_a_running_sweep(monkeypatch):
    monkeypatch.setattr("wflopt.benchmarks.suites.cases.BYTES_KEPT", 0)  # As with large fleets.
    block = 'sizes = [4]\ncount = 1\nfamilies = ["mine.py:phones"]\n'
    blocks = block, block + 'constraints = "mine.py:budget"'
    before = cases(*blocks)
    for old, new, changed in [
        ("def moody", "# A remark.\ndef renamed", [False, False]),
        ("BUDGET = 3", "BUDGET = 4", [False, True]),
        ("watts * rate", "2 * watts * rate", [True, True]),
        ("1, extra", "1, name='abcd', extra", [True, True]),
    ]:
        Path("home/mine.py").write_text(MINE.replace(old, new))
        assert [
            a.digest != b.digest for a, b in zip(before, cases(*blocks), strict=True)
        ] == changed
        assert before[1].instance().constraints[0].at_most == 3


def test_an_edited_helper_or_data_file_is_seen_by_a_process_that_has_loaded_it():
    Path("home/other.py").write_text(
        "import wflopt, helper\nUPLOAD = float(open('upload.txt').read())\n"
        "def f(size, rng):\n    return wflopt.Fleet([helper.RATE] * size, UPLOAD)\n"
    )
    for rate, upload_time in ((1, 1), (20, 1), (20, 3)):
        Path("home/helper.py").write_text(f"RATE = {rate}")
        Path("upload.txt").write_text(str(upload_time))
        (case,) = cases('sizes = [1]\ncount = 1\nfamilies = ["other.py:f"]')
        fleet = case.instance().fleet
        assert (fleet.rate[0], fleet.upload_time[0]) == (rate, upload_time)


def test_instance_files_keep_what_the_block_does_not_replace(phones):
    rows = [wflopt.Constraint(name, selected=1, at_least=1) for name in ("own", "min_devices")]
    stored = replace(phones, problem="noniid-select", integer=True, constraints=rows)
    wflopt.write_instance(stored, "home/a.json")
    wflopt.write_instance(phones, "home/b.json")
    Path("home/c.csv").write_text("rate,upload_time\n1,1\n2,1\n3,1\n")
    blocks = (
        'files = ["*.json"]',
        'files = ["a.json", "c.csv"]\nproblem = "iid"\ndeadlines = [9]\nmin_devices = 3',
    )
    found = {case.name: case for case in cases(*blocks)}
    changed = "deadline=9, min_devices=3"
    assert list(found) == ["a.json", "b.json", f"iid/a.json/{changed}", f"iid/c.csv/{changed}"]
    assert count_cases(*read_suite("home/s.toml")) == 4
    a, b, other_a, c = (case.instance() for case in found.values())
    assert (a.problem, a.goal, a.integer, a.constraints) == (
        *("noniid-select", phones.goal, True, tuple(rows)),
    )
    assert (b.problem, b.fleet.name, found["b.json"].about.variant) == ("iid", tuple("abcd"), "")
    assert found["a.json"].about.variant == "the file's constraints, integer"
    assert (other_a.problem, other_a.goal) == ("iid", wflopt.Deadline(9)) == (c.problem, c.goal)
    assert [(row.name, row.at_least) for row in other_a.constraints] == [
        *(("own", 1), ("min_devices", 3))
    ]

    wflopt.write_instance(replace(phones, goal=wflopt.Deadline(5)), "home/b.json")
    again = {case.name: case.digest for case in cases(*blocks)}
    assert [name for name in found if again[name] != found[name].digest] == ["b.json"]


def test_a_methods_grid_gives_a_method_for_each_point():
    plan, home = suite("""methods = ["fast",
        { method = "mine.py:f", grid = { a = [1, 2], b = ["x"] } },
        { method = "mine.py:f", label = "mine", parameters = { b = "y" }, grid = { a = [3, 3] } }]
        [[instances]]
        sizes = [3]""")

    def listed(chosen):
        return {entry.label: entry.parameters for entry in lineup(plan, home, 1, chosen, [])}

    first = {f"mine.py:f (a={a}, b=x)": {"a": a, "b": "x"} for a in (1, 2)}
    assert listed(None) == {"fast": {}, **first, "mine (a=3)": {"b": "y", "a": 3}, "exact": {}}
    assert listed(["mine.py:f"]) == {**first, "exact": {}}
    imported = lineup(plan, home, 1, [cases], [])[0]
    assert (imported.label, imported.method) == ("cases", f"{Path(__file__).resolve()}:cases")
    with pytest.raises(wflopt.InputError, match="top level of a file"):
        listed([lambda instance, rng: [0]])


HUGE = "{ " + ", ".join(f"p{k} = {list(range(10))}" for k in range(12)) + " }"


@pytest.mark.parametrize(
    ("top", "block", "cause"),
    [
        (f"methods = [{{ method = 'mine.py:f', grid = {HUGE} }}]", "sizes = [3]", "the limit is"),
        ("", f"sizes = [3]\nfamilies = [{{ family = 'uniform', grid = {HUGE} }}]", "the limit is"),
        ("methods = [{ method = 'fast', grid = { a = [] } }]", "sizes = [3]", "grid.a"),
        ("methods = [{ method = 'fast', grid = { a = [1] } }]", "sizes = [3]", "'a'"),
        (
            "methods = [{ method = 'mine.py:f', parameters = { a = 1 }, grid = { a = [1] } }]",
            "sizes = [3]",
            "a is in both",
        ),
        ("methods = ['fast', 'fast']", "sizes = [3]", "the same label"),
        ("", "sizes = [3]\nfamilies = ['mine.py:careless']", "from its argument rng"),
        ("", "sizes = [3]\nconstraints = 'mine.py:moody'", "on the fleet alone"),
        (
            "",
            "sizes = [3]\nconstraints = 'mine.py:budget'",
            "no extra column 'energy'. It has none",
        ),
        ("", "sizes = [3]\nconstraints = 'budget'", "file.py:function"),
        ("", "sizes = [3]\nmin_devices = 3\nmax_devices = 2", "above max_devices"),
        (
            "",
            "sizes = [3]\nfamilies = [{family='uniform', label='a'}, {family='wide', label='a'}]",
            "two different instances",
        ),
        ("", "count = 3", "give sizes, or files"),
        ("", "files = ['c.csv']\nsizes = [3]", "sizes cannot go with them"),
        ("", "files = ['c.csv']", "c.csv has devices but no goal"),
        ("", "files = 'c.csv'", "files: must be a list, in square brackets"),
        ("", "sizes = [3]\nconstraint = 'f'", "instances.0: unknown key 'constraint'"),
        ("", "files = ['*.json']", "no file matches"),
        ("", "files = ['absent.json']", "absent.json"),
    ],
)
def test_a_bad_suite_is_refused_before_anything_is_written(command, top, block, cause):
    Path("home/c.csv").write_text("rate,upload_time\n1,1\n")
    Path("home/s.toml").write_text(f"{top}\n[[instances]]\n{block}")
    code, _, err = command("bench home/s.toml --out out")
    assert (code, Path("out").exists()) == (2, False)
    assert cause in err


def test_a_block_in_single_brackets_is_told_to_double_them(command):
    Path("s.toml").write_text("[instances]\nsizes = [3]")
    code, _, err = command("bench s.toml")
    assert code == 2
    assert "s.toml: write [[instances]] with double brackets" in err


def test_like_files_give_one_warning(command):
    for name in "ab":
        Path(f"{name}.csv").write_text("rate,upload_time,energy\n1,1,1\n")
    Path("s.toml").write_text(
        "methods = ['absent.py:f']\n[[instances]]\nfiles = ['*.csv']\nloads = [1]"
    )
    assert command("bench s.toml")[2].count("'energy'") == 1


def test_only_a_timeout_that_shows_slowness_drops_larger_sizes():
    def run(size, status="time_limit", method="m", setting="s", **more):
        same = {"problem": "iid", "family": "f", "seed": 0, "repeat": 0, "method_seed": 0}
        own = {"instance": f"{setting}/{size}", "method": method, "status": status, "size": size}
        return store.Record(**same, **own, **more, setting=setting, version="", fleet_digest="")

    def drops(*earlier):
        return store.Timeouts(True, earlier).drops(run(9))

    assert drops(run(4))
    assert not drops(run(4, setting="s, integer"))
    assert not drops(run(4, anytime=True))
    assert not drops(run(4), run(4, "no_schedule", "exact", infeasible=True))
