"""A given set and order: the convex model.

It assumes none of Theorems 2, 3, 5 and 6: every batch and every start is a variable, and the
channel may stand idle. So it is what those theorems are tested against.

Symbols
    Devices are numbered in upload order. C: rate. M: upload time. q: share of the data.
    A, B: the weights of loss and time. V: round time. s: upload start. D: batch. U: cap.
    The first objective is that of iid, the second that of noniid without its constant drift.

Minimise
    A / sum_i D_i + B V or A sum_i q_i^2 / D_i + B V

Subject to
    compute_first: D_i <= C_i s_i
        a batch is computed before its upload
    one_at_a_time: s_{i+1} >= s_i + M_i, s_{n+1} = V
        uploads do not overlap, but may leave gaps
    cap: D_i <= U_i
        no batch exceeds its cap
    enough_samples: sum_i D_i >= D
        under a total batch, in place of the loss
"""

from dataclasses import dataclass
from typing import Any

import cvxpy as cp
import numpy as np
from scipy import sparse

from wflopt.closed_form.iid import waits
from wflopt.core import Instance, Schedule
from wflopt.formulations.cvxpy.model import stated
from wflopt.formulations.data.encoding import settle
from wflopt.formulations.data.scaling import Scaled, scaled_rows


@dataclass(frozen=True)
class ConvexModel:
    """Variables are by upload position, each in units of its value in the reference schedule."""

    data: Scaled
    problem: Any
    batch: Any
    """In samples."""
    upload_start: Any
    """In seconds."""

    def schedule(self) -> Schedule:
        instance, reference = self.data.instance, self.data.reference.schedule
        less_waits = self.upload_start.value - waits(instance.fleet, reference.order)
        first_start = float(less_waits.max())
        if self.data.deadline is not None:
            first_start = min(first_start, reference.upload_start[0])
        return settle(instance, reference.order, first_start, self.batch.value)


def row_counts(instance: Instance) -> dict[str, int]:
    """With everyone taking part."""
    return {
        "compute_first": len(instance.fleet),
        "one_at_a_time": len(instance.fleet),
        "cap": int(np.isfinite(instance.fleet.max_batch).sum()),
        "enough_samples": 0 if instance.goal.total_batch is None else 1,
        "constraint": len(instance.constraints),
    }


def fixed_order(data: Scaled, total_batch: float | None = None) -> ConvexModel:
    """The best batches and starts for the reference schedule's order. A `total_batch`, in samples,
    fixes their sum."""
    instance, reference = data.instance, data.reference.schedule
    order, size = reference.order, len(reference)
    rate, upload_time = data.rate[order], data.upload_time[order]
    # In (3) the first start and batch may be 0, which is no unit, and only their sum matters.
    if instance.pooled:
        start_unit = np.ones(size)
        batch_unit = np.full(size, reference.batch.sum() / data.sample_unit)
    else:
        start_unit = reference.upload_start / data.time_unit
        batch_unit = reference.batch / data.sample_unit
    relative_start, relative_batch = cp.Variable(size, nonneg=True), cp.Variable(size, nonneg=True)
    start, batch = cp.multiply(start_unit, relative_start), cp.multiply(batch_unit, relative_batch)
    end = start + upload_time

    constraints = [relative_batch <= cp.multiply(rate / batch_unit, start)]
    if size > 1:
        constraints.append(end[:-1] / start_unit[1:] <= relative_start[1:])
    if len(capped := np.flatnonzero(np.isfinite(data.max_batch[order]))):
        constraints.append(relative_batch[capped] <= (data.max_batch[order] / batch_unit)[capped])
    if data.deadline is not None:
        constraints.append(end[-1] <= data.deadline)
    if data.total_batch is not None:
        constraints.append(cp.sum(batch) / data.total_batch >= 1)
    if total_batch is not None:
        constraints.append(cp.sum(batch) * data.sample_unit / total_batch == 1)
    if instance.constraints:
        shape = (data.size, size)
        by_row = sparse.csr_array((np.ones(size), (order, np.arange(size))), shape)
        samples, seconds = data.sample_unit * (by_row @ batch), data.time_unit * end[-1]
        constraints += stated(scaled_rows(data), by_row.sum(axis=1), samples, seconds)

    if instance.pooled:
        loss = data.loss_weight / batch_unit[0] * cp.inv_pos(cp.sum(relative_batch))
    else:
        share = instance.fleet.weight[order] / instance.fleet.weight[order].sum()
        loss = (data.loss_weight * share**2 / batch_unit) @ cp.inv_pos(relative_batch)
    cost = loss + data.time_weight * start[-1]
    if instance.charges_samples:  # The other costs are settled by the set.
        cost += (instance.charges.batch[order] * data.sample_unit / data.cost_unit) @ batch
    problem = cp.Problem(cp.Minimize(cost), constraints)
    return ConvexModel(data, problem, data.sample_unit * batch, data.time_unit * start)
