"""A node's convex relaxation, in which a device may take part by any share from 0 to 1."""

import math
from typing import NamedTuple

import numpy as np

from wflopt.core import Floats
from wflopt.core.objective import Objective
from wflopt.solvers.base.options import Options
from wflopt.solvers.noniid.selection import working_set
from wflopt.solvers.noniid.selection.interior_point import Program
from wflopt.solvers.noniid.selection.logarithms import Logarithms
from wflopt.solvers.noniid.selection.node import Box, Node

_ACCURACY = 0.03
"""A solve may lose this part of what the node's box loses anyway, or of its gap if that is less."""
_FINEST = 1e-11
"""Relative. No solve is asked for more than rounding allows."""
_SOFTNESS = 0.02
"""If the price of weight doubles, P may leave the box by about this part of its range."""
_WEIGHT_TOLERANCE = 0.01
"""Of the box's range of P."""
_FIRST_TIME_USED = 0.6
"""The part of the spare time that the open devices fill at the first point."""


class Relaxed(NamedTuple):
    """A solution, with the devices by rising beta."""

    share: Floats
    start: Floats
    round_time: float
    time_price: float
    """nu, of the rule that the uploads fit in the round."""
    weight_price: float
    """lambda, of the rule that the weights add up to P."""


def relax(
    terms: Logarithms, objective: Objective, node: Node, gap: float, options: Options
) -> Relaxed:
    """`gap` is how far the node's bound is known to be from the cutoff, at most."""
    box, likely = node.box, node.share[terms.position]
    program, first_share, first_price = _program(terms, objective, box, gap)
    point, start = working_set.solve(program, first_share, likely, options)
    return Relaxed(
        share=point.share[:-2],
        start=start[:-2],
        round_time=box.shortest + float(point.share[-2]) * (box.longest - box.shortest),
        time_price=point.time_price,
        weight_price=first_price + point.weight_price,
    )


def _program(
    terms: Logarithms, objective: Objective, box: Box, gap: float
) -> tuple[Program, Floats, float]:
    """The program, a first point, and the price of weight that its costs hold already.

    Two more variables follow the devices: how far V, and then P, lie along their ranges. What is
    concave in them is replaced by its chord.
    """
    devices, is_open, top_beta = terms.devices, ~terms.taken, terms.beta[-1]
    weight, round_time = (box.lightest + box.heaviest) / 2, (box.shortest + box.longest) / 2
    weight_range = max(box.heaviest - box.lightest, _FINEST * weight)
    time_range = box.longest - box.shortest
    left = terms.allowance - objective.time_weight * round_time
    weight_price = 2 * left * weight

    cost = terms.kappa + weight * devices.drift - weight_price * devices.weight
    time_cost = top_beta * math.log(box.longest / box.shortest)
    time_cost += objective.time_weight * weight**2 * time_range
    box_loss = left * weight_range**2 + top_beta * (time_range / round_time) ** 2 / 2
    program = Program(
        cost=np.concatenate((cost, (time_cost, 0.0))),
        rise=np.concatenate((terms.rise, (0.0, 0.0))),
        length=np.concatenate((devices.upload_time, (-time_range, 0.0))),
        weight=np.concatenate((devices.weight, (0.0, -weight_range))),
        free=np.concatenate((is_open, (True, True))),
        end=box.shortest,
        total_weight=box.lightest,
        softness=_SOFTNESS * weight_range / (left * weight),
        weight_tolerance=_WEIGHT_TOLERANCE * weight_range,
        gap_tolerance=_ACCURACY * min(gap * weight**2, box_loss) + _FINEST * left * weight**2,
    )

    spare_time = round_time - devices.upload_time[terms.taken].sum()
    share = min(0.5, _FIRST_TIME_USED * spare_time / devices.upload_time[is_open].sum())
    return program, np.concatenate((np.where(is_open, share, 1.0), (0.5, 0.5))), weight_price
