"""Which prefixes of a list of devices meet the constraints, and their costs, all at once."""

import numpy as np

from wflopt.core import Flags, Floats, Instance, Rows
from wflopt.core.coefficients import for_each_device
from wflopt.core.tolerances import RULE_TOLERANCE, WHOLE_SLACK


def meeting_the_set_rules(instance: Instance, ranking: Rows) -> Flags:
    """For each prefix: does it meet the constraints that only say who may take part?"""
    if not instance.constraints:
        return np.ones(len(ranking), dtype=bool)
    nothing = np.zeros(len(ranking))
    rules = np.flatnonzero(instance.constraint_rows.on_the_set)
    return _meeting(instance, rules, ranking, nothing, nothing)


def meeting_all_rules(instance: Instance, order: Rows, batch: Floats, round_time: Floats) -> Flags:
    """For each prefix, with these batches and its own round time: does it meet the goal's limit
    and the constraints?"""
    goal = instance.goal
    met = _meeting(instance, np.arange(len(instance.constraints)), order, batch, round_time)
    if goal.deadline is not None:
        met &= round_time <= goal.deadline * WHOLE_SLACK
    if goal.total_batch is not None:
        met &= batch.cumsum() >= goal.total_batch * (1 - RULE_TOLERANCE)
    return met


def costs_of_sets(instance: Instance, order: Rows) -> Floats:
    """For each prefix: the costs of those who take part, and of those who are left out."""
    charges = instance.charges
    costs: Floats = (charges.selected[order] - charges.left_out[order]).cumsum()
    return costs + float(charges.left_out.sum())


def _meeting(
    instance: Instance, rules: Rows, order: Rows, batch: Floats, round_time: Floats
) -> Flags:
    met, size = np.ones(len(order), dtype=bool), len(instance.fleet)
    for number in rules.tolist():
        rule = instance.constraints[number]
        terms = for_each_device(rule.selected, size)[order]
        terms += for_each_device(rule.batch, size)[order] * batch
        total = terms.cumsum() + rule.round_time * round_time
        slack = RULE_TOLERANCE * (np.abs(terms).cumsum() + abs(rule.round_time) * round_time)
        met &= (total >= rule.at_least - slack) & (total <= rule.at_most + slack)
    return met
