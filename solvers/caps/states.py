"""The states that the search over subsets needs: the sets that hold, with each device, all that
*follow* it. docs/algorithms-caps.md proves that some best schedule ends only in such sets."""

from functools import cache

import numpy as np

from wflopt.core import Instance, Rows
from wflopt.core.objective import columns_of


def list_states(instance: Instance) -> Rows:
    """Rising, with a bit for each device."""
    states = np.zeros(1, np.int64)
    for row, (leaders, followers) in enumerate(_leaders_and_followers(instance)):
        undecided = -1 << row
        may_lack = states[states & leaders == 0]
        may_have = states[(states | undecided) & followers == followers]
        states = np.concatenate((may_lack, may_have | 1 << row))
    return states


def count_states(instance: Instance) -> int:
    """Without the time and memory for their list."""
    relatives = _leaders_and_followers(instance)

    @cache
    def count(undecided: int) -> int:
        if undecided == 0:
            return 1
        row = undecided.bit_length() - 1
        leaders, followers = relatives[row]
        others = undecided ^ 1 << row
        return count(others & ~leaders) + count(others & ~followers)

    return count((1 << len(relatives)) - 1)


def _leaders_and_followers(instance: Instance) -> list[tuple[int, int]]:
    """Those of each device, as bits. A follower gains as much from each second of waiting, for as
    long, and uploads as quickly. Of two equal devices, the earlier row follows."""
    devices = columns_of(instance)
    if instance.integer or (instance.selects and not instance.pooled):
        merits = np.vstack((devices, np.negative(devices)))  # Only equal devices match in all.
    else:
        gain = devices.rate if instance.pooled else devices.weight**2 / devices.rate
        merits = np.vstack((gain, devices.cap / devices.rate, -devices.upload_time))
    no_worse = (merits[:, None, :] >= merits[:, :, None]).all(axis=0)
    follows = no_worse & (~no_worse.T | np.tri(len(instance.fleet), k=-1, dtype=np.bool_))
    bits = 1 << np.arange(len(instance.fleet))
    return list(zip((bits @ follows).tolist(), (follows @ bits).tolist(), strict=True))
