"""A digest of a method's code, so that a sweep can tell when it has been edited."""

import ast
import hashlib
import importlib.util
import json
import site
import sys
from collections.abc import Iterable, Iterator
from functools import cache
from importlib import import_module
from pathlib import Path

from ..solvers.plugins import load_plugin
from .suite import Entry

_OUR_FOLDERS = ("core", "closed_form", "formulations", "solvers")
_DYNAMIC_LOOKUPS = {"eval", "exec", "getattr", "globals", "vars"}


def fingerprint(entry: Entry) -> str:
    """For a user's method this loads it, so call it in a fresh worker."""
    if not entry.is_plugin:
        return _digest([entry.method, _our_code()])
    loaded_before = set(sys.modules)
    load_plugin(entry.method, entry.parameters)
    source, _, function = entry.method.rpartition(":")
    home = Path(source if source.endswith(".py") else str(import_module(source).__file__))
    loaded = (
        getattr(sys.modules[name], "__file__", None) for name in {*sys.modules} - loaded_before
    )
    files = _with_imports({home, *(Path(file) for file in loaded if file and _is_local(file))})
    others = sorted(hashlib.sha256(file.read_bytes()).hexdigest() for file in files - {home})
    # A file that imports the method's own file back may call any function in it.
    imported_back = any(home in _imports_of(file) for file in files - {home})
    own = home.read_bytes().hex() if imported_back else _text_used_by(home, function)
    return _digest([function, own, *others, json.dumps(entry.parameters, sort_keys=True)])


def _digest(parts: Iterable[str]) -> str:
    return hashlib.sha256(json.dumps(list(parts)).encode()).hexdigest()[:16]


@cache
def _our_code() -> str:
    folders = (Path(str(import_module(f"..{name}", __package__).__file__)) for name in _OUR_FOLDERS)
    files = (file for folder in folders for file in sorted(folder.parent.glob("*.py")))
    return _digest(file.read_text(encoding="utf-8") for file in files)


def _text_used_by(file: Path, function: str) -> str:
    """The file without the plain functions that this one never reaches: other methods."""
    if file.suffix != ".py":
        return file.read_bytes().hex()
    text = importlib.util.decode_source(file.read_bytes())
    body = ast.parse(text).body
    unreached = {n.name: n for n in body if isinstance(n, ast.FunctionDef) and not n.decorator_list}
    waiting: list[ast.AST] = [ast.Name(function), *(n for n in body if n not in unreached.values())]
    while waiting:
        names = {node.id for node in ast.walk(waiting.pop()) if isinstance(node, ast.Name)}
        if names & _DYNAMIC_LOOKUPS:
            return text
        waiting += [unreached.pop(name) for name in names & set(unreached)]
    spans = (range(node.lineno, (node.end_lineno or 0) + 1) for node in unreached.values())
    left_out = {number for span in spans for number in span}
    lines = enumerate(text.split("\n"), start=1)
    return "\n".join(line for number, line in lines if line.strip() and number not in left_out)


def _is_local(path: str) -> bool:
    installed = (sys.prefix, sys.base_prefix, site.getusersitepackages())
    return Path(path).exists() and not any(map(Path(path).is_relative_to, installed))


def _with_imports(files: set[Path]) -> set[Path]:
    waiting, found = list(files), set(files)
    while waiting:
        new = set(_imports_of(waiting.pop())) - found
        found |= new
        waiting += new
    return found


def _imports_of(file: Path) -> Iterator[Path]:
    """The local files that this one's import statements name, those inside functions too."""
    try:
        tree = ast.parse(file.read_bytes())
    except (SyntaxError, ValueError):  # It is compiled, or will fail when it is imported.
        return
    search = [Path(entry).resolve() for entry in sys.path if _is_local(entry)]
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            roots, names = search, [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            roots = list(file.parents[node.level - 1 : node.level]) if node.level else search
            names = [f"{node.module or ''}.{alias.name}".lstrip(".") for alias in node.names]
        else:
            continue
        for parts in (name.split(".") for name in names if name.partition(".")[0] != "wflopt"):
            stems = (r.joinpath(*parts[: k + 1]) for r in roots for k in range(len(parts)))
            places = (p for stem in stems for p in (stem.with_suffix(".py"), stem / "__init__.py"))
            yield from filter(Path.is_file, places)
