"""The formulations, and the methods that solve them. Nothing here imports Pyomo or CVXPY.

To add one, write a module for each tool with a function `build(data)`, state the mathematics in the
Pyomo module's docstring, and add an entry to `VARIANTS`. The constraints are added for it, over its
`selected`, `round_time` and, if it chooses the order, `batch`. So are the costs, which join its
`cost`, and the rows that make that batch whole.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from enum import Enum
from importlib import import_module
from types import ModuleType
from typing import Any

import numpy as np

from wflopt.core import Instance
from wflopt.formulations.data.halving import HalvingData
from wflopt.formulations.data.noniid import OrderData, SelectionData
from wflopt.formulations.data.precedence import Precedence
from wflopt.formulations.data.scaling import (
    ReferenceSchedule,
    Scaled,
    keeps_order_rules,
    scaled_charges,
    scaled_rows,
)

MOST_FOR_PAIRS = 60
"""Models that order every pair grow as n^3, and past this size take too long to build."""


class Tool(Enum):
    PYOMO = "pyomo"
    CVXPY = "cvxpy"


@dataclass(frozen=True)
class Formulation:
    """One model of one problem, written in both tools."""

    name: str
    """That of its module in each tool's package, which is imported only when needed."""
    problem: str
    coefficients: Callable[[Scaled], int]
    """About how many are not 0, which tells the time of a build before it is begun."""
    most_devices: int
    chooses_order: bool = True
    """If not, it assumes Theorem 1's order, which fails for limited, priced or whole batches."""

    def takes(self, instance: Instance) -> bool:
        is_valid = self.chooses_order or keeps_order_rules(instance)
        return is_valid and instance.problem == self.problem

    def module(self, tool: Tool) -> ModuleType:
        return import_module(f".{tool.value}.{self.name}", __package__)


@dataclass(frozen=True)
class Variant:
    """A way to choose a formulation: the first of these that takes the instance."""

    suffix: str
    """What follows the tool's name in the method's."""
    summary: str
    formulations: tuple[Formulation, ...]
    dominance: bool = True
    """Whether rules about which device is better may narrow the model."""

    def takes(self, instance: Instance) -> bool:
        return any(candidate.takes(instance) for candidate in self.formulations)

    def formulation(self, instance: Instance) -> Formulation:
        return next(candidate for candidate in self.formulations if candidate.takes(instance))

    @property
    def takes_limited_batches(self) -> bool:
        """In each problem that it takes at all."""
        ordering = {each.problem for each in self.formulations if each.chooses_order}
        return ordering == self.most_devices.keys()

    @property
    def most_devices(self) -> Mapping[str, int]:
        """For each problem that it takes, where no batch is limited."""
        most: dict[str, int] = {}
        for formulation in self.formulations:
            most.setdefault(formulation.problem, formulation.most_devices)
        return most


def _of_ordering(data: Scaled) -> int:
    constants = OrderData(data)
    in_crowding = np.count_nonzero(constants.crowding.weight)
    in_starts = 2 * constants.precedence.undecided.sum()
    return constants.precedence.in_cycles() + int(in_crowding + in_starts)


def _of_free_order(data: Scaled) -> int:
    return Precedence.free(data.size).in_cycles() + 7 * data.size**2


def _of_selection(data: Scaled) -> int:
    return SelectionData(data).precedence.in_cycles() + 10 * data.size**2


def _of_halving(data: Scaled) -> int:
    return HalvingData(data).precedence.in_cycles() + 10 * data.size**2 + 100 * data.size


_STRONG = Formulation("strong", "iid", lambda data: 32 * data.size, 5000, chooses_order=False)
_TEXTBOOK = Formulation("textbook", "iid", lambda data: 12 * data.size, 5000, chooses_order=False)
_FREE_ORDER = Formulation("free_order", "iid", _of_free_order, MOST_FOR_PAIRS)
_ORDERING = Formulation("ordering", "noniid", _of_ordering, 400)
_SELECTION = Formulation("selection", "noniid-select", _of_selection, MOST_FOR_PAIRS)
_HALVING = Formulation("halving", "iid", _of_halving, MOST_FOR_PAIRS)
_HALVING_SELECTION = Formulation("halving_selection", "noniid-select", _of_halving, MOST_FOR_PAIRS)

BEST = Variant(
    "", "the best mixed-integer model", (_STRONG, _HALVING, _ORDERING, _HALVING_SELECTION)
)
TEXTBOOK = Variant("-textbook", "the big-M model", (_TEXTBOOK, _SELECTION), dominance=False)
ANY_ORDER = Variant(
    "-free-order",
    "the model that assumes no rule about the order",
    (_FREE_ORDER, replace(_ORDERING, most_devices=MOST_FOR_PAIRS), _SELECTION),
    dominance=False,
)
VARIANTS = (BEST, TEXTBOOK, ANY_ORDER)


@dataclass(frozen=True)
class ModelMethod:
    """A variant in one tool, such as `pyomo-textbook`."""

    tool: Tool
    variant: Variant

    @property
    def name(self) -> str:
        return self.tool.value + self.variant.suffix

    def scaled(
        self, instance: Instance, reference: ReferenceSchedule, *, editable: bool = False
    ) -> Scaled:
        """For an `editable` model, the reference gives the units alone: no rule or bound assumes
        that it is feasible, or that a better device can always replace a worse one."""
        editable = editable or not reference.feasible
        dominance = self.variant.dominance and not editable
        return Scaled(instance, reference, dominance=dominance, has_cutoff=not editable)

    def coefficients(self, data: Scaled) -> int:
        count = self.variant.formulation(data.instance).coefficients(data)
        if data.instance.constraints:
            rows = data.instance.constraint_rows
            count += rows.selected.nnz + rows.batch.nnz + len(rows)
        return count

    def build(self, data: Scaled) -> Any:
        """A PyomoModel or a CvxpyModel, with the whole batches, constraints and costs."""
        built = self.variant.formulation(data.instance).module(self.tool).build(data)
        if data.instance.integer:
            built.make_batches_whole()
        if data.instance.constraints:
            built.add_constraints(scaled_rows(data))
        if data.instance.costs:
            built.add_costs(scaled_charges(data))
        return built


_ALL = [ModelMethod(tool, variant) for tool in Tool for variant in VARIANTS]
MODEL_METHODS = {method.name: method for method in _ALL}
