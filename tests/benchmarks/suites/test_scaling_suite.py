"""The runtime study is fair to each of its methods."""

import wflopt
from wflopt.benchmarks.suites.suite import read_suite
from wflopt.solvers.methods.registry import find_method


def test_each_curve_has_five_sizes_within_the_methods_most_devices():
    suite, _ = read_suite("scaling")
    for listed in suite.methods:
        method = wflopt.METHODS[listed.method]
        blocks = [block for block in suite.instances if block.problem in method.problems]
        assert blocks, method.name
        for block in blocks:
            most = method.max_devices.get(block.problem, max(block.sizes))
            assert sum(size <= most for size in block.sizes) >= 5, (method.name, block.problem)


def test_each_built_in_method_says_how_it_is_implemented_and_a_users_does_not():
    assert all(method.implementation for method in wflopt.METHODS.values())
    assert find_method("mine.py:mine").implementation is None
