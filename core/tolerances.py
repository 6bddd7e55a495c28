"""How close is close enough. Each is a share of the numbers that it is used on.

A solver's own settings stand beside that solver, and a budget of work beside its search.
"""

PROOF_TOLERANCE = 1e-6
"""A schedule is optimal if a proven bound is this close to its controllable part."""
RULE_TOLERANCE = 1e-9
"""The checker lets a schedule miss a rule by this much."""
CLEAR_GAIN = 1e-9
"""Costs that a solver or a bisection has given differ only if they are further apart."""
SEARCH_PRECISION = 1e-10
"""An exact search looks only for schedules that are better by this much."""
MACHINE_ROUNDING = 1e-10
"""Another machine may sum a million costs in another order."""
LONG_ROUNDING = 1e-12
"""The error of a sum over a whole fleet. A bound gives way by this much, so that it stays true, and
it never decides whether a goal is met."""
SHORT_ROUNDING = 1e-13
"""The error of a short formula. A move that gains less could be made and undone for ever."""
LAST_DIGITS = 1e-15
"""The error of one difference, as a share of its terms."""

WHOLE_SLACK = 1 + 0.9 * LONG_ROUNDING
"""So that 2.9999999999999996 samples count as 3, and 3.0000000000000004 need no fourth. A rate such
as 33.3333333333 misses by just a power of ten, so with that as the slack, rounding would decide."""
DEADLINE_SLACK = 1 + LAST_DIGITS
"""Covers the rounding in a deadline less nearly as many seconds, so that a bound stays true."""
