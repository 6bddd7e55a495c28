"""What a user can wait for: each feature as a command and as a call, with two sizes of input.

In the texts, {n} is the size, and {out} a name that no file has yet.
"""

from dataclasses import dataclass

_GOAL = "--loss-weight 3000 --time-weight 0.5"
_CONSTANTS = "--xi 0.5 --smoothness 2 --strong-convexity 0.04 --step-size 0.5 --sigma 63"
_DRAW = "generate --family cell -n {n} --seed 77"
_FLEET = f"{_DRAW} --out fleet.csv"
_SWEEP = "bench suite.toml --out sweep"

FILES = {
    "mine.py": """
import wflopt

def first(instance, rng):
    return [0]

def airtime(fleet):
    seconds = fleet.upload_time
    return [wflopt.Constraint("airtime", selected=seconds, at_most=3 * seconds.min())]
""",
    "suite.toml": """
methods = ["greedy", "fast", "random", "mine.py:first"]

[[instances]]
families = ["lognormal"]
sizes = [7, 15]
count = {n}
loads = [300]
""",
}
"""These lie in the folder in which a feature is timed."""


@dataclass(frozen=True)
class Feature:
    name: str
    sizes: tuple[int, int]
    command: str
    call: str
    """The same job in Python, after `from wflopt import *`."""
    setup: str = ""
    """A command that makes the input."""


def _solve(
    name: str, sizes: tuple[int, int], goal: str, flags: str = "", more: str = ""
) -> Feature:
    setup = f"{_DRAW} {_GOAL} {goal} --out case.json"
    call = f"solve(read_instance('case.json'){more})"
    return Feature(f"solve {name}", sizes, f"solve case.json {flags}", call, setup)


FEATURES = (
    Feature("generate", (20, 100_000), f"{_DRAW} --out {{out}}.csv", "generate('cell', {n})"),
    _solve("iid", (50, 100_000), ""),
    _solve("noniid", (50, 2000), "--problem noniid"),
    _solve("noniid-select", (50, 2000), "--problem noniid-select"),
    _solve("whole batches", (8, 20), "--integer"),
    _solve("under a constraint", (20, 1000), "--constraints mine.py:airtime"),
    _solve("with Pyomo", (8, 100), "", "--method pyomo", ", 'pyomo'"),
    _solve("with CVXPY", (8, 100), "", "--method cvxpy", ", 'cvxpy'"),
    Feature(
        "compare",
        (12, 100),
        f"compare fleet.csv {_GOAL}",
        "compare(Instance(read_fleet('fleet.csv'), 'iid', Weights(3000, 0.5)))",
        _FLEET,
    ),
    Feature(
        "check",
        (12, 100_000),
        f"check fleet.csv --order 3,1,7 {_GOAL}",
        "evaluate(Instance(read_fleet('fleet.csv'), 'iid', Weights(3000, 0.5)), [2, 0, 6])",
        _FLEET,
    ),
    Feature(
        "solve --plot",
        (12, 10_000),
        f"solve fleet.csv {_GOAL} --plot {{out}}.png",
        "gantt(solve(Instance(read_fleet('fleet.csv'), 'iid', Weights(3000, 0.5))))"
        ".savefig('{out}.png')",
        _FLEET,
    ),
    Feature(
        "model",
        (8, 300),
        "model case.json --out {out}.lp",
        "export_model(read_instance('case.json'), '{out}.lp')",
        f"{_DRAW} {_GOAL} --out case.json",
    ),
    Feature("export", (1, 20), "export suite.toml --out {out}", ""),
    Feature(
        "plan",
        (8, 1000),
        f"plan fleet.csv {_CONSTANTS} --rounds 100 --fractional",
        "plan(read_fleet('fleet.csv'), Constants(0.5, 2, 0.04, 0.5, 63, 100), integer=False)",
        _FLEET,
    ),
    Feature(
        "plan under a rule",
        (5, 50),
        f"plan cell.csv {_CONSTANTS} --rounds {{n}} --fractional --min-participation 0.4",
        "plan(read_rounds('cell.csv'), Constants(0.5, 2, 0.04, 0.5, 63, {n}), integer=False, "
        "min_participation=0.4)",
        "generate --family cell -n 12 --seed 77 --rounds {n} --out cell.csv",
    ),
    Feature("bench", (2, 500), "bench suite.toml --out {out}", "bench('suite.toml', out='{out}')"),
    Feature("bench again", (2, 500), _SWEEP, "bench('suite.toml', out='sweep')", _SWEEP),
    Feature("report", (2, 500), "report sweep", "report('sweep')", _SWEEP),
    Feature("audit", (2, 500), "audit sweep", "audit('sweep')", _SWEEP),
    Feature(
        "replay",
        (2, 500),
        "replay sweep --instance iid/lognormal/n=7/load=300/seed=0 --method fast",
        "",
        _SWEEP,
    ),
    Feature(
        "worst-case",
        (100, 10_000),
        "worst-case greedy --trials {n}",
        "worst_case('greedy', trials={n})",
    ),
    Feature("verify", (20, 2000), "verify theorem2 --trials {n}", "verify('theorem2', trials={n})"),
    Feature(
        "train",
        (5, 100),
        "train fleet.csv --rounds {n} --out {out}",
        "train(read_fleet('fleet.csv'), rounds={n})",
        "generate --family cell -n 20 --seed 77 --out fleet.csv",
    ),
    Feature("lessons", (1, 1), "lessons {out}", "copy_lessons('{out}')"),
)
