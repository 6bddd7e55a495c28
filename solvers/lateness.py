"""Until when an answer counts: one rule, for a run that is going on and for a stored one."""

import inspect

from wflopt.solvers.method import Method
from wflopt.solvers.plugins.loading import load_function

LATE = "answered after the time limit"
_SHARE_MORE, _SECONDS_MORE = 0.1, 1.0


def last_moment(time_limit: float, *, our_search: bool, told_the_limit: bool) -> float:
    """The seconds after which a new answer does not count for its method.

    Code that works until the limit needs a moment to hand in its best. One of our searches, which
    may be waiting for a solver, has a tenth of the limit and a second. A user's function that was
    told the limit has the tenth. Any other method has the limit itself.
    """
    if our_search:
        return (1 + _SHARE_MORE) * time_limit + _SECONDS_MORE
    return (1 + _SHARE_MORE) * time_limit if told_the_limit else time_limit


def is_our_search(method: Method) -> bool:
    """Whether it is built in and watches the clock. No user's code is loaded to find out."""
    if not method.built_in:
        return False
    return "options" in inspect.signature(load_function(method.function)).parameters
