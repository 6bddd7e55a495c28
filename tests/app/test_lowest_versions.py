import tomllib
from pathlib import Path

from packaging.requirements import Requirement
from packaging.version import Version

ROOT = Path(__file__).parents[2]
IMPORTED_EXTRAS = ("cluster", "explore", "train")


def versions(requirements, operator):
    return {
        one.name: [Version(limit.version) for limit in one.specifier if limit.operator == operator]
        for one in map(Requirement, requirements)
    }


def test_the_lowest_tested_versions_are_the_floors():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    extras = [one for name in IMPORTED_EXTRAS for one in project["optional-dependencies"][name]]
    lines = (ROOT / ".ci/lowest.txt").read_text(encoding="utf-8").splitlines()
    pins = [line for line in lines if not line.startswith("#")]
    assert versions(pins, "==") == versions(project["dependencies"] + extras, ">=")
