"""A user's functions, as a suite names them and as a sweep holds on to them."""

import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Any

from wflopt.core import InputError
from wflopt.solvers.plugins.loading import allow_local_imports, load_function, name_of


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


def place_of(function: Callable[..., Any]) -> str:
    """The name under which another process can load this function."""
    module, name = inspect.getmodule(function), name_of(function)
    file = getattr(module, "__file__", None)
    at_top_level = getattr(module, name, None) is function
    if module is None or module.__name__ == "__main__" or file is None or not at_top_level:
        raise InputError(
            f"a sweep's worker processes cannot import {name}. Define it at the top level of a "
            f"file of its own, and import it from there or name it as file.py:function"
        )
    return f"{module.__name__ if module.__package__ else file}:{name}"
