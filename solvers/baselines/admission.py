"""The devices that a baseline chooses from: all but those that a constraint bars by itself, such as
one whose battery cannot pay for its upload."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from wflopt.core import Flags, Instance, Rows
from wflopt.core.tolerances import RULE_TOLERANCE
from wflopt.formulations.data.constraints import upper_rows


class Admission(NamedTuple):
    instance: Instance
    """The same for sets of admitted devices, with as few rows as that allows."""
    admitted: Flags

    def among(self, ranking: Rows) -> Rows:
        return ranking[self.admitted[ranking]]


def admission(instance: Instance) -> Admission:
    everyone = np.ones(len(instance.fleet), dtype=bool)
    admitted = ~_barred(instance) if instance.constraints and instance.selects else everyone
    if admitted.all() or not admitted.any():  # With nobody, each choice fails as it stands.
        return Admission(instance.simplified, everyone)
    rows = instance.constraint_rows
    has_terms = ((abs(rows.selected) + abs(rows.batch)) @ admitted > 0) | (rows.round_time != 0)
    matters = has_terms | (rows.at_least > 0) | (rows.at_most < 0)
    kept = [instance.constraints[row] for row in np.flatnonzero(matters).tolist()]
    return Admission(replace(instance, constraints=kept).simplified, admitted)


def _barred(instance: Instance) -> Flags:
    """Those whose least use of a row is more than any set of the others leaves."""
    rows, barred = upper_rows(instance), np.zeros(len(instance.fleet), dtype=bool)
    least_use = rows.selected + rows.batch if instance.integer else rows.selected
    freed = -least_use.minimum(0).sum(axis=1)
    time_or_batches_free_it = (rows.round_time < 0) | (rows.batch.minimum(0).sum(axis=1) < 0)
    room = np.where(time_or_batches_free_it, np.inf, rows.limit + freed)

    uses = least_use.maximum(0).tocoo()
    slack = RULE_TOLERANCE * (uses.data + freed[uses.row])
    barred[uses.col[uses.data - slack > room[uses.row]]] = True
    if not instance.pooled and rows.batch.nnz:  # Then a device needs room for a batch too.
        row, device = rows.batch.nonzero()
        barred[device[rows.selected.maximum(0)[row, device] >= room[row]]] = True
    return barred
