"""The one loader of methods, families, constraints and costs.

Each is a function, or is named as `path/to/file.py:function` or `module:function`.
"""

import functools
import glob
import importlib
import inspect
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from types import ModuleType
from typing import Any

import wflopt
from wflopt.core.errors import InputError, describe_crash
from wflopt.solvers.plugins.isolation import isolated
from wflopt.solvers.plugins.user_files import import_file


def load_function(target: str | Callable[..., Any]) -> Callable[..., Any]:
    """The function that `target` names. A file that has been edited is loaded again."""
    if callable(target):
        return target
    if not isinstance(target, str) or ":" not in target:
        raise InputError(f"{target!r:.80} is neither path/to/file.py:function nor module:function")
    source, _, name = target.rpartition(":")
    ours = source.startswith("wflopt.") and not source.endswith(".py")
    module = importlib.import_module(source) if ours else _import_users_code(target)
    function: Callable[..., Any] | None = getattr(module, name, None)
    # After `from wflopt import *`, a file has our `solve` even if it lacks one of its own.
    if not callable(function) or (source.endswith(".py") and function is vars(wflopt).get(name)):
        raise InputError(f"{source} has no function {name!r}")
    return function


def matches_of(target: object, folder: Path = Path()) -> list[str] | None:
    """A pattern such as `submissions/*.py:solve` names a `file.py:function` for each file, in the
    order of their names. None unless this is a pattern."""
    source, _, function = target.rpartition(":") if isinstance(target, str) else ("", "", "")
    if not source.endswith(".py") or glob.escape(source) == source or (folder / source).exists():
        return None
    files = glob.glob(source, root_dir=folder, recursive=True)  # noqa: PTH207, as it may be absolute
    if not files:
        raise InputError(f"no file matches {source}")
    return [f"{Path(file).as_posix()}:{function}" for file in sorted(files)]


def file_of(target: str) -> Path:
    """The file that a function is named from."""
    source = target.rpartition(":")[0]
    if source.endswith(".py"):
        return Path(source)
    return Path(str(_import_users_code(target).__file__))


def _signature_of(function: Callable[..., Any]) -> inspect.Signature:
    """Reading one takes longer than solving a small instance, so a plain function's is kept."""
    return (
        _kept_signature(function) if inspect.isfunction(function) else inspect.signature(function)
    )


_kept_signature = functools.lru_cache(maxsize=64)(inspect.signature)


def parameters_of(target: str | Callable[..., Any]) -> Mapping[str, inspect.Parameter]:
    function = load_function(target)
    try:
        return _signature_of(function).parameters
    except ValueError:  # It has no signature, for which it is refused in a moment.
        return {}


def takes(target: str | Callable[..., Any], key: str) -> bool:
    """Whether a method or a family has this parameter, beside the two that every one has."""
    accepted = parameters_of(target)
    takes_any = any(one.kind is inspect.Parameter.VAR_KEYWORD for one in accepted.values())
    return takes_any or key in list(accepted)[2:]


def require_callable_as(
    function: Callable[..., Any],
    name: str,
    arguments: tuple[str, ...],
    parameters: Mapping[str, Any],
) -> None:
    """Raises InputError unless the function takes these arguments, and these as keywords."""
    try:
        _signature_of(function).bind(*arguments, **parameters)
    except (TypeError, ValueError) as error:
        call = ", ".join([*arguments, *(f"{key}=..." for key in parameters if key != "options")])
        raise InputError(f"{name} cannot be called with ({call}): {error}") from None


def call_users_function(
    target: str | Callable[..., Any], /, *arguments: Any, **parameters: Any
) -> Any:
    """For a family or a rule, whose failure is a fault in the input and not a run's result."""
    function = load_function(target)
    try:
        with isolated():
            return function(*arguments, **parameters)
    except InputError as error:
        raise InputError(f"{name_of(target)}: {error}") from None
    except (Exception, SystemExit) as error:
        raise InputError(f"{name_of(target)} failed: {describe_crash(error)}") from error


def name_of(target: str | Callable[..., Any]) -> str:
    return target if isinstance(target, str) else getattr(target, "__name__", repr(target))


def allow_local_imports(target: str | Callable[..., Any]) -> None:
    """Let a user's code import the files beside it, until another's code is loaded."""
    if isinstance(target, str):
        source = target.rpartition(":")[0]
        _imports.switch_to(Path(source).resolve().parent if source.endswith(".py") else Path.cwd())


def _import_users_code(target: str) -> ModuleType:
    source = target.rpartition(":")[0]
    allow_local_imports(target)
    try:
        with isolated():
            if source.endswith(".py"):
                return import_file(Path(source))
            return importlib.import_module(source)
    except InputError:
        raise
    except (Exception, SystemExit) as error:
        raise InputError(f"cannot load {source}: {type(error).__name__}: {error}") from None


class _LocalImports:
    """Puts one user's folder on the path at a time, so that two can each have a helper.py."""

    def __init__(self) -> None:
        self.folder: Path | None = None
        self.added_to_path = False
        self.put_away: dict[Path, dict[str, ModuleType]] = {}

    def switch_to(self, folder: Path) -> None:
        if folder == self.folder:
            return
        if self.folder is not None and self.added_to_path:
            names = [name for name in sys.modules if self._is_local(name, self.folder)]
            self.put_away[self.folder] = {name: sys.modules.pop(name) for name in names}
            sys.path[:] = [entry for entry in sys.path if entry != str(self.folder)]
        self.folder, self.added_to_path = folder, str(folder) not in sys.path
        if self.added_to_path:
            sys.path.append(str(folder))
        sys.modules.update(self.put_away.get(folder, {}))

    @staticmethod
    def _is_local(name: str, folder: Path) -> bool:
        top = name.partition(".")[0]
        spec = getattr(sys.modules.get(top), "__spec__", None)
        places = [spec.origin, *(spec.submodule_search_locations or ())] if spec else []
        return str(folder / f"{top}.py") in places or str(folder / top) in places


_imports = _LocalImports()
