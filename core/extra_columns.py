"""A user's own columns of a fleet, such as each device's energy."""

import re
from collections.abc import Iterator, Mapping

from wflopt.core.arrays import Floats
from wflopt.core.display import some_of
from wflopt.core.errors import InputError

_LABEL_AND_UNIT = re.compile(r"(.*?)\s*[(\[\uff08](.*)[)\]\uff09]\s*", re.DOTALL)
"""The brackets may be the wide ones of a Chinese or Japanese keyboard."""


class MissingColumnError(InputError, KeyError):
    def __str__(self) -> str:
        return str(self.args[0])  # KeyError would put the whole message in quotes.


class ExtraColumns(Mapping[str, Floats]):
    """By name. As with a file's other headers, `energy` finds the column `Energy (J)`."""

    def __init__(self, columns: dict[str, Floats]) -> None:
        self._columns = columns

    def __getitem__(self, name: str) -> Floats:
        if name in self._columns:
            return self._columns[name]
        # A name that has a unit must match it: `energy (J)` is not `Energy (Wh)`.
        wanted = _letters(str(name))
        same_unit = [label for label in self if wanted == _letters(label)]
        alike = same_unit or [label for label in self if wanted == plain_name(label)]
        if len(alike) == 1:
            return self._columns[alike[0]]
        if alike:
            raise MissingColumnError(f"the extra column {name!r} could be any of {some_of(alike)}")
        has = some_of(self._columns) if self._columns else "none"
        raise MissingColumnError(f"the fleet has no extra column {name!r}. It has {has}")

    def __iter__(self) -> Iterator[str]:
        return iter(self._columns)

    def __len__(self) -> int:
        return len(self._columns)

    def __repr__(self) -> str:
        return repr(self._columns)


def split_unit(label: str) -> tuple[str, str]:
    """`Energy (J)` as `Energy` and `J`."""
    match = _LABEL_AND_UNIT.fullmatch(label)
    return (match[1], match[2]) if match else (label, "")


def plain_name(label: str) -> str:
    """What all spellings of a header share: `Upload Time (s)` and `upload_time` are the same."""
    return _letters(split_unit(label)[0])


def _letters(label: str) -> str:
    name, unit = split_unit(label)
    letters = re.sub(r"[\s_.#-]", "", name).lower()
    return f"{letters}({unit})" if unit else letters
