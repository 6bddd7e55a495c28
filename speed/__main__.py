"""The command line of the speed benchmark."""

import argparse
from pathlib import Path

import speed
from speed import earlier, methods, reach, runs, tools, training, variants, waits

PARTS = {
    part.__name__: part
    for part in (
        waits.waits,
        earlier.earlier,
        methods.swaps,
        methods.models,
        methods.million,
        methods.exact,
        reach.selection,
        reach.subsets,
        reach.tardiness,
        variants.rules,
        variants.counts,
        variants.halving,
        variants.orders,
        runs.whole_runs,
        runs.long_runs,
        methods.reference,
        methods.own_fleet,
        tools.capped_and_planned,
        tools.reading,
        tools.runner,
        training.covering,
        training.covers,
    )
}


def main() -> None:
    parser = argparse.ArgumentParser(description=speed.__doc__)
    parser.add_argument("--only", choices=PARTS, nargs="+", default=list(PARTS))
    parser.add_argument(
        "--reference", type=Path, nargs="+", default=[], help="cases with known optima"
    )
    parser.add_argument("--features", nargs="+", help="those that the part waits times")
    parser.add_argument("--commit", help="that with which the part earlier compares")
    parser.add_argument("--fleet", type=Path, help="a device file, for the parts that need one")
    parser.add_argument("--tardiness", type=Path, help="weighted tardiness instances, as JSON")
    parser.add_argument("--rules", type=Path, help="cells under rules, with known schedules")
    files = parser.parse_args()
    for name in files.only:
        for line in PARTS[name](files):
            print(f"{name}: {line}", flush=True)


if __name__ == "__main__":
    main()
