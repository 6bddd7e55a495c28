"""A label such as `anneal (temperature=0.1, steps=50)`, and the title that a reader sees for it.

A label is taken apart only to word or to colour it. The values of parameters come from fields.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from wflopt.solvers.methods.registry import METHODS

PROBLEM_TITLES = {
    "iid": "IID data",
    "noniid": "Non-IID data, everyone",
    "noniid-select": "Non-IID data, with selection",
}
_FUNCTION = re.compile(r"(?:.*\.py|[\w.]+):(?P<function>\w+)", re.DOTALL)
_KEY = r"[^=(),]+"
_LABEL = re.compile(rf"(?P<name>.*?) \((?P<settings>{_KEY}=.*)\)", re.DOTALL)
_BETWEEN_SETTINGS = re.compile(rf", (?={_KEY}=)")


@dataclass(frozen=True)
class Label:
    name: str
    settings: tuple[str, ...] = ()
    """Each is `key=value`."""

    @classmethod
    def of(cls, text: str) -> "Label":
        if parts := _LABEL.fullmatch(text):
            return cls(parts["name"], tuple(_BETWEEN_SETTINGS.split(parts["settings"])))
        return cls(text)

    def without(self, key: str) -> "Label":
        kept = (setting for setting in self.settings if not setting.startswith(f"{key}="))
        return Label(self.name, tuple(kept))

    def with_setting(self, key: str, value: str) -> "Label":
        return Label(self.name, (*self.without(key).settings, f"{key}={value}"))

    def __str__(self) -> str:
        return f"{self.name} ({', '.join(self.settings)})" if self.settings else self.name


def labelled(name: str, parameters: Mapping[str, object]) -> str:
    return str(Label(name, tuple(f"{key}={value}" for key, value in parameters.items())))


def grids(labels: Iterable[str]) -> dict[str, list[str]]:
    """By name, the labels that have it: the bare name first, and the rest in their order."""
    by_name = defaultdict(list)
    for label in dict.fromkeys(labels):
        by_name[Label.of(label).name].append(label)
    return {name: sorted(own, key=lambda label: label != name) for name, own in by_name.items()}


def method_titles(labels: Iterable[str]) -> dict[str, str]:
    """By a sweep's label, a plain title. Methods that would share one keep their labels."""
    titles = {label: _title(Label.of(label)) for label in labels}
    uses = Counter(titles.values())
    return {label: title if uses[title] == 1 else label for label, title in titles.items()}


def _title(label: Label) -> str:
    """A label that a user chose is left as it is."""
    name = label.name
    if name in METHODS:
        name = METHODS[name].title or name
    elif place := _FUNCTION.fullmatch(name):
        name = place["function"].replace("_", " ").strip() or name
        name = name[0].upper() + name[1:]
    return str(Label(name, label.settings))
