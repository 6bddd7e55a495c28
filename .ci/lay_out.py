"""Copy the folders into their installed shape. mypy and import-linter cannot see the mapping."""

import shutil
import sys
import tomllib
from pathlib import Path

target = Path(sys.argv[1])
shutil.rmtree(target / "wflopt", ignore_errors=True)
settings = tomllib.loads(Path("pyproject.toml").read_text(encoding="utf-8"))["tool"]["setuptools"]
for package, folder in sorted(settings["package-dir"].items()):
    place = target.joinpath(*package.split("."))
    shutil.copytree(folder, place, ignore=shutil.ignore_patterns("__pycache__"))

found = {".".join(file.parent.relative_to(target).parts) for file in target.rglob("__init__.py")}
if missing := found - set(settings["packages"]):
    sys.exit(f"pyproject.toml does not list {sorted(missing)}, so the wheel would lack them")
