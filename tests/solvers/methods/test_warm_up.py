"""Compiling is done before the clock starts."""

import subprocess
import sys
from dataclasses import replace

import wflopt
from wflopt.solvers.run.solving import prepare

PAPERS_METHODS = """
import sys
import wflopt
from wflopt.solvers.base.options import Options
from wflopt.solvers.methods.registry import BASELINE, PAPER, tagged
from wflopt.solvers.run.solving import prepare

assert "numba" not in sys.modules, "listing the methods must stay quick"
from numba.core.event import install_recorder

for name in tagged(PAPER) + tagged(BASELINE):
    method = wflopt.METHODS[name]
    instance = wflopt.generate("uniform", 50, problem=method.problems[0])
    run = prepare(method, instance)
    with install_recorder("numba:compiler_lock") as compiling_or_loading:
        run(instance, Options())
    assert not compiling_or_loading.buffer, name
"""


def test_the_papers_methods_and_the_baselines_compile_nothing_once_prepared():
    done = subprocess.run([sys.executable, "-c", PAPERS_METHODS], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_a_rows_own_warm_up_sees_each_real_instance():
    seen = []
    method = replace(wflopt.METHODS["closed-form"], own_warm_up=seen.append)
    instances = [wflopt.generate(size=size) for size in (3, 30)]
    for instance in instances:
        prepare(method, instance)
    assert seen == instances
