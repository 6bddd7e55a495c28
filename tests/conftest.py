import shutil
import signal

import pytest

from wflopt import Fleet, Instance, Weights
from wflopt.cli import main

# A shell starts a background job deaf to Ctrl-C, which some tests press.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture
def phones():
    """Four devices, of which the IID optimum leaves one out."""
    fleet = Fleet(
        [25.5, 1.25, 15.75, 40], [0.39, 2.4, 0.16, 0.28], [67, 313, 375, 120], name="abcd"
    )
    return Instance(fleet, "iid", Weights(100, 0.5))


@pytest.fixture
def command(capsys, tmp_path, monkeypatch):
    """Run the command line in a scratch folder. Returns the exit code, output and messages."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        words = [w for a in arguments for w in (a.split() if isinstance(a, str) else [str(a)])]
        with pytest.raises(SystemExit) as ending:
            main(words)
        return ending.value.code, *capsys.readouterr()

    return run


@pytest.fixture
def no_figures(monkeypatch):
    """For a quick report."""
    from wflopt.benchmarks.report import reporting

    monkeypatch.setattr(reporting, "figures", lambda *arguments: {})


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    assert chromium, "these tests need chromium on the PATH"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)
