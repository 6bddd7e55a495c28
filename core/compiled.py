"""Compiling a function with Numba."""

import contextlib
import functools
import os
import pickle
import stat
import sys
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

from numba import config, types
from numba.core import event, serialize
from numba.core.caching import CompileResultCacheImpl, FunctionCache
from numba.core.registry import CPUDispatcher
from numba.extending import register_jitable

from wflopt.core import objective, tolerances
from wflopt.core.interrupts import raise_if_interrupted, uninterrupted
from wflopt.core.pauses import note_loading, paused

_OPTIONS = {"nopython": True, "error_model": "numpy", "no_cfunc_wrapper": True}
_CLEAR_LINE = "\r\x1b[2K"

for formula in objective.FORMULAS:
    register_jitable(**_OPTIONS)(formula)


def compiled(function: Callable[..., Any]) -> Any:
    """The function as machine code, in which a division by zero gives inf or nan, as in NumPy.

    Numba keeps the code in the first folder that it can write: NUMBA_CACHE_DIR, the __pycache__
    beside the source, or the user's cache folder. If there is none, each process compiles anew.
    """
    if config.DISABLE_JIT:
        return function
    kernel = _Kernel(function, targetoptions=dict(_OPTIONS))
    with contextlib.suppress(RuntimeError):  # Numba found no folder.
        cache = _HealingCache(function)
        if not _open_to_others(Path(cache.cache_path)):
            kernel._cache = cache
    return kernel


def subroutine(function: Callable[..., Any], inline: str = "never") -> Any:
    """For a function that only compiled code calls. It is kept as a part of its callers, and needs
    no way in from Python, which is slow to compile."""
    if config.DISABLE_JIT:
        return function
    options = _OPTIONS | {"inline": inline, "no_cpython_wrapper": True}
    return _Subroutine(function, targetoptions=options)


def inlined(function: Callable[..., Any]) -> Any:
    """For a subroutine with one caller. Written into that, it is quicker still to compile."""
    return subroutine(function, inline="always")


class _Kernel(CPUDispatcher):  # type: ignore[misc]
    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        """Only a call from Python comes here. Compiled functions call each other directly."""
        return uninterrupted(super().__call__, *arguments, **keywords)

    def get_call_template(self, argument_types: Any, keywords: Any) -> Any:
        """A compiled caller's constant, such as 0, would get a version of its own."""
        return super().get_call_template(tuple(map(types.unliteral, argument_types)), keywords)

    @paused()
    def _compile_for_args(self, *arguments: Any, **keywords: Any) -> Any:
        """Or load. Numba calls this when it has no code yet for such arguments."""
        note_loading()
        return super()._compile_for_args(*arguments, **keywords)


class _Subroutine(_Kernel):
    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        """A test may call it all the same."""
        return self.py_func(*arguments, **keywords)


class _BetweenPasses(event.Listener):  # type: ignore[misc]
    """Compiling takes seconds, and can safely be given up before each of its many passes."""

    def on_start(self, _: event.Event) -> None:
        raise_if_interrupted()

    def on_end(self, _: event.Event) -> None:
        pass


event.register("numba:run_pass", _BetweenPasses())


class _WithChecksum(CompileResultCacheImpl):  # type: ignore[misc]
    """Damaged machine code may well load, and then crash or give wrong numbers."""

    def reduce(self, result: Any) -> tuple[int, bytes]:
        code = serialize.dumps(super().reduce(result))
        return zlib.crc32(code), code

    def rebuild(self, context: Any, stored: tuple[int, bytes]) -> Any:
        checksum, code = stored
        if zlib.crc32(code) != checksum:
            return None
        return super().rebuild(context, pickle.loads(code))


class _HealingCache(FunctionCache):  # type: ignore[misc]
    """What cannot be read is compiled again, and replaced."""

    _impl_class = _WithChecksum

    def __init__(self, function: Callable[..., Any]) -> None:
        """Numba's cache misses a change in another file than a function's own, so those whose code
        it may call are in its key."""
        super().__init__(function)
        kernels = (one for one in function.__globals__.values() if isinstance(one, _Kernel))
        modules = {objective.__name__, tolerances.__name__, *(one.__module__ for one in kernels)}
        self.other_code = list(map(_checksum_of, sorted(modules - {function.__module__})))

    def _index_key(self, signature: Any, codegen: Any) -> Any:
        return *super()._index_key(signature, codegen), *self.other_code

    def load_overload(self, signature: Any, context: Any) -> Any:
        with contextlib.suppress(Exception):  # Unpickling damaged bytes can raise any.
            if (stored := super().load_overload(signature, context)) is not None:
                return stored
        _explain_the_wait()
        return None

    def save_overload(self, signature: Any, result: Any) -> None:
        with contextlib.suppress(OSError):  # The disk may be full, and the code runs all the same.
            try:
                super().save_overload(signature, result)
            except Exception:  # Saving reads the index first.
                self.flush()
                super().save_overload(signature, result)


@functools.cache
def _explain_the_wait() -> None:
    """Once, and only to a person: a script's messages must not depend on the cache."""
    if sys.stderr is not None and sys.stderr.isatty():
        # A worker's parent may have left its progress on this line.
        print(f"{_CLEAR_LINE}Compiling a search. This is needed only once.", file=sys.stderr)


@functools.cache
def _checksum_of(module: str) -> int:
    return zlib.crc32(Path(str(sys.modules[module].__file__)).read_bytes())


def _open_to_others(cache: Path) -> bool:
    """Whoever can write a cache can run code as us. Python trusts __pycache__ with that already."""
    if cache.name == "__pycache__" or os.name != "posix":
        return False
    folder = cache.stat()
    other_group = folder.st_mode & stat.S_IWGRP and folder.st_gid != os.getegid()
    return bool(folder.st_uid != os.geteuid() or other_group or folder.st_mode & stat.S_IWOTH)
