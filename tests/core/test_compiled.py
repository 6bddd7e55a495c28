import errno
import os
import re
import subprocess
import sys
from itertools import product
from pathlib import Path

import pytest
from numba import config

from wflopt import closed_form, core, solvers
from wflopt.core.compiled import _explain_the_wait, compiled

COMPILING = re.compile(r"njit|numba\.jit|Dispatcher")


def inverse(x):
    return 1 / x


def test_a_function_compiles_where_no_cache_can_be_written(tmp_path):
    # A file in a folder's place stops even root, as permissions do not.
    for name in ("__pycache__", "home"):
        (tmp_path / name).touch()
    (tmp_path / "kernel.py").write_text(
        "from wflopt.core.compiled import compiled\n"
        "@compiled\ndef inverse(x):\n    return 1 / x\n"
        "print(inverse(0.0), len(inverse.signatures))\n"
    )
    homes = dict.fromkeys(("HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"), str(tmp_path / "home"))
    run = [sys.executable, tmp_path / "kernel.py"]
    done = subprocess.run(run, env=os.environ | homes, capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("inf 1\n", "")


def test_a_terminal_is_told_once_of_compiling_and_not_of_loading(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(config, "CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    for lines in (1, 0):
        _explain_the_wait.cache_clear()
        kernel = compiled(inverse)
        assert (kernel(2.0), kernel(4)) == (0.5, 0.25)
        assert capsys.readouterr().err.count("Compiling") == lines


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions")
def test_a_cache_that_others_can_write_is_not_used(tmp_path, monkeypatch):
    monkeypatch.setattr(config, "CACHE_DIR", str(tmp_path))
    cache = Path(compiled(inverse).stats.cache_path)
    assert cache.parent == tmp_path
    cache.chmod(0o777)
    assert compiled(inverse)(2.0) == 0.5
    assert not list(cache.iterdir())


def test_no_algorithm_compiles_past_the_decorator():
    folders = [Path(package.__file__).parent for package in (core, closed_form, solvers)]
    sources = [path for folder in folders for path in folder.rglob("*.py")]
    asking = [path.name for path in sources if COMPILING.search(path.read_text(encoding="utf-8"))]
    assert asking == ["compiled.py"]


def with_other_code(stored):
    """It still unpickles: only some bytes of the machine code differ."""
    middle = stored.index(b"inverse") + 200
    return stored[:middle] + bytes(byte ^ 1 for byte in stored[middle:][:8]) + stored[middle + 8 :]


def test_a_damaged_cache_compiles_again_and_heals(tmp_path, monkeypatch):
    monkeypatch.setattr(config, "CACHE_DIR", str(tmp_path))
    compiled(inverse)(2.0)
    usual = [lambda _: b"", lambda stored: stored[: len(stored) // 2], lambda stored: stored[::-1]]
    for ending, damage in [*product(["nbi", "nbc"], usual), ("nbc", with_other_code)]:
        (path,) = tmp_path.rglob(f"*.{ending}")
        path.write_bytes(damage(path.read_bytes()))
        for hits in (0, 1):
            again = compiled(inverse)
            assert (again(2.0), len(again.stats.cache_hits)) == (0.5, hits)


def test_a_full_disk_does_not_stop_a_function(tmp_path, monkeypatch):
    def refuse(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(config, "CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(os, "replace", refuse)
    assert compiled(inverse)(2.0) == 0.5
