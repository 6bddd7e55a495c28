"""The convex problem that is left once the set and the order are given.

It assumes none of Theorems 2, 3, 5 and 6: every batch and every start is a variable, and the
channel may stand idle. So it is what those theorems are tested against.
"""

from dataclasses import dataclass
from typing import Any

import cvxpy as cp
import numpy as np

from wflopt.closed_form.iid import waits
from wflopt.core import Schedule
from wflopt.formulations.encoding import settle
from wflopt.formulations.scaling import Scaled


@dataclass(frozen=True)
class ConvexModel:
    """Variables are by upload position, each in units of its value in the known schedule."""

    data: Scaled
    problem: Any
    batch: Any
    """In samples."""
    upload_start: Any
    """In seconds."""

    def schedule(self) -> Schedule:
        instance, known = self.data.instance, self.data.known.schedule
        first_start = float((self.upload_start.value - waits(instance.fleet, known.order)).max())
        if self.data.deadline is not None:
            first_start = min(first_start, known.upload_start[0])
        return settle(instance, known.order, first_start, self.batch.value)


def fixed_order(
    data: Scaled, *, total_batch: float | None = None, first_batch: float | None = None
) -> ConvexModel:
    """The best batches and starts for the known schedule's order.

    `total_batch` and `first_batch`, in samples, fix the sum and the first device's batch.
    """
    instance, known = data.instance, data.known.schedule
    order, size = known.order, len(known)
    rate, upload_time = data.rate[order], data.upload_time[order]
    # In (3) the first start and batch may be 0, which is no unit, and only their sum matters.
    iid = instance.problem == "iid"
    start_unit = np.ones(size) if iid else known.upload_start / data.time_unit
    work_unit = (np.full(size, known.batch.sum()) if iid else known.batch) / data.sample_unit
    relative_start, relative_work = cp.Variable(size, nonneg=True), cp.Variable(size, nonneg=True)
    start, work = cp.multiply(start_unit, relative_start), cp.multiply(work_unit, relative_work)
    end = start + upload_time

    constraints = [relative_work <= cp.multiply(rate / work_unit, start)]
    if size > 1:
        constraints.append(end[:-1] / start_unit[1:] <= relative_start[1:])
    if len(capped := np.flatnonzero(np.isfinite(data.max_batch[order]))):
        constraints.append(relative_work[capped] <= (data.max_batch[order] / work_unit)[capped])
    if data.deadline is not None:
        constraints.append(end[-1] <= data.deadline)
    if data.total_batch is not None:
        constraints.append(cp.sum(work) / data.total_batch >= 1)
    if total_batch is not None:
        constraints.append(cp.sum(work) * data.sample_unit / total_batch == 1)
    if first_batch is not None:
        constraints.append(work[0] * data.sample_unit / first_batch == 1)

    if iid:
        loss = data.loss_weight / work_unit[0] * cp.inv_pos(cp.sum(relative_work))
    else:
        share = instance.fleet.weight[order] / instance.fleet.weight[order].sum()
        loss = (data.loss_weight * share**2 / work_unit) @ cp.inv_pos(relative_work)
    problem = cp.Problem(cp.Minimize(loss + data.time_weight * start[-1]), constraints)
    return ConvexModel(data, problem, data.sample_unit * work, data.time_unit * start)
