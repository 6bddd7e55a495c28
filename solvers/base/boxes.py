"""Halving a node's *box*: its ranges for the round time and for the weight of the set."""

import math
from typing import Any, Protocol, Self, TypeVar


class _Boxed(Protocol):
    @property
    def box(self) -> Any: ...

    def _replace(self, *, box: Any) -> Self: ...


Node = TypeVar("Node", bound=_Boxed)


def split_time(node: Node) -> list[Node]:
    middle = math.sqrt(node.box.shortest * node.box.longest)
    halves = node.box._replace(longest=middle), node.box._replace(shortest=middle)
    return [node._replace(box=half) for half in halves]


def split_weight(node: Node) -> list[Node]:
    middle = math.sqrt(node.box.lightest * node.box.heaviest)
    halves = node.box._replace(heaviest=middle), node.box._replace(lightest=middle)
    return [node._replace(box=half) for half in halves]
