"""A user's Python file, as a module that any process can import by name.

The file's own name will not do, since a random.py would replace Python's own. So its module is a
child of this one, with the path spelt in hexadecimal as its name. A process pool that unpickles
one of the user's functions imports this module first, and so can find the file.
"""

import importlib
import importlib.abc
import importlib.util
import os
import sys
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import CodeType, ModuleType

from wflopt.core import InputError

__path__: list[str] = []  # Only a module that has this may have children.
_loaded_sources: dict[Path, bytes] = {}


def import_file(path: Path) -> ModuleType:
    """The file's module. It is run again if the file has changed since it was last run."""
    if not path.is_file():
        raise InputError(f"{path}: no such file")
    path = path.resolve()
    name = f"{__name__}.file_{bytes(path).hex()}"
    if name in sys.modules and _loaded_sources[path] != path.read_bytes():
        del sys.modules[name]
    return importlib.import_module(name)


class _Loader(importlib.abc.Loader):
    """Always from the source: cached bytecode can miss an edit made within the same second."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def exec_module(self, module: ModuleType) -> None:
        source = _loaded_sources[self.path] = self.path.read_bytes()
        code: CodeType = compile(source, self.path, "exec", dont_inherit=True)
        exec(code, vars(module))


class _Finder(importlib.abc.MetaPathFinder):
    def find_spec(self, name: str, *_: object) -> ModuleSpec | None:
        parent, _dot, child = name.rpartition(".")
        if parent != __name__ or not child.startswith("file_"):
            return None
        path = Path(os.fsdecode(bytes.fromhex(child.removeprefix("file_"))))
        return importlib.util.spec_from_file_location(name, path, loader=_Loader(path))


sys.meta_path.append(_Finder())
