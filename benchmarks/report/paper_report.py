"""The report on the suite `paper`: a table and a figure for each of the paper's Figs. 3-11."""

import json
import re
from pathlib import Path

import pandas as pd

from wflopt.benchmarks.archive import store
from wflopt.benchmarks.report.documents import Report
from wflopt.benchmarks.report.measures.scoring import FAILED
from wflopt.benchmarks.report.tables.cells import tally
from wflopt.benchmarks.report.tables.sections import Section
from wflopt.core.display import significant
from wflopt.core.tables import Table
from wflopt.files.text_files import reading
from wflopt.plots.labels import method_titles
from wflopt.plots.looks import Look, looks
from wflopt.plots.picture import Picture, Style, find_style
from wflopt.plots.scales import fit_axis

_FIGURES = {
    3: ("IID: the split of a total batch", "iid-batches", "round_time"),
    4: ("Non-IID: the split of a total batch", "noniid-batches", "objective"),
    5: ("Non-IID: the round time of those splits", "noniid-batches", "round_time"),
    6: ("Non-IID: the upload order", "orders", "objective"),
    7: ("IID: the total batch", "totals", "objective"),
    8: ("IID: the share of the objective that is time", "totals", "time_share"),
    9: ("IID selection: the objective", "selections", "objective"),
    10: ("IID selection: the round time", "selections", "round_time"),
    11: ("IID selection: the number selected", "selections", "selected"),
}


def paper_report(folder: Path, manifest: store.Manifest, style: str) -> Report:
    chosen = find_style(style)
    with reading(folder / store.POINTS) as file:
        runs = pd.DataFrame(json.load(file)["points"])
    runs["time_share"] = 1 - runs["loss"] / runs["objective"]
    look_of = looks(map(_method_of, runs["method"].unique()))
    tables, figures = [], {}
    for number, (title, experiment, measure) in _FIGURES.items():
        own = runs[runs["experiment"] == experiment]
        points = own.groupby(["method", "x"], sort=False)[measure]
        means = points.agg(pd.Series.mean, skipna=False).unstack(sort=False)
        x_name = "loss weight A" if experiment == "orders" else "total batch"
        y_name = measure.replace("_", " ")
        cells = points.apply(_cell).unstack(sort=False)
        rows = [[method, *texts] for method, texts in cells.fillna("-").iterrows()]
        caption = f"Fig. {number}. {title}"
        header = [f"{y_name} at {x_name}", *(f"{x:g}" for x in means.columns)]
        tables.append(Table(caption, header, rows))
        figure = _draw(means, look_of, chosen, x_name, y_name)
        figures[f"fig{number}"] = " ".join([f"{caption}.", *_notes(own, measure)]), figure
    facts, answer = manifest.description.split("\n"), Section("The experiments", [], tables)
    return Report("wflopt benchmark: the paper's Figs. 3-11", facts, runs, [answer], figures)


def _failures(values: pd.Series) -> str:
    return tally(values.isna().map({True: FAILED, False: None}))


def _cell(values: pd.Series) -> str:
    """No mean where a run failed, since that of the others would flatter the method."""
    return _failures(values) or significant(values.mean())


def _method_of(series: str) -> str:
    """The label of the method that a series shows, so that it gets that method's look."""
    series = series.removesuffix(" *")
    if whole := re.fullmatch(r"all (\d+) devices", series):
        return f"closed-form (n={whole[1]})"
    if best := re.fullmatch(r"true optimum among (\d+)", series):
        return f"exact (n={best[1]})"
    return {"true optimum": "exact", "Theorem 2": "closed-form"}.get(series, series)


def _series_title(series: str) -> str:
    name = series.removesuffix(" *")
    title = method_titles([name])[name]
    return title[0].upper() + title[1:] + series.removeprefix(name)


def _notes(runs: pd.DataFrame, measure: str) -> list[str]:
    notes = [f"Each point is a mean over {runs['seed'].nunique()} fleets."]
    failed = [
        f"{_series_title(series).removesuffix(' *')}, {counted}"
        for series, values in runs.groupby("method", sort=False)[measure]
        if (counted := _failures(values))
    ]
    if failed:
        notes.append(f"A point is left out if one of its runs failed: {'; '.join(failed)}.")
    if runs["method"].str.endswith(" *").any():
        notes.append("An asterisk marks a method that the paper does not claim here.")
    return notes


def _draw(
    means: pd.DataFrame, look_of: dict[str, Look], style: Style, x_name: str, y_name: str
) -> Picture:
    picture = Picture(style=style)
    (panel,) = picture.axes
    means = means.sort_index(axis="columns")
    keys = []
    for series, heights in means.iterrows():
        look = look_of[_method_of(series)]
        panel.plot(means.columns, heights, label=series, **picture.sized(look))
        keys.append((_series_title(series), look))
    fit_axis(panel.xaxis, means.columns, log=True)
    fit_axis(panel.yaxis, means, log=False if "share" in y_name else None)
    picture.label_panels(x_name[0].upper() + x_name[1:], y_name.capitalize())
    picture.add_legend(keys)
    return picture
