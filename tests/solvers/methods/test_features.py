"""An instance is never solved as if it lacked one of its features."""

from dataclasses import dataclass, replace

import pytest

from wflopt import METHODS, Instance, solve
from wflopt.solvers.base.options import Options
from wflopt.solvers.iid.exact import exact_iid
from wflopt.solvers.methods.exact import exact
from wflopt.solvers.methods.fast import fast


@dataclass(frozen=True)
class WithTolls(Instance):
    tolls: tuple = ()


@pytest.fixture
def tolled(phones):
    return WithTolls(phones.fleet, phones.problem, phones.goal, tolls=(1, 2, 3, 4))


def test_every_built_in_method_skips_a_feature_that_it_does_not_know(tolled):
    results = [solve(tolled, name) for name in METHODS]
    assert {result.status for result in results} == {"skipped"}
    assert solve(tolled).reason == "cannot honour tolls"
    assert solve(replace(tolled, tolls=())).status == "optimal"


@pytest.mark.parametrize("method", [exact, fast])
def test_no_search_takes_it_either(method, tolled):
    with pytest.raises(NotImplementedError, match="iid with tolls"):
        method(tolled, None, Options())


def test_a_search_that_is_called_directly_refuses_what_it_would_ignore(phones):
    with pytest.raises(NotImplementedError, match="iid with integer"):
        exact_iid(replace(phones, integer=True), Options())
