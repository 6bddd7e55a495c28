"""Which builder each formulation's name stands for."""

from dataclasses import replace
from importlib import import_module
from typing import Any

from wflopt.core import Instance
from wflopt.formulations.scaling import Known, scale


def model_kind(instance: Instance, variant: str) -> str:
    """The builder's name. `variant` is "best", "textbook" or "free-order"."""
    if instance.problem != "iid":
        return "ordering" if instance.problem == "noniid" else "selection"
    if variant == "best":  # Theorem 1's order, which the strong model assumes, fails under caps.
        return "free_order" if instance.fleet.has_caps else "strong"
    return variant.replace("-", "_")


def build(
    instance: Instance,
    known: Known,
    tool: str,
    variant: str,
    *,
    dominance: bool,
    longest_round: float | None = None,
) -> Any:
    """A PyomoModel or a CvxpyModel.

    Without `dominance`, the known schedule gives the scale alone: no rule or bound assumes that
    it is feasible, or that a better device can always replace a worse one.
    """
    family = "iid" if instance.problem == "iid" else "noniid"
    builder = getattr(
        import_module(f".{tool}.{family}", __package__), model_kind(instance, variant)
    )
    ordering_rules = dominance and variant != "free-order"
    data = scale(instance, known, dominance=ordering_rules, cutoff=dominance)
    return builder(replace(data, longest_round=longest_round))
