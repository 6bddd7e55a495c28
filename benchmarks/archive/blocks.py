"""Schedules, fleets, constraints and costs as blocks of `arrays.bin`, to the last bit."""

from collections.abc import Iterable

import numpy as np

from wflopt.benchmarks.archive.arrays import ARRAYS, packed, unpacked
from wflopt.core import Fleet, Floats, InputError, Rows, Schedule
from wflopt.core.fleet import NUMBER_COLUMNS
from wflopt.core.instance import Part
from wflopt.files.json_files import part_from_dict


def schedule_block(fleet: Fleet, schedule: Schedule) -> bytes:
    """In most schedules the uploads go back to back and each device computes until its own, so the
    order and the first start say all. Each column is stored as the bits in which it differs from
    that, which are then zeros and take next to no room."""
    first_start = float(schedule.upload_start[0])
    own = [schedule.batch, schedule.upload_start]
    if schedule.upload_end is not None:
        own.append(schedule.upload_end)
    usual = _usual_columns(fleet, schedule.order, first_start)
    differences = [a.view(np.int64) ^ b.view(np.int64) for a, b in zip(own, usual, strict=False)]
    return packed({"first_start": first_start}, [schedule.order, *differences])


def schedule_in(block: bytes, fleet: Fleet) -> Schedule:
    """Not yet checked. Raises InputError if it cannot be read."""
    header, table = unpacked(block)
    try:
        order, *differences = table
        usual = _usual_columns(fleet, order, float(header["first_start"]))
        pairs = zip(differences, usual, strict=False)
        return Schedule(order, *((a ^ b.view(np.int64)).view(np.float64) for a, b in pairs))
    except (ValueError, TypeError, LookupError):
        raise InputError(f"its block in {ARRAYS} is no schedule for this fleet") from None


def _usual_columns(fleet: Fleet, order: Rows, first_start: float) -> list[Floats]:
    usual = Schedule.back_to_back(fleet, order, first_start)
    return [usual.batch, usual.upload_start, usual.ends(fleet)]


def fleet_block(fleet: Fleet) -> bytes:
    """Without the devices' names, which only wflopt 0.1.0 stored."""
    columns = [*fleet.columns().values(), *fleet.extra.values()]
    header = {"name": None, "extra": list(fleet.extra)}
    return packed(header, [values.view(np.int64) for values in columns])


def fleet_in(block: bytes) -> Fleet:
    header, table = unpacked(block)
    columns, count = table.view(np.float64), len(NUMBER_COLUMNS)
    own = dict(zip(NUMBER_COLUMNS, columns, strict=False))
    extra = dict(zip(header["extra"], columns[count:], strict=False))
    return Fleet(**own, name=header["name"], extra=extra)


def parts_block(parts: Iterable[Part]) -> bytes:
    """Constraints, or costs."""
    return packed({"rows": list(map(vars, parts))})


def parts_in(block: bytes, kind: type[Part]) -> list[Part]:
    return [part_from_dict(kind, row) for row in unpacked(block)[0]["rows"]]
