"""What the words on a report's page mean, for a reader who knows neither wflopt nor the paper."""

from wflopt.benchmarks.archive.store import Manifest
from wflopt.solvers.methods.registry import METHODS

_TERMS = {
    "the paper": "The paper on wireless federated learning whose problems and methods these are.",
    "fleet": "A set of devices, each with its computing rate and upload time.",
    "instance": "A fleet with a problem and a goal: one training round to schedule. A method "
    "chooses who takes part, in what order they upload, and how many samples each computes.",
    "family": "The distribution or file that a fleet is drawn from.",
    "draw": "Fleets that are made from the same random numbers. Tests count them as one.",
    "load": "How much the training loss weighs against the round's time. A higher load favours "
    "more devices.",
    "gap": "How far a schedule's cost is above the proven optimum, as a share of the optimum. "
    "Gaps of 5% and 3% differ by 2 points. Where no optimum is proved, a gap is a range.",
    "mean gap": "The plain mean over instances, as results.csv gives it.",
    "optimal": "Within 1e-6 of the proven optimum.",
    "best": "With the fewest runs that have no result, and then the least mean gap.",
    "beats": "Has the smaller gaps on the same fleets, by Wilcoxon's signed-rank test at the 5% "
    "level. Each draw counts once.",
    "p": "The chance of so clear a lead if the two methods were equally good. Holm's correction "
    "raises it to allow for all the pairs that are tested.",
    "seconds": "A typical time for one run: the geometric mean, shifted by 0.001 s.",
}


def terms(manifest: Manifest, labels: list[str]) -> dict[str, str]:
    """The general ones, and then the built-in methods among these labels."""
    names = (manifest.methods[label].entry.get("method", label) for label in labels)
    return _TERMS | {name: f"Method: {METHODS[name].summary}." for name in names if name in METHODS}
