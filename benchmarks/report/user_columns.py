"""The columns of results.csv whose names are a user's: parameters, and a method's statistics."""

import json
from collections.abc import Collection
from typing import Any

import pandas as pd

from wflopt.benchmarks.archive.store import Manifest, Record
from wflopt.benchmarks.report.measures.run_table import MODEL_STATS, is_number, is_users, keys_of


def with_user_columns(
    runs: pd.DataFrame, manifest: Manifest, records: list[Record]
) -> pd.DataFrame:
    """Parameters are `method.NAME` and `family.NAME`. A statistic keeps its own name, or is
    `stats.NAME` where another column has that."""
    by_key = {record.key: record for record in records}
    records = [by_key[key] for key in keys_of(runs)]
    columns = _columns([record.method_parameters for record in records], "method.")
    columns |= _columns([record.family_parameters for record in records], "family.")
    stats = _columns([_users_stats(record, manifest) for record in records])
    for name, values in stats.items():
        columns[_unused(name, taken={*runs, *columns}, others=stats)] = values
    return pd.concat([runs, pd.DataFrame(columns, index=runs.index)], axis="columns")


def _users_stats(record: Record, manifest: Manifest) -> dict[str, Any]:
    """Less the numbers that have a column already, as those of a model do."""
    if not is_users(record.method, manifest):
        return {}
    return {
        name: value
        for name, value in record.stats.items()
        if name not in MODEL_STATS or not (value is None or is_number(value))
    }


def _columns(rows: list[dict[str, Any]], prefix: str = "") -> dict[str, pd.Series]:
    names = dict.fromkeys(name for row in rows for name in row)
    return {prefix + name: _column([row.get(name) for row in rows]) for name in names}


def _column(values: list[Any]) -> pd.Series:
    """Whole numbers stay whole beside an empty cell, and a list is written as JSON."""
    cells = [json.dumps(value) if isinstance(value, list | dict) else value for value in values]
    column = pd.Series(cells, dtype=object)
    if all(cell is None or is_number(cell) for cell in cells):
        return column.convert_dtypes()
    return column


def _unused(name: str, taken: Collection[str], others: Collection[str]) -> str:
    if name.strip() and name not in taken:
        return name
    name = f"stats.{name}"
    while name in taken or name in others:
        name = f"stats.{name}"
    return name
