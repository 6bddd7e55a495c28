"""Whether a step that cannot be interrupted fits in the time that is left."""

import time

from wflopt.solvers.options import Options

_TRIAL_STEPS, _TRIAL_SECONDS = 600_000, 0.017
"""A loop, and its time on the idle machine on which all estimates were measured."""
_MARGIN = 2.0
_BRIEF = 0.1  # Seconds. Even a machine ten times slower overruns by no more than a second.


def fits(estimate: float, options: Options) -> bool:
    """This machine may be slower or busier than the one of the estimate, so a short trial
    measures it wherever that could matter."""
    if _MARGIN * estimate > options.seconds_left:
        return False
    if estimate < _BRIEF:
        return True
    started = time.perf_counter()
    sum(step * step for step in range(_TRIAL_STEPS))
    slowness = (time.perf_counter() - started) / _TRIAL_SECONDS
    return _MARGIN * estimate * slowness <= options.seconds_left
