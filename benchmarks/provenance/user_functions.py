"""A user's functions, as a suite names them and as a sweep holds on to them."""

import importlib
import inspect
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from wflopt.benchmarks.provenance.used_files import is_users
from wflopt.core import InputError
from wflopt.solvers.plugins.loading import allow_local_imports, load_function, name_of

_imported: list[str] = []


class UserFunction:
    """Loaded once, so that an edit of its file during a sweep changes no instance."""

    def __init__(self, target: str | Callable[..., Any], name: str | None = None) -> None:
        self.target = target
        self.__wrapped__ = load_function(target)  # `inspect` takes the signature from this.
        self.__name__ = name or name_of(target)

    def __call__(self, /, *arguments: Any, **parameters: Any) -> Any:
        allow_local_imports(self.target)
        return self.__wrapped__(*arguments, **parameters)


def names_a_function(name: str) -> bool:
    """`file.py:function` and `module:function` do, and `C:/fleet.csv` does not."""
    source, _, function = name.rpartition(":")
    return bool(source) and function.isidentifier()


def anchored(name: str, folder: Path) -> str:
    """With a file's path made absolute, so that it means the same in any process."""
    source, _, function = name.rpartition(":")
    return f"{(folder / source).resolve()}:{function}" if source.endswith(".py") else name


@contextmanager
def importing_afresh(targets: Iterable[str]) -> Iterator[None]:
    """Have the block load these functions' files again, the modules beside them, and the user's
    other modules that the last such block has imported.

    A sweep's methods run in new processes, but its instances are made in this one, which may be a
    notebook that imported those files before they were edited.
    """
    while _imported:
        sys.modules.pop(_imported.pop(), None)
    for target in targets:
        _forget_modules_beside(target)
    importlib.invalidate_caches()
    before = set(sys.modules)
    try:
        yield
    finally:
        for name in set(sys.modules) - before:
            if (file := _file_of(name)).endswith(".py") and is_users(file):
                _imported.append(name)


def _forget_modules_beside(target: str) -> None:
    allow_local_imports(target)
    source = target.rpartition(":")[0]
    folder = Path(source).parent if source.endswith(".py") else Path.cwd()
    files = {name: _file_of(name) for name in list(sys.modules)}
    for name, file in files.items():
        top = name.partition(".")[0]
        beside = files.get(top) in (str(folder / f"{top}.py"), str(folder / top / "__init__.py"))
        if name != "__main__" and (file == source or (beside and top != "wflopt")):
            del sys.modules[name]


def _file_of(module: str) -> str:
    """Read directly, since asking a lazy module for an attribute would load it."""
    return str(inspect.getattr_static(sys.modules[module], "__file__", None) or "")


def place_of(function: Callable[..., Any]) -> str:
    """The name under which another process can load this function."""
    name, module = name_of(function), getattr(inspect.unwrap(function), "__globals__", {})
    in_a_file = "__file__" in module and module["__name__"] != "__main__"
    if not in_a_file or module.get(name) is not function:
        raise InputError(
            f"a sweep's worker processes cannot import {name}. Define it at the top level of a "
            "file of its own, and import it from there or name it as file.py:function"
        )
    in_a_package = module.get("__package__") and not module["__name__"].startswith("wflopt.")
    return f"{module['__name__'] if in_a_package else module['__file__']}:{name}"
