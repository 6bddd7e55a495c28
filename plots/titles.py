"""What a journal's reader sees in place of a method's or a problem's name in code."""

import re
from collections import Counter
from collections.abc import Iterable

from wflopt.plots.labels import Label
from wflopt.solvers.methods.registry import METHODS

PROBLEM_TITLES = {
    "iid": "IID data",
    "noniid": "Non-IID data, everyone",
    "noniid-select": "Non-IID data, with selection",
}
_FUNCTION = re.compile(r"(?:.*\.py|[\w.]+):(?P<function>\w+)", re.DOTALL)


def method_titles(labels: Iterable[str]) -> dict[str, str]:
    """By a sweep's label, a plain title. Methods that would share one keep their labels."""
    titles = {label: _title(label) for label in labels}
    uses = Counter(titles.values())
    return {label: title if uses[title] == 1 else label for label, title in titles.items()}


def _title(label: str) -> str:
    """A label that a user chose is left as it is."""
    parts = Label.of(label)
    name = parts.name
    if name in METHODS:
        name = METHODS[name].title or name
    elif place := _FUNCTION.fullmatch(name):
        name = place["function"].replace("_", " ").strip() or name
        name = name[0].upper() + name[1:]
    return str(Label(name, parts.settings))
