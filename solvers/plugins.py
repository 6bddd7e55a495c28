"""A user's own method: `def mine(instance, rng)`, which returns an order or a Schedule."""

import contextlib
import hashlib
import importlib
import importlib.util
import inspect
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from ..core import InputError, Instance, Schedule
from ..core.schedule import as_rows
from .method import Options, Outcome, Run


def load_plugin(target: str | Callable[..., Any], parameters: Mapping[str, Any] = {}) -> Run:
    """Adapt a function, `path/to/file.py:function` or `module:function` to a method."""
    activate(target)
    function = target if callable(target) else _find_function(target)
    try:
        signature = inspect.signature(function)
        timed = "time_limit" in signature.parameters
        signature.bind(None, None, **{**parameters, **({"time_limit": 0} if timed else {})})
    except (TypeError, ValueError) as error:
        raise InputError(f"{target} cannot be called as mine(instance, rng): {error}") from None

    def run(instance: Instance, options: Options) -> Outcome:
        keywords = {**parameters, **({"time_limit": options.time_limit} if timed else {})}
        with contextlib.redirect_stdout(sys.stderr):  # Standard output is for results.
            answer = function(instance, np.random.default_rng(options.seed), **keywords)
        if answer is None or isinstance(answer, Schedule):
            return Outcome(answer, final=True)
        order = as_rows(answer)
        return Outcome(order if len(order) else None, final=True)

    return run


def activate(target: str | Callable[..., Any]) -> None:
    """Let a method find its own imports. This holds until another is loaded or activated."""
    if isinstance(target, str):
        source = target.rpartition(":")[0]
        _imports.switch_to(Path(source).resolve().parent if source.endswith(".py") else Path.cwd())


def _find_function(target: str) -> Callable[..., Any]:
    source, _, name = target.rpartition(":")
    try:
        with contextlib.redirect_stdout(sys.stderr):
            is_file = source.endswith(".py")
            module = _import_file(Path(source)) if is_file else importlib.import_module(source)
    except InputError:
        raise
    except (Exception, SystemExit) as error:
        raise InputError(f"cannot load {source}: {type(error).__name__}: {error}") from None
    function: Callable[..., Any] | None = getattr(module, name, None)
    if not callable(function):
        raise InputError(f"{source} has no function {name!r}")
    return function


def _import_file(path: Path) -> ModuleType:
    """Under a private name, so that a file called random.py does not replace Python's own."""
    if not path.is_file():
        raise InputError(f"{path}: no such file")
    path = path.resolve()
    source = path.read_bytes()
    name = "wflopt_plugin_" + hashlib.sha256(bytes(path) + source).hexdigest()[:16]
    if name not in sys.modules:
        spec = importlib.util.spec_from_file_location(name, path)
        assert spec is not None
        module = sys.modules[name] = importlib.util.module_from_spec(spec)
        try:
            # From the source: cached bytecode can miss an edit made within the same second.
            exec(compile(source, path, "exec"), vars(module))
        except BaseException:
            del sys.modules[name]
            raise
    return sys.modules[name]


class _LocalImports:
    """Puts one method's folder on the path at a time, so that two can each have a helper.py."""

    def __init__(self) -> None:
        self.folder: Path | None = None
        self.on_path = False
        self.put_away: dict[Path, dict[str, ModuleType]] = {}

    def switch_to(self, folder: Path) -> None:
        if folder == self.folder:
            return
        if self.folder is not None and self.on_path:
            names = [name for name in sys.modules if self._is_local(name, self.folder)]
            self.put_away[self.folder] = {name: sys.modules.pop(name) for name in names}
            sys.path[:] = [entry for entry in sys.path if entry != str(self.folder)]
        self.folder, self.on_path = folder, str(folder) not in sys.path
        if self.on_path:
            sys.path.append(str(folder))
        sys.modules.update(self.put_away.get(folder, {}))

    @staticmethod
    def _is_local(name: str, folder: Path) -> bool:
        top = name.partition(".")[0]
        spec = getattr(sys.modules.get(top), "__spec__", None)
        places = [spec.origin, *(spec.submodule_search_locations or ())] if spec else []
        return str(folder / f"{top}.py") in places or str(folder / top) in places


_imports = _LocalImports()
