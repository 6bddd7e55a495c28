"""The earlier rounds of a plan, as a method with the parameter `history` sees them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, overload

from wflopt.core import Result

Tally = dict[Any, Any]
Add = Callable[[Tally, Result], None]


@dataclass(frozen=True, eq=False)
class History(Sequence[Result]):
    """A result for each earlier round, the first round first.

    The histories of one plan are ever longer views of one list, so a new round copies nothing.
    """

    _results: list[Result] = field(default_factory=list, repr=False)
    _length: int = 0
    _tallies: dict[Add, tuple[int, Tally]] = field(default_factory=dict, repr=False)
    """For each function, how many rounds it has seen, and what it made of them."""

    def __len__(self) -> int:
        return self._length

    @overload
    def __getitem__(self, place: int) -> Result: ...
    @overload
    def __getitem__(self, place: slice) -> list[Result]: ...
    def __getitem__(self, place: int | slice) -> Result | list[Result]:
        if isinstance(place, slice):
            return [self._results[k] for k in range(self._length)[place]]
        if not -self._length <= place < self._length:
            raise IndexError(f"history has {self._length} rounds, so it has no place {place}")
        return self._results[place % self._length]

    def tally(self, add: Add) -> Tally:
        """A dict, after `add(that_dict, result)` for each round. It is kept from round to round,
        so the same function sees each result only once."""
        seen, totals = self._tallies.pop(add, (0, {}))
        if seen > len(self):  # A later history has used it.
            seen, totals = 0, {}
        for result in self[seen:]:
            add(totals, result)
        self._tallies[add] = (len(self), totals)
        return totals


def extended(history: History, result: Result) -> History:
    """The history of the next round. `history` must be the newest of its plan."""
    history._results.append(result)
    return History(history._results, len(history) + 1, history._tallies)
