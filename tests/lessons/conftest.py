import logging
from functools import partial

import pytest

from wflopt.lessons import grade


@pytest.fixture(autouse=True)
def quick_checks(request, monkeypatch):
    """Only the slow tests start a process for each check of a heuristic."""
    if not request.node.get_closest_marker("slow"):
        monkeypatch.setattr(grade, "Runner", partial(grade.Runner, here=True))


@pytest.fixture
def no_warnings(caplog, recwarn):
    """Pyomo warns through its log, and the other libraries through `warnings`."""
    yield
    assert not [r for r in caplog.get_records("call") if r.levelno >= logging.WARNING]
    assert not [w for w in recwarn if issubclass(w.category, (RuntimeWarning, UserWarning))]
