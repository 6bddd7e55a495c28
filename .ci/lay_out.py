"""Link the folders into their installed shape, under the folder that is given.

mypy, editors and import-linter cannot see how pyproject.toml maps folders to packages. A link to
a whole folder stays true when the folder gains or loses a file.
"""

import shutil
import sys
import tomllib
from pathlib import Path

settings = tomllib.loads(Path("pyproject.toml").read_text(encoding="utf-8"))["tool"]["setuptools"]
folders = {package: Path(folder).resolve() for package, folder in settings["package-dir"].items()}

found = {
    ".".join([package, *file.parent.relative_to(folder).parts])
    for package, folder in folders.items()
    for file in folder.rglob("__init__.py")
}
if missing := found - set(settings["packages"]):
    sys.exit(f"pyproject.toml does not list {sorted(missing)}, so the wheel would lack them")

top = Path(sys.argv[1], "wflopt")
shutil.rmtree(top, ignore_errors=True)  # This removes links, and not what they point to.
top.mkdir(parents=True)
for entry in folders.pop("wflopt").iterdir():
    if entry.name != "__pycache__":
        (top / entry.name).symlink_to(entry)
for package, folder in folders.items():
    (top / package.removeprefix("wflopt.")).symlink_to(folder)
