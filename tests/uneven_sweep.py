"""A made-up sweep with draws of unequal size, a late answer, tied failures and an open instance.

tests/files/first_report holds what wflopt 0.1.0 reported on it.
"""

import itertools

from stored_runs import FAILED, PROOF, costs, stored

FAMILIES = ("uniform", "correlated", "lognormal")
"""The first two share their draws."""


def uneven_sweep(folder, *, troubled):
    family, size, seed = zip(*itertools.product(FAMILIES, (5, 9), range(4)), strict=True)
    count = len(family)
    runs = {
        "exact": [PROOF] * count,
        "greedy": [costs(10 + (7 * k % 11) / 10 + 3 * (k >= 16)) for k in range(count)],
        "mine": [costs(10 + (5 * k % 13) / 40) for k in range(count)],
    }
    if troubled:
        runs["exact"][0] = ("time_limit", 10, 8, 9)
        runs["slow"] = [("time_limit", 10, None, 10.5), *[costs(10.2)] * (count - 1)]
        runs["quits"] = [FAILED if k in (16, 17, 18) else costs(10.5) for k in range(count)]
    names = [f"iid/{f}/n={n}/load=1/seed={s}" for f, n, s in zip(family, size, seed, strict=True)]
    fields = {"family": family, "size": size, "seed": seed, "setting": ["load=1"] * count}
    return stored(folder, runs, instance=names, **fields)
