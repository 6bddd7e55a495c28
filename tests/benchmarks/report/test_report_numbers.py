"""Each mean, difference and curve of a report, worked out again from its results.csv."""

import csv
import re
from collections import defaultdict
from statistics import fmean

import numpy as np
import pytest
from uneven_sweep import uneven_sweep

import wflopt
from wflopt.plots.labels import PROBLEM_TITLES

COLUMN_OF = {"number of devices": "size", "load": "load", "family": "family", "setting": "setting"}


class Results:
    def __init__(self, folder):
        with (folder / "results.csv").open(encoding="utf-8", newline="") as file:
            self.rows = list(csv.DictReader(file))
        self.of = defaultdict(list)
        for row in self.rows:
            row |= {"size": float(row["size"]), "load": float(row["setting"].partition("=")[2])}
            self.of[row["problem"], row["method"]].append(row)

    def gaps(self, problem, method, column="gap", **where):
        """None for a run without a result."""
        rows = [r for r in self.of[problem, method] if all(r[k] == v for k, v in where.items())]
        return [float(row[column]) if row[column] else None for row in rows]

    def mean(self, *whose, **where):
        return fmean(gap for gap in self.gaps(*whose, **where) if gap is not None)


def assert_shows(text, share):
    """To its three digits."""
    figure = re.match(r"<?-?[\d,.]+", text)[0]
    if figure.startswith("<"):
        assert 0 < share < 1e-6
    else:
        assert float(figure.replace(",", "")) / 100 == pytest.approx(share, rel=0.00501, abs=1e-12)


def method_of(label):
    titles = {method.title: name for name, method in wflopt.METHODS.items()}
    return titles.get(label := label.removesuffix(" *"), label)


def shown_in_table(table, results):
    """Each cell that holds a mean or a difference, with what it should be."""
    problem, subject = table.title.split(": ")
    for label, *cells in table.rows:
        for heading, cell in zip(table.header[1:], cells, strict=True):
            method = method_of(label)
            if subject.startswith("mean gap by"):
                column, level = COLUMN_OF[subject.removeprefix("mean gap by ")], heading
                if table.header[0] != "method":  # The table is turned.
                    method, level = method_of(heading), label
                where = {
                    column: float(level.replace(",", "")) if column in ("size", "load") else level
                }
                if cell.startswith(("no result", "- (")):
                    assert None in results.gaps(problem, method, **where)
                else:
                    yield cell, results.mean(problem, method, **where)
            elif heading.startswith("mean gap"):
                yield cell, results.mean(problem, method)
            elif heading == "controllable":
                yield cell, results.mean(problem, method, "controllable_gap")
            elif heading.startswith("mean difference") and "without a result" not in cell:
                against = subject.removeprefix("paired tests against ")
                yield cell, results.mean(problem, method) - results.mean(problem, against)


def shown_in_sentences(problem, text, results):
    standing = r"(?:^|Next is )(\S+?),? (?:is best[^,]*, )?with a mean gap of (\S+)%"
    for method, mean in re.findall(standing, text):
        yield mean, results.mean(problem, method)
    margin = r"^(\S+) (?:beats|is not shown to beat) (\S+) .* is (lower|higher) by (\S+) points"
    for method, other, side, points in re.findall(margin, text):
        difference = results.mean(problem, method) - results.mean(problem, other)
        yield points, difference if side == "higher" else -difference


def drawn_in_figures(made, results):
    """Each point of a curve along an axis, and the end of each curve over time."""
    problems = {title: problem for problem, title in PROBLEM_TITLES.items()}
    for name, column in {"gap": "size", "gap-by-load": "load", "convergence": None}.items():
        if name not in made.figures:
            continue
        for panel in made.figures[name][1].axes:
            problem = problems[re.sub(r"^\(.\) ", "", panel.get_title())]
            for line in panel.get_lines():
                if (problem, method := line.get_label()) not in results.of:
                    continue
                points = line.get_xydata()
                for x, height in points if column else points[-1:]:
                    gaps = results.gaps(problem, method, **({column: x} if column else {}))
                    if not np.isnan(x):
                        yield height, np.nan if None in gaps else fmean(gaps)


def numbers_checked(made):
    results = Results(made.folder)
    shown = [pair for table in made.tables for pair in shown_in_table(table, results)]
    sentences = [(answer.heading, answer.sentences) for answer in made.answers]
    for title, texts in [*sentences, *made.findings.items()]:
        for text in texts:
            shown += shown_in_sentences(title.partition(":")[0], text, results)
    for text, share in shown:
        assert_shows(text, share)

    exact = list(drawn_in_figures(made, results))
    with (made.folder / "paired.csv").open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file):
            if row["failed_alone"] == row["against_failed_alone"] == "0":
                own, other = (results.mean(row["problem"], row[k]) for k in ("method", "against"))
                exact.append((float(row["mean_difference"]), own - other))
    found, right = np.array(exact).T
    assert found == pytest.approx(right, rel=1e-9, abs=1e-12, nan_ok=True)
    return len(shown) + len(exact)


def test_draws_of_unequal_size_change_no_weight(tmp_path):
    assert numbers_checked(wflopt.report(uneven_sweep(tmp_path, troubled=False))) == 40


@pytest.mark.slow
def test_the_default_report(tmp_path):
    assert numbers_checked(wflopt.report(wflopt.bench(out=tmp_path))) > 550
