"""One thing that a sweep varies, and where each run lies along it."""

from dataclasses import dataclass, field

import pandas as pd

from wflopt.plots.labels import Label
from wflopt.plots.scales import Level

MOST_CHANGE_OF_MIX = 0.1
"""Two points are comparable if at most this share of their instances differ in kind. So a few
instances without a schedule do not break a curve."""
_KIND = ("family", "size", "setting")


@dataclass(frozen=True)
class Axis:
    key: str
    """What `--x` calls it."""
    name: str
    """As a suite spells it."""
    column: str
    """The column that decides a run's value: size, setting, method or family."""
    values: dict[str | int, Level] = field(repr=False)
    """By what that column holds. A run that is not listed has no value."""

    @classmethod
    def of_size(cls, runs: pd.DataFrame) -> "Axis":
        return cls("size", "size", "size", {size: float(size) for size in runs["size"].unique()})

    @property
    def title(self) -> str:
        if self.column == "size":
            return "number of devices"
        words = self.name.replace("_", " ")
        if self.key == self.name:
            return words
        return f"{words} of the {self.column}"

    def levels(self, runs: pd.DataFrame) -> list[Level]:
        """The values in these runs: numbers in rising order, then texts as they come."""
        found = dict.fromkeys(
            self.values[k] for k in runs[self.column].unique() if k in self.values
        )
        texts = [value for value in found if isinstance(value, str)]
        return [*sorted(value for value in found if not isinstance(value, str)), *texts]

    def places(self, runs: pd.DataFrame, levels: list[Level]) -> pd.Series:
        """For each run, the index of its value among the levels, or -1."""
        index = {level: place for place, level in enumerate(levels)}
        by_cell = {cell: index[value] for cell, value in self.values.items() if value in index}
        return runs[self.column].map(by_cell).fillna(-1).astype(int)

    def curve_of(self, method: str) -> str:
        """A label that is the same for the methods that differ only along this axis."""
        if self.column == "method" and method in self.values:
            return str(Label.of(method).with_setting(self.name, "any"))
        return method

    def with_curves(self, runs: pd.DataFrame) -> pd.DataFrame:
        """The runs on instances that have a value, each with its `curve`."""
        if self.column != "method":
            runs = runs[runs[self.column].isin(list(self.values))]
        curves = {method: self.curve_of(method) for method in runs["method"].unique()}
        return runs.assign(curve=runs["method"].map(curves))

    def breaks(self, runs: pd.DataFrame, levels: list[Level]) -> list[int]:
        """The places whose instances are of other families, sizes or settings than those of the
        place before, so that a line between the two would show more than this axis."""
        if self.column == "method":  # All methods meet the same instances.
            return []
        instances = runs.drop_duplicates("instance")
        rest = instances[self.column].map({cell: self._rest_of(cell) for cell in self.values})
        kind = [rest, *(instances[column] for column in _KIND if column != self.column)]
        kinds = instances.groupby(kind, sort=False).ngroup()
        mixes = {
            place: own.value_counts(normalize=True, sort=False)
            for place, own in kinds.groupby(self.places(instances, levels))
            if place >= 0
        }
        return [
            place
            for place, mix in mixes.items()
            if place - 1 in mixes
            and mix.sub(mixes[place - 1], fill_value=0).abs().sum() / 2 > MOST_CHANGE_OF_MIX
        ]

    def _rest_of(self, cell: str | int) -> str:
        """What the cell says besides the value."""
        if self.column == "family":
            return str(Label.of(str(cell)).without(self.name))
        return str(cell).partition(", ")[2]  # A setting's variant, and nothing of a size.
