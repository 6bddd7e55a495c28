"""Until when an answer counts: one rule, for a run that is going on and for a stored one."""

LATE = "answered after the time limit"
_SHARE_MORE, _SECONDS_MORE = 0.1, 1.0


def last_moment(time_limit: float, *, our_search: bool) -> float:
    """The seconds after which a new answer does not count for its method.

    Code that works until the limit has a tenth more, to hand in its best. A built-in method, or
    our solver on a user's model, stops itself at the limit. But it may be in a step that cannot be
    interrupted, so it has a second on top.
    """
    return (1 + _SHARE_MORE) * time_limit + (_SECONDS_MORE if our_search else 0.0)
