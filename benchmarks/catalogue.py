"""The built-in families and suites. This imports little, so that `--help` can list them."""

from pathlib import Path

_SYNTHETIC = "wflopt.benchmarks.families.synthetic"
FAMILIES = {
    "uniform": f"{_SYNTHETIC}:uniform",
    "lognormal": f"{_SYNTHETIC}:lognormal",
    "correlated": f"{_SYNTHETIC}:correlated",
    "proportional": f"{_SYNTHETIC}:proportional",
    "wide": f"{_SYNTHETIC}:wide",
    "equal-rate": f"{_SYNTHETIC}:equal_rate",
    "equal-upload": f"{_SYNTHETIC}:equal_upload",
    "repeated": f"{_SYNTHETIC}:repeated",
    "cell": "wflopt.benchmarks.families.cell:cell",
}
"""Where each family's function is. A new family is a function and one line here."""

FROM_NORMAL_NUMBERS = ("lognormal", "repeated")
"""The other families rest on uniform numbers, and are not correlated with these."""

RULES = "wflopt.benchmarks.suites.energy"
"""The module with the built-in suites' constraints and costs."""

SUITES = {path.stem: path for path in sorted(Path(__file__).with_name("suites").glob("*.toml"))}
