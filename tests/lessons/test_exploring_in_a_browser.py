"""`explore` as a student meets it: in JupyterLab, in Chromium."""

import json
import os
import subprocess
import sys
import time
from dataclasses import replace

import nbformat
import pytest
from playwright.sync_api import expect

import wflopt
from wflopt.core import display

pytestmark = pytest.mark.slow
TEN_PHONES = "wflopt.generate('lognormal', 10, load=100)"
PATIENCE = 120_000
"""Milliseconds, for a first start that compiles."""


@pytest.fixture
def lab(tmp_path):
    """The address of a notebook that calls `explore`, on a server with settings of its own."""
    cell = nbformat.v4.new_code_cell(f"import wflopt\nwflopt.explore({TEN_PHONES})")
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
    nbformat.write(nbformat.v4.new_notebook(cells=[cell], metadata=kernel), tmp_path / "live.ipynb")
    folders = {f"JUPYTER_{kind}_DIR": str(tmp_path) for kind in ("CONFIG", "DATA", "RUNTIME")}
    flags = ["--no-browser", "--allow-root", "--ip=127.0.0.1", "--port=0"]
    offline = ["--LabApp.news_url=None", "--LabApp.extension_manager=readonly"]
    offline += ["--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate"]
    command = [sys.executable, "-m", "jupyterlab", *flags, *offline]
    with subprocess.Popen(command, cwd=tmp_path, env=os.environ | folders) as server:
        try:
            # The server writes this page after the file with its address.
            while not any(tmp_path.glob("jpserver-*-open.html")):
                assert server.poll() is None
                time.sleep(0.1)
            found = json.loads(next(tmp_path.glob("jpserver-*.json")).read_text())
            yield f"{found['url']}lab/tree/live.ipynb?token={found['token']}"
        finally:
            server.terminate()


def run_the_cell(browser, address):
    page = browser.new_page(viewport={"width": 1400, "height": 900})
    page.set_default_timeout(PATIENCE)
    page.goto(address)
    page.get_by_text("| Idle").wait_for()
    page.locator(".jp-Cell .cm-content").click()
    page.keyboard.press("Control+Enter")
    page.locator("img.widget-image").wait_for()
    return page


def test_moving_a_slider_redraws_the_schedule(browser, lab):
    page = run_the_cell(browser, lab)
    picture, table = page.locator("img.widget-image"), page.locator(".widget-html")
    instance = eval(TEN_PHONES)
    before = picture.screenshot()
    expect(table).to_contain_text(display.objective(wflopt.solve(instance).objective))

    page.get_by_role("slider").first.hover()
    page.mouse.down()
    page.mouse.move(1399, 300)  # Past the slider's end, which is 49,000.
    page.mouse.up()

    goal = replace(instance.goal, loss_weight=49_000)
    best = wflopt.solve(replace(instance, goal=goal))
    expect(table).to_contain_text(display.objective(best.objective), timeout=20_000)
    expect(picture).to_have_js_property("complete", True)
    assert picture.evaluate("image => image.naturalWidth") > 0
    assert picture.screenshot() != before
