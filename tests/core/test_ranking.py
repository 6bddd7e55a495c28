import numpy as np

from wflopt.core.ranking import rising_order


def test_the_order_is_numpys_stable_one():
    rng = np.random.default_rng(0)
    for size in [*range(20), 100, 1023, 1025]:
        keys = rng.choice([-np.inf, np.inf, *rng.normal(size=size)], size)
        assert rising_order(keys).tolist() == np.argsort(keys, kind="stable").tolist()
