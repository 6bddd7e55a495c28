"""The built-in library: every result is checked, and a sample of the optima is proved again."""

import tomllib

import pytest
from cases import ROOT

import wflopt
from wflopt.benchmarks.library.__main__ import library_table
from wflopt.benchmarks.suites.cases import library_cases
from wflopt.benchmarks.suites.libraries import read_members, read_results

LIBRARY = ROOT / "benchmarks/suites/hard/library.toml"
MOST_ENUMERATED = 7
LARGER = ("correlated-3000", "proportional-200", "alike-300", "caps-select-20", "whole-iid-20")
LARGER += ("caps-noniid-40", "classes-fast")


@pytest.fixture(scope="module")
def stored():
    """Making a result checks its digest, its schedule, and its bound against that schedule."""
    return {case.name: case.best_known.result(case.make()) for case in library_cases(LIBRARY)}


def assert_proved_again(result, method):
    again = wflopt.solve(result.instance, method, time_limit=600)
    assert (result.status, again.status) == ("optimal", "optimal")
    assert result.controllable == pytest.approx(again.controllable, rel=1e-9)


def test_each_problem_has_optima_and_one_has_an_open_instance(stored):
    kinds = {(result.problem, result.status.value) for result in stored.values()}
    optima = {(problem, "optimal") for problem in ("iid", "noniid", "noniid-select")}
    assert kinds == optima | {("noniid", "feasible")}
    assert list(stored) == list(read_results(LIBRARY))


def test_enumeration_proves_the_small_optima_again(stored):
    small = [one for one in stored.values() if len(one.instance.fleet) <= MOST_ENUMERATED]
    assert len(small) >= 15
    for result in small:
        assert_proved_again(result, "enumerate")


@pytest.mark.slow
@pytest.mark.parametrize("name", LARGER)
def test_exact_proves_larger_optima_again(stored, name):
    assert_proved_again(stored[name], "exact")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "method"),
    [("budget-greedy", "greedy"), ("energy-cost-algorithm2", "algorithm2-corrected")],
)
def test_the_rule_or_cost_is_what_defeats_the_method(stored, name, method):
    variant = stored[name].instance
    plain = variant.without_rules_or_costs()
    assert wflopt.solve(plain, method).objective == pytest.approx(wflopt.solve(plain).objective)
    assert wflopt.solve(variant, method).objective > 1.03 * stored[name].objective


def test_the_page_sums_up_the_library(stored):
    page = (ROOT / "docs/hard.md").read_text(encoding="utf-8")
    is_open = {name: result.status != "optimal" for name, result in stored.items()}
    assert f"Of the {len(stored)} instances, {sum(is_open.values())} is open." in page
    assert library_table(LIBRARY).markdown().count("open: ") == sum(is_open.values())
    assert f"{LIBRARY.relative_to(ROOT).as_posix()} --list" in page
    for kind in (
        "correlated-",
        "proportional-",
        "alike-",
        "caps-iid",
        "caps-noniid",
        "caps-select",
    ):
        sizes = {name: len(stored[name].instance.fleet) for name in stored if name.startswith(kind)}
        most_proved = max(size for name, size in sizes.items() if not is_open[name])
        open_sizes = [size for name, size in sizes.items() if is_open[name]]
        fewest_open = f"{min(open_sizes):,}" if open_sizes else "none"
        assert f"| {most_proved:,} | {fewest_open} |" in page


def test_the_wheel_gets_every_file_and_no_spare_one():
    settings = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
    patterns = settings["tool"]["setuptools"]["package-data"]["*"]
    packed = {path for pattern in patterns for path in (ROOT / "benchmarks").glob(pattern)}
    files = set(LIBRARY.parent.iterdir())
    assert files <= packed
    named = {member.file for member in read_members(LIBRARY) if member.file}
    assert {path.name for path in files} == named | {"library.toml", "library.known.json"}
    assert sum(path.stat().st_size for path in files) < 300_000


@pytest.mark.slow
def test_the_suite_runs_a_users_method_without_exact(tmp_path, no_figures):
    (tmp_path / "mine.py").write_text(
        "def f(instance, rng):\n    return range(len(instance.fleet))"
    )
    folder = wflopt.bench("hard", methods=[f"{tmp_path}/mine.py:f"], out=tmp_path / "out")
    report = wflopt.report(folder)
    members = len(read_members(LIBRARY))
    assert report.runs["method"].value_counts().to_dict() == {
        "known": members,
        "mine.py:f": members,
    }
    assert report.alerts == []
