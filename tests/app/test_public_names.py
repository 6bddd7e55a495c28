"""Every public name has a type that editors can see, and a docstring whose example runs."""

import ast
import doctest
import inspect
import re
from enum import Enum
from importlib import import_module
from itertools import pairwise
from pathlib import Path

import pytest

import wflopt
from wflopt.solvers.run.comparison import SolveOptions

STUB = ast.parse(Path(wflopt.__file__).with_suffix(".pyi").read_text(encoding="utf-8"))
TYPED = {alias.asname: (line.module, alias.name) for line in STUB.body for alias in line.names}
every_name = pytest.mark.parametrize("name", wflopt.__all__)


def docstring(name):
    """A table cannot carry one, so its docstring is the text below its assignment."""
    value = getattr(wflopt, name)
    if callable(value):
        return inspect.cleandoc(value.__doc__ or "")
    module = ast.parse(inspect.getsource(import_module(TYPED[name][0])))
    for statement, following in pairwise(module.body):
        if re.match(rf"{name}\b", ast.unparse(statement)) and isinstance(following, ast.Expr):
            return following.value.value
    return ""


def sections(name):
    summary, *rest = re.split(r"^(\w+)\n-{3,}\n", docstring(name), flags=re.M)
    return {"summary": summary, **dict(zip(rest[::2], rest[1::2], strict=True))}


def described(section):
    """The names of the entries that have an indented description."""
    heads = re.findall(r"^([\w*, ]+?)(?: : .*)?\n    \S", section, flags=re.M)
    return [name.lstrip("*") for head in heads for name in head.split(", ")]


def parameters(value):
    if isinstance(value, type) and issubclass(value, Enum):
        return list(value.__members__)
    if not callable(value) or (isinstance(value, type) and issubclass(value, Exception)):
        return []
    return list(inspect.signature(value).parameters)


def test_the_typed_names_are_the_names_at_run_time():
    assert set(TYPED) == set(wflopt.__all__)
    for name, (module, original) in TYPED.items():
        assert getattr(import_module(module), original) is getattr(wflopt, name)


def test_the_typed_options_of_compare_are_the_keywords_of_solve():
    assert ["instance", "method", *SolveOptions.__annotations__] == parameters(wflopt.solve)


@every_name
def test_the_docstring_describes_each_parameter_and_what_is_returned(name):
    value, parts = getattr(wflopt, name), sections(name)
    assert parts["summary"].strip()
    assert described(parts.get("Parameters", parts.get("Attributes", ""))) == parameters(value)
    if inspect.isfunction(value) and inspect.signature(value).return_annotation is not None:
        assert "Returns" in parts


@every_name
def test_the_example_runs(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    text = sections(name).get("Examples", "")
    example = doctest.DocTestParser().get_doctest(text, {}, name, None, 0)
    assert any(f"wflopt.{name}" in step.source for step in example.examples)
    assert doctest.DocTestRunner(verbose=False).run(example).failed == 0
