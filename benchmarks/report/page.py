"""The report as one HTML file that needs no network."""

import base64
import re
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

import jinja2

from wflopt.benchmarks.report.measures.run_table import FAILED, PENDING, SKIPPED, TIMED_OUT
from wflopt.benchmarks.report.tables.cells import NO_RESULT
from wflopt.core.display import printable

if TYPE_CHECKING:
    from wflopt.benchmarks.report.documents import Report

_TEMPLATES = Path(__file__).parent / "templates"
_FIRST_NUMBER = re.compile(r"(?:[<>] ?|at least )?(-?\d[\d,]*(?:\.\d+)?(?:e[+-]\d+)?)")
_MISSING_RUNS = (NO_RESULT, FAILED, TIMED_OUT, SKIPPED, PENDING)


def page(report: "Report", pictures: Mapping[str, bytes]) -> str:
    """`pictures` has each figure as a PNG."""
    pages = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_TEMPLATES),
        autoescape=True,
        trim_blocks=True,
        undefined=jinja2.StrictUndefined,
    )
    pages.filters.update(printable=printable, sort_key=sort_key)
    encoded = {name: base64.b64encode(png).decode() for name, png in pictures.items()}
    return pages.get_template("report.html").render(report=report, pictures=encoded)


def sort_key(cell: str) -> str:
    """A group and a number. A figure that lacks runs sorts after those that have them all."""
    number = _FIRST_NUMBER.match(cell)
    if number is None:
        return "2 0"
    lacks_runs = any(cause in cell for cause in _MISSING_RUNS)
    return f"{int(lacks_runs)} {number[1].replace(',', '')}"
