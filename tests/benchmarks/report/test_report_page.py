"""The example of an evaluation, as its reader meets it: the page in Chromium, and the LaTeX."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from cases import ROOT
from stored_runs import FAILED, KILLED, PROOF, SKIPPED, costs, stored

from wflopt import bench, report
from wflopt.core import display

pytestmark = pytest.mark.slow
DESKTOP, PHONE = 1280, 390
PAPER = r"""\documentclass[journal]{IEEEtran}
\usepackage{booktabs,graphicx}
\begin{document}
Text.
%s
\end{document}
"""


@pytest.fixture(scope="module")
def evaluation(tmp_path_factory):
    """A smaller case of the example, moved away from the files that made it."""
    home = tmp_path_factory.mktemp("project")
    for path in (ROOT / "examples").glob("evaluation.*"):
        text = path.read_text(encoding="utf-8").replace("[5, 10, 20, 40, 80]", "[10, 20]")
        (home / path.name).write_text(text, encoding="utf-8")
    folder = bench(home / "evaluation.toml", out=home / "out", jobs=1)
    made = report(folder, against="greedy", style="ieee")
    moved = shutil.move(folder, tmp_path_factory.mktemp("referee") / "it's a sweep")
    shutil.rmtree(home)
    return made, Path(moved)


@pytest.fixture(params=[DESKTOP, PHONE])
def visit(browser, request):
    """Opens a folder's page without a network. No script may fail, or ask for another file."""
    context = browser.new_context(
        viewport={"width": request.param, "height": 800},
        offline=True,
        permissions=["clipboard-read", "clipboard-write"],
    )
    page, errors, requests = context.new_page(), [], []
    page.on("pageerror", lambda error: errors.append(error))
    page.on("request", lambda sent: requests.append(sent.url))

    def opened(folder):
        page.goto((folder / "report.html").as_uri())
        return page

    yield opened
    context.close()
    assert (errors, len(requests)) == ([], 1)


def copied(page, button):
    button.click()
    button.get_by_text("Copied").wait_for()
    return page.evaluate("navigator.clipboard.readText()")


def compiled(folder, body):
    """The log of a two-column paper with this text."""
    (folder / "paper.tex").write_text(PAPER % body, encoding="utf-8")
    for _ in range(2):  # The second pass resolves the references.
        done = subprocess.run(
            ["pdflatex", "-halt-on-error", "paper"], cwd=folder, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stdout
    return done.stdout


def test_the_first_screen_names_the_best_method(evaluation, visit):
    made, folder = evaluation
    gaps = made.runs[made.runs["method"] != "exact"].groupby("method")["gap"].mean()
    page = visit(folder)
    verdict = page.locator(".verdict")
    assert verdict.inner_text().startswith(f"{gaps.idxmin()} is best")
    box = verdict.bounding_box()
    assert box["y"] + box["height"] < 800
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_a_name_stays_beside_its_numbers(evaluation, visit):
    table = visit(evaluation[1]).locator("#iid-gap-to-the-optimum")
    row = table.locator("tbody tr").nth(1)
    row.locator("td").last.scroll_into_view_if_needed()
    name, last = row.locator("th").bounding_box(), row.locator("td").last.bounding_box()
    assert 0 <= name["x"] < name["x"] + name["width"] <= last["x"]
    assert last["x"] + last["width"] <= table.page.viewport_size["width"]


def test_a_copied_table_compiles(evaluation, visit, tmp_path):
    page = visit(evaluation[1])
    text = copied(page, page.locator("#iid-paired-tests-against-greedy .copy"))
    fragment = evaluation[1] / "tables/iid-paired-tests-against-greedy.tex"
    assert text + "\n" == fragment.read_text(encoding="utf-8")
    log = compiled(tmp_path, text + r"\ref{tab:iid-paired-tests-against-greedy}")
    assert "undefined" not in log


def test_the_worst_instances_command_gives_its_gap(evaluation, visit, tmp_path):
    page = visit(evaluation[1])
    worst = page.locator(".worst", has_text="temperature=0.1)").first
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    done = subprocess.run(
        copied(page, worst.locator(".copy")) + " --json",
        shell=True,
        cwd=tmp_path,
        env=os.environ | {"PATH": path},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    runs, gap = evaluation[0].runs, json.loads(done.stdout)["gap"]
    assert gap == pytest.approx(runs.loc[runs["method.temperature"] == 0.1, "gap"].max())
    assert worst.locator(".gap").inner_text() == display.significant_percent(gap)


def test_a_column_sorts_by_value_and_failures_do_not_help(visit, tmp_path):
    runs = {"exact": [PROOF] * 2, "quits": [costs(10), FAILED]}
    runs |= {name: [costs(cost)] * 2 for name, cost in (("b", 10.9), ("c", 130), ("a", 12))}
    report(stored(tmp_path, runs))
    table = visit(tmp_path).locator("#iid-the-methods-best-first")
    rising = ["exact", "b", "a", "c", "quits"]
    for heading, order in [
        ("method", sorted(rising)),
        ("mean gap", rising),
        ("mean gap", rising[::-1]),
    ]:
        table.get_by_role("button", name=heading).click()
        assert table.locator("tbody th").all_inner_texts() == order


def test_every_table_and_figure_fits_a_two_column_paper(evaluation, tmp_path):
    folder = shutil.copytree(evaluation[1], tmp_path / "copy")
    figures = [f"{name}.tex" for name in evaluation[0].figures]
    assert {"gap-by-temperature.tex", "convergence.tex", "runtime.tex"} <= set(figures)
    tables = [f"tables/{path.name}" for path in folder.glob("tables/*.tex")]
    log = compiled(folder, "\n".join(rf"\input{{{name}}}" for name in figures + tables))
    assert not re.search("Overfull|too large|multiply", log)
    subprocess.run(["pdflatex", "-halt-on-error", "tables"], cwd=folder, check=True)


@pytest.mark.usefixtures("no_figures")
def test_a_table_too_wide_and_too_long_for_a_page_is_set_in_parts(tmp_path):
    runs = {"exact": [PROOF] * 30} | {f"my_{k}&%": [costs(11 + k)] * 30 for k in range(60)}
    report(stored(tmp_path, runs, size=[5] * 30, family=[f"family {k}" for k in range(30)]))
    text = (tmp_path / "tables/iid-mean-gap-by-family.tex").read_text(encoding="utf-8")
    assert all(f"family {k} " in text for k in range(30))
    assert not re.search("Overfull|too large|multiply", compiled(tmp_path, text))


@pytest.mark.usefixtures("no_figures")
def test_long_names_are_folded_and_stay_beside_their_numbers(tmp_path):
    names = [f"iid/{'My family, ' * 12}/{'x' * 150}/{k}" for k in range(3)]
    runs = {"exact": [PROOF] * 3} | {f"{'long name ' * 9}{k}": [costs(11)] * 3 for k in range(8)}
    report(stored(tmp_path, runs, instance=names, family=names))
    worst, families = (
        (tmp_path / f"tables/iid-{name}.tex").read_text(encoding="utf-8")
        for name in ("the-worst-instances", "mean-gap-by-family")
    )
    assert worst.count("method & gap & instance & seed") == worst.count(r"\toprule")
    assert worst.count("x") >= 8 * 3 * 150
    # Left at their own size, so that one which would be shrunk is too wide.
    unshrunk = r"\renewcommand{\resizebox}[3]{#3}"
    assert not re.search("Overfull|too large", compiled(tmp_path, unshrunk + worst + families))


@pytest.mark.usefixtures("no_figures")
def test_a_long_cell_does_not_push_the_mean_gaps_out_of_view(visit, tmp_path):
    runs = {"exact": [PROOF] * 4, "mine": [costs(11), FAILED, KILLED, SKIPPED]}
    report(stored(tmp_path, runs))
    page = visit(tmp_path)
    box = page.locator("#iid-the-methods-best-first tbody td").first.bounding_box()
    assert box["x"] + box["width"] <= page.viewport_size["width"]
