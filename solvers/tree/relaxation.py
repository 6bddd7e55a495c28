"""A node's relaxation, by generating columns: prices bring new bids, and bids bring new prices."""

import math
from typing import NamedTuple

import highspy
import numpy as np

from wflopt.core import Floats, Rows
from wflopt.core.tolerances import PROOF_TOLERANCE
from wflopt.solvers.base.options import Options
from wflopt.solvers.tree.bound import Market, Priced
from wflopt.solvers.tree.guesses import first_bids
from wflopt.solvers.tree.mixture import NO_ROW, Mixture, MixtureProgram
from wflopt.solvers.tree.terms import SAMPLES

_MOST_ROUNDS = 40
_ACCURACY = 0.4
"""It ends when more bids could gain only this part of its distance from the cutoff."""
_FINEST, _COARSEST = 0.02 * PROOF_TOLERANCE, 0.04
"""The limits on that gain, as shares of the cost."""
_NEWCOMERS = 10
"""So many devices may join in one round, beside half as many as the mixture has."""
_TOTALS = np.exp(np.outer([-1, 1], np.geomspace(1e-4, 2, 14))).ravel()
"""The first totals of the pooled loss, as multiples of the guess."""


class Relaxed(NamedTuple):
    priced: Priced
    """At the best prices. Its bound is infinite if the node has no schedule."""
    mixture: Mixture
    """The last one."""
    rounds: int


def relax(market: Market, cutoff: float, highs: highspy.Highs, options: Options) -> Relaxed | None:
    """None if HiGHS found no mixture."""
    samples, unit = market.node.guess.samples, market.cost_unit
    program = MixtureProgram(market, highs, samples)
    program.add_bids(first_bids(market))
    if market.terms.pooled_weight:
        program.add_totals(samples * _TOTALS)
    latest, best, best_prices, rounds = None, -math.inf, None, 0
    while rounds < _MOST_ROUNDS and (mixture := program.solve(options.seconds_left)):
        latest, priced, rounds = mixture, market.priced(mixture.prices, enough=0.0), rounds + 1
        if priced.bound >= cutoff:
            return Relaxed(priced, mixture, rounds)
        if mixture.missed and market.is_impossible_at(mixture.prices):
            return Relaxed(priced._replace(bound=math.inf), mixture, rounds)
        if best_prices is None or priced.bound > best:
            best, best_prices = priced.bound, mixture.prices
        accuracy = np.clip(_ACCURACY * (cutoff - mixture.value), _FINEST * unit, _COARSEST * unit)
        is_solved = mixture.value - best <= accuracy or options.out_of_time
        if is_solved and not (mixture.missed and program.raise_penalty()):
            break
        _add_better_bids(program, mixture, priced)
    if latest is None or best_prices is None:
        return None
    priced = market.priced(best_prices, enough=cutoff - best + _FINEST * unit)
    return Relaxed(priced, latest, rounds)


def _add_better_bids(program: MixtureProgram, mixture: Mixture, priced: Priced) -> None:
    market = program.market
    gain = -(priced.cost + mixture.rent)
    better = gain > _FINEST * market.cost_unit / len(gain)  # Never a bid of infinite cost.
    newcomers: Rows = np.flatnonzero(better & (program.first_row == NO_ROW))
    for_a_second: Floats = gain[newcomers] / market.devices.upload_time[newcomers]
    room = _NEWCOMERS + int(mixture.share.sum() / 2)
    better[newcomers[np.argsort(-for_a_second)[room:]]] = False
    program.add_bids(priced.bids.take(better))
    if market.terms.pooled_weight and (price := mixture.prices.rows[SAMPLES]) > 0:
        program.add_totals(np.sqrt([market.terms.pooled_weight / price]))
