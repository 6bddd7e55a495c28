"""The command `export`: a suite's files, and their optima."""

import json
import math
from dataclasses import replace
from pathlib import Path

import pytest
from model_cases import highs_optimum, scip_optimum

import wflopt
from wflopt.benchmarks.suites import libraries

RULES = "wflopt.benchmarks.suites.energy"
SMALL = f"""
instances = [
    {{ sizes = [5], count = 1, loads = [100], total_batches = [50] }},
    {{ problem = "noniid", sizes = [4], count = 1, loads = [100], deadlines = [1e7] }},
    {{ problem = "noniid-select", sizes = [3], count = 1 }},
    {{ families = ["cell"], sizes = [3], count = 1, constraints = "{RULES}:budget" }},
    {{ families = ["cell"], sizes = [3], count = 1, costs = "{RULES}:cost", problem = "noniid" }},
    {{ sizes = [3], count = 1, integer = true, max_devices = 2 }},
    {{ files = ["none.json"] }},
]
"""
TINY = "{ sizes = [2], count = 1 }"


def optima(folder="out"):
    lines = [line.split() for line in Path(folder, "optima.solu").read_text().splitlines()]
    return {name: (kind, *map(float, value)) for kind, name, *value in lines}


def save_suite(*blocks):
    Path("s.toml").write_text(f"instances = [{', '.join(blocks)}]", encoding="utf-8")


def save_without_a_schedule(phones):
    idle = wflopt.Constraint("idle", batch=1, at_most=0)
    wflopt.write_instance(replace(phones, constraints=[idle]), "none.json")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("flags", "ending", "optimum_of"),
    [
        ("", "nl", scip_optimum),
        ("--format lp --cones", "lp", scip_optimum),
        ("--format mps --cones", "mps", scip_optimum),
        ("--format mps", "mps", lambda path: highs_optimum(path, mip_rel_gap=0)),
    ],
)
def test_a_plain_solver_finds_each_listed_optimum(flags, ending, optimum_of, command, phones):
    save_without_a_schedule(phones)
    Path("s.toml").write_text(SMALL)
    assert command("export s.toml --out out", flags)[0] == 0
    listed = optima()
    assert [kind for kind, *_ in listed.values()] == ["=opt="] * 8 + ["=inf="]
    assert set(listed) == {path.stem for path in Path("out").glob(f"*.{ending}")}
    for name, (_, *value) in listed.items():
        expected = pytest.approx(value[0] if value else math.inf, rel=2e-6)
        assert optimum_of(Path("out", f"{name}.{ending}")) == expected, name


def test_a_value_without_a_proof_is_only_the_best_known(command, phones):
    save_without_a_schedule(phones)  # There is no time to prove that.
    save_suite("{ sizes = [30], count = 1 }", "{ files = ['none.json'] }")
    command("export s.toml --out out --time-limit 1e-9")
    assert [(kind, len(value)) for kind, *value in optima().values()] == [
        ("=best=", 1),
        ("=unkn=", 0),
    ]


def test_a_library_gives_its_stored_results_under_safe_names(command):
    names = ["../a b", "A/B", "a-b-2", "手机", "NUL", "=opt= -0.5", "x" * 300]
    members = (f"{{ name = {json.dumps(name)}, family = 'uniform', size = 2 }}" for name in names)
    save_suite(*members)
    instance = wflopt.generate("uniform", 2)
    stored = libraries.BestKnown(
        digest=libraries.library_digest(instance), method="mine", seconds=0, order=[0]
    )
    libraries.write_results(Path("s.toml"), dict.fromkeys(names, stored))
    assert command("export s.toml --out out --format lp --cones")[0] == 0
    safe = ["a-b", "a-b-2", "a-b-2-2", "instance", "instance-nul", "opt-0_5", "x" * 120]
    assert optima() == dict.fromkeys(
        safe, ("=best=", pytest.approx(wflopt.evaluate(instance, [0])))
    )
    assert {path.stem for path in Path("out").iterdir()} == {*safe, "optima"}


def test_what_does_not_fit_is_named_and_the_rest_goes_on(command):
    constants = "xi = 0.5, smoothness = 1, strong_convexity = 0.5, step_size = 0.1, sigma = 1"
    run = f"{{ sizes = [2], count = 1, constants = {{ {constants}, rounds = 2 }} }}"
    save_suite(run, "{ problem = 'noniid', sizes = [2], count = 1 }", TINY)
    code, _, message = command("export s.toml --out out --method pyomo-textbook")
    whole_run, unfit, written, summary = message.splitlines()
    assert "1 of 3: left out iid/uniform/n=2" in whole_run
    assert "whole run" in whole_run
    assert "left out noniid/uniform/n=2" in unfit
    assert "does not fit" in unfit
    assert (code, len(optima()), "wrote" in written, "1 of 3" in summary) == (0, 1, True, True)
    save_suite(run)
    assert command("export s.toml --out other")[0] == 2


@pytest.mark.parametrize("name", ["optima.solu", "iid-uniform-n-2-load-100-seed-0.col"])
def test_nothing_is_replaced_without_force(name, command):
    save_suite("{ sizes = [2], count = 1, loads = [100] }")
    mine = Path("out", name)
    mine.parent.mkdir()
    mine.write_text("mine")
    code, _, message = command("export s.toml --out out")
    assert (code, "--force" in message, list(Path("out").iterdir())) == (2, True, [mine])
    assert command("export s.toml --out out --force")[0] == 0
    assert mine.read_text() != "mine"


def test_force_sets_aside_the_models_of_the_earlier_export(command):
    save_suite("{ sizes = [2], count = 2 }")
    command("export s.toml --out out")
    Path("out/mine.nl").write_text("mine")
    edited = Path("out", f"{next(iter(optima()))}.mps")
    edited.write_text("edited")
    save_suite(TINY)
    code, _, message = command("export s.toml --out out --force --format lp")
    (name,) = optima()
    left = {path.name for path in Path("out").iterdir()}
    assert (code, left) == (0, {f"{name}.lp", "mine.nl", "optima.solu", "kept"})
    assert Path("out/kept", edited.name).read_text() == "edited"
    assert "earlier export to out/kept" in message


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("s.toml --out out --format tex", "format"),
        ("s.toml --out out --method cvxpy", "only the pyomo"),
        ("s.toml --out out --method pyomoo", "formulation"),
        ("s.toml --out out --time-limit 0", "time_limit"),
        ("s.toml --out s.toml", "not a folder"),
        ("paper --out out", "no instances"),
        ("hrad --out out", "suite"),
    ],
)
def test_a_bad_request_writes_nothing(arguments, cause, command):
    save_suite(TINY)
    code, _, message = command("export", arguments)
    assert (code, cause in message, Path("out").exists()) == (2, True, False)
