"""Each model, its twin in the other tool, its docstring and the docs all state the same rows."""

import subprocess
import sys
from dataclasses import replace

import pytest
from cases import KINDS, ROOT, random_instance

import wflopt
from wflopt.formulations.catalogue import VARIANTS, Tool
from wflopt.formulations.cvxpy import convex
from wflopt.formulations.mathematics import mathematics

FORMULATIONS = {each.name: each for variant in VARIANTS for each in variant.formulations}


def assert_the_mathematics_names_every_row(instance):
    for variant in VARIANTS:
        method = "cvxpy" + variant.suffix
        if wflopt.METHODS[method].why_unfit(instance) is None:
            described = wflopt.describe_model(instance, method)
            assert set(described.rows) == {name for name, size in described.sizes.items() if size}
            built = wflopt.build_model(instance, method, dominance=True)
            assert set(built.rows) == set(described.rows)
            assert sum(map(len, built.rows.values())) == len(built.constraints)


@pytest.mark.parametrize(("problem", "goal"), KINDS)
@pytest.mark.parametrize("caps", [False, True])
def test_the_mathematics_names_every_row_of_both_tools(problem, goal, caps):
    assert_the_mathematics_names_every_row(random_instance(1, problem, 6, goal, caps))


def test_the_docs_hold_each_models_mathematics():
    pages = [ROOT / "docs/formulations.md", *ROOT.glob("docs/models-*.md")]
    text = "\n".join(page.read_text(encoding="utf-8") for page in pages)
    for module in (convex, *(each.module(Tool.PYOMO) for each in FORMULATIONS.values())):
        _heading, rows = mathematics(module).markdown().split("\n\n", 1)
        # The blank line shows that the page's table has no further row.
        assert rows + "\n" in text + "\n", f"No page has these rows:\n\n{rows}"


def test_help_and_an_exact_solve_import_neither_tool():
    script = """
import contextlib, sys, wflopt
from wflopt.cli import main
with contextlib.suppress(SystemExit):
    main(["--help"])
print(wflopt.solve(wflopt.generate(size=5)).status, {"pyomo", "cvxpy"} & set(sys.modules))
"""
    ended = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert ended.stdout.endswith("optimal set()\n"), ended.stderr


@pytest.mark.parametrize(("problem", "goal"), KINDS)
def test_the_mathematics_names_every_row_under_constraints(problem, goal):
    plain = random_instance(1, problem, 4, goal)
    for row in ({"selected": 1, "at_most": 4}, {"batch": {0: 1, 1: -1}, "at_least": 0}):
        instance = replace(plain, constraints=[wflopt.Constraint("mine", **row)])
        assert_the_mathematics_names_every_row(instance)
