"""What a reader must know in order not to read too much into a search."""

from collections.abc import Mapping

from wflopt.claims.worst_case.budget import Budget
from wflopt.claims.worst_case.meter import SECONDS_FOR_A_PROOF
from wflopt.core.display import counted


def caveats(budget: Budget, size: int, gap_by_size: Mapping[int, float]) -> list[str]:
    """`size` is the most devices that were asked for."""
    meter, notes = budget.meter, []
    if budget.interrupted:
        notes.append("The search was interrupted. This is what it had found.")
    if budget.cut_by_clock:
        notes.append(
            "The clock decided how far the search went, so this seed may give another result. "
            "With a number of trials and no time limit, it does not."
        )
    if budget.too_many_processes_lost:
        notes.append("The search ended early, since the method kept losing its process.")
    elif meter.stopped:
        notes.append(
            f"In {counted(meter.stopped, 'trial')} the method used its whole run limit of "
            f"{meter.runner.run_limit:g} s. A shorter one allows more trials."
        )
    if gap_by_size and max(gap_by_size) < size:
        largest = counted(max(gap_by_size), "device")
        notes.append(f"No gap was measured on more than {largest}, of the {size} asked for.")
    if meter.unproved:
        notes.append(
            f"It passed over {counted(meter.unproved, 'instance')} whose optimum was not proved "
            f"in {SECONDS_FOR_A_PROOF:g} s, or was not confirmed in high precision."
        )
    if meter.random and meter.failures.keys() - {"false-bound"}:
        notes.append(
            "An instance on which any seed fails has no mean gap, so the failures may hide far "
            "larger gaps."
        )
    return notes
