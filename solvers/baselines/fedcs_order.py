"""The order in which FedCS adds devices, in n log n steps."""

import heapq
import math

import numpy as np

from wflopt.core import Floats, Rows
from wflopt.core.compiled import compiled


def greedy_uploads(ready_at: Floats, upload_time: Floats, deadline: float) -> tuple[Rows, Floats]:
    """Algorithm 3: the devices in the order of adding, and the times when their uploads end.

    The next is the device with the least `max(now, ready_at) + upload_time`. So it is the quickest
    upload among those that are ready, or the earliest end among those that still compute.
    """
    by_readiness = np.argsort(ready_at)
    by_end = np.argsort(ready_at + upload_time, kind="stable")
    order, ends = _added(ready_at, np.array(upload_time), by_readiness, by_end, deadline)
    return order, ends


@compiled
def _added(
    ready_at: Floats, upload_time: Floats, by_readiness: Rows, by_end: Rows, deadline: float
) -> tuple[Rows, Floats]:
    size = len(ready_at)
    order, ends = np.empty(size, np.int64), np.empty(size)
    waiting = [(math.inf, size)]  # A heap of the ready devices by upload time, never empty.
    now, next_ready, next_end = 0.0, 0, 0
    for count in range(size):
        while next_end < size and ready_at[by_end[next_end]] <= now:
            next_end += 1
        choice = (now + waiting[0][0], waiting[0][1])
        if next_end < size:
            computing = by_end[next_end]
            end = ready_at[computing] + upload_time[computing]
            choice = (end, computing) if (end, computing) < choice else choice
        now, device = choice
        if now > deadline:
            return order[:count], ends[:count]
        if waiting[0][1] == device:
            heapq.heappop(waiting)
        while next_ready < size and ready_at[by_readiness[next_ready]] <= now:
            other, next_ready = by_readiness[next_ready], next_ready + 1
            if other != device:
                heapq.heappush(waiting, (upload_time[other], other))
        order[count], ends[count] = device, now
    return order, ends
