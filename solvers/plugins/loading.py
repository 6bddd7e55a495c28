"""Finding a user's function by its name: `path/to/file.py:function` or `module:function`."""

import importlib
import sys
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any

from wflopt.core import InputError
from wflopt.solvers.plugins.isolation import isolated


def load_function(target: str) -> Callable[..., Any]:
    """The function that `target` names. A file that has been edited is loaded again."""
    from wflopt.solvers.plugins.user_files import (
        import_file,  # Not before now, as this starts any watch on files.
    )

    source, _, name = target.rpartition(":")
    allow_local_imports(target)
    try:
        with isolated():
            if source.endswith(".py"):
                module = import_file(Path(source))
            else:
                module = importlib.import_module(source)
    except InputError:
        raise
    except (Exception, SystemExit) as error:
        raise InputError(f"cannot load {source}: {type(error).__name__}: {error}") from None
    function: Callable[..., Any] | None = getattr(module, name, None)
    if not callable(function):
        raise InputError(f"{source} has no function {name!r}")
    return function


def allow_local_imports(target: str) -> None:
    """Let a user's code import the files beside it, until another's code is loaded."""
    source = target.rpartition(":")[0]
    _imports.switch_to(Path(source).resolve().parent if source.endswith(".py") else Path.cwd())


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
