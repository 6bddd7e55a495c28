"""The audit compares the numbers of a report, whoever wrote them."""

import shutil
from pathlib import Path

import pytest
from uneven_sweep import uneven_sweep

import wflopt

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("no_figures")]
FIRST_REPORT = Path(__file__).parents[2] / "files/first_report"
PAIRED = "tables/iid-paired-tests-against-greedy.tex"


@pytest.fixture(params=["today", "0.1.0"])
def folder(request, tmp_path):
    """With a report, but without its index."""
    uneven_sweep(tmp_path, troubled=True)
    if request.param == "0.1.0":
        return shutil.copytree(FIRST_REPORT, tmp_path, dirs_exist_ok=True)
    wflopt.report(tmp_path, against="greedy")
    (tmp_path / "report.json").unlink()
    return tmp_path


def false_files(folder):
    """The runs are made up, so the findings on them are beside the point."""
    return [finding.file for finding in wflopt.audit(folder, sample=0).findings if finding.file]


def change(path, true, false):
    text = path.read_text(encoding="utf-8")
    assert true in text
    path.write_text(text.replace(true, false), encoding="utf-8")


def test_an_honest_report_passes_in_a_users_own_words(folder):
    change(folder / PAIRED, r"\caption{", "% 12 of mine\n" r"\caption{Table 3. ")
    change(folder / PAIRED, "mine &", r"\textbf{mine} &")
    change(folder / "tables.md", "## In detail", "## Appendix 2")
    assert false_files(folder) == []


@pytest.mark.parametrize(
    ("name", "true", "false"),
    [
        ("paired.csv", ",worse,", ",better,"),
        ("paired.csv", "iid,mine,greedy,2", "iid,mine,greedy,1"),
        (PAIRED, "better", "worse"),
        ("tables.md", "| 5.00%", "| 4.00%"),
        ("tables.md", "mine is best", "greedy is best"),
        ("report.html", ">2.00%", ">1.00%"),
        ("report.html", "mine beats greedy", "greedy beats mine"),
        ("report.html", r"&amp; 2.00\%", r"&amp; 1.00\%"),
    ],
)
def test_a_forged_table_or_verdict_is_named(folder, name, true, false):
    change(folder / name, true, false)
    assert false_files(folder) == [name]


def test_a_table_under_another_name_is_still_compared(folder):
    change(folder / PAIRED, "tab:iid-paired-tests-against-greedy", "tab:mine")
    assert false_files(folder) == []
    change(folder / PAIRED, "better", "worse")
    assert false_files(folder) == [PAIRED]


def test_a_table_in_a_journals_style_is_still_compared(folder):
    change(folder / PAIRED, "tab:iid-paired-tests-against-greedy", "tab:mine")
    change(folder / PAIRED, "{tabular}", "{tabular*}")
    change(folder / PAIRED, "verdict", "Verdict")
    assert false_files(folder) == []
    change(folder / PAIRED, "better", "worse")
    assert false_files(folder) == [PAIRED]


def test_a_table_that_cannot_be_read_is_named_as_not_checked(folder):
    change(folder / PAIRED, "{tabular}", "{tblr}")
    assert f"tables unlike ours, in {PAIRED}" in str(wflopt.audit(folder, sample=0))
