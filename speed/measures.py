"""What the parts of the speed benchmark share."""

import time
import tracemalloc
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from wflopt import Instance, Result, Weights, generate

PROBLEMS = ("iid", "noniid", "noniid-select")
SEEDS = range(3)
Lines = Iterator[str]


def seconds(action: Callable[[], Any], repeats: int = 5) -> float:
    """The median of a few calls."""
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        action()
        times.append(time.perf_counter() - started)
    return float(np.median(times))


def peak_megabytes(action: Callable[[], Any]) -> float:
    tracemalloc.start()
    action()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def drawn_instance(
    family: str, size: int, problem: str, loss_weight: float, seed: int = 0
) -> Instance:
    return Instance(generate(family, size, seed=seed).fleet, problem, Weights(loss_weight, 0.5))


def tally(results: list[Result]) -> str:
    proved = sum(result.status == "optimal" for result in results)
    times = [result.seconds for result in results]
    return (
        f"{proved}/{len(results)} proved, median {np.median(times):.3g} s, most {max(times):.3g} s"
    )
