"""The devices in a user's file, of whichever kind: CSV, a workbook, or an instance as JSON.

Each kind's reader is imported when it is needed, since pandas and openpyxl are slow to load.
"""

import csv
import io
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from wflopt.core import Fleet, InputError, Instance
from wflopt.core.tables import csv_text
from wflopt.files.text_files import DEVICE_FILES, reading

# The bytes that such files start with. An .xlsx workbook is a ZIP archive.
_ZIP = b"PK\x03\x04"
_OLD_OFFICE = b"\xd0\xcf\x11\xe0"


@dataclass(frozen=True)
class DeviceFile:
    path: Path
    devices: Fleet | list[Fleet]
    """One fleet; or, if the file has the column `round`, the fleet of each round in turn."""
    instance: Instance | None = None
    """The problem and goal too, if the file has them."""

    def fleet(self, round: int | None = None, advice: str = "Keep one round's rows") -> Fleet:
        """The one fleet, or that of `round`. `advice` says how the caller's user can choose one."""
        if isinstance(self.devices, Fleet):
            return self.devices
        count = len(self.devices)
        if round is None and count > 1:
            raise InputError(
                f"{self.path}: the column round lists {count} rounds, "
                f"but this needs one fleet. {advice}"
            )
        if round is not None and not 1 <= round <= count:
            raise InputError(f"{self.path}: there are no devices for round {round}")
        return self.devices[(round or 1) - 1]


def read_devices(path: str | Path) -> DeviceFile:
    """What any device file holds. Its other columns are named in a logged warning."""
    path = Path(path)
    ending = path.suffix.lower()
    if ending == ".json":
        from wflopt.files.json_files import read_instance

        instance = read_instance(path)
        return DeviceFile(path, instance.fleet, instance)

    with reading(path) as file:
        content = file.buffer.read()
        if ending == ".toml":
            raise InputError(f"a TOML file is a suite for `wflopt bench`. {DEVICE_FILES}")
        if content.startswith(_OLD_OFFICE):
            raise InputError(
                "this is an old Office file, such as .xls, or a workbook with a password. "
                "Save it as .xlsx without a password, or as CSV"
            )
        if ending == ".xlsx" or content.startswith(_ZIP):
            from wflopt.files.workbooks import devices_in_workbook

            return DeviceFile(path, devices_in_workbook(content))

        from wflopt.files.cells import fleets_in
        from wflopt.files.csv_cells import cells_in_csv

        cells = cells_in_csv(content)
        del content  # It is a fifth of the memory that a large fleet would need.
        return DeviceFile(path, fleets_in(cells))


def read_fleet(path: str | Path, round: int | None = None) -> Fleet:
    r"""Read the devices in a file.

    Parameters
    ----------
    path : str or Path
        A CSV file, an .xlsx workbook or a JSON instance. A table needs the columns `rate`, in
        samples a second, and `upload_time`, in seconds.
    round : int, optional
        Which round's devices, counted from 1, if the file lists several.

    Returns
    -------
    Fleet
        With any other columns of numbers in `extra`.

    Raises
    ------
    InputError
        If the file cannot be used, or lists several rounds and none of them is chosen.

    Examples
    --------
    >>> from pathlib import Path
    >>> import wflopt
    >>> _ = Path("fleet.csv").write_text("rate,upload_time\n20,1\n10,5\n")
    >>> wflopt.read_fleet("fleet.csv").rate
    array([20., 10.])
    """
    return read_devices(path).fleet(round, "Choose one with round=, or use read_rounds")


def read_rounds(path: str | Path) -> Fleet | list[Fleet]:
    r"""Read devices that may change from round to round, for `plan` and `train`.

    Parameters
    ----------
    path : str or Path
        A file as for `read_fleet`.

    Returns
    -------
    Fleet or list of Fleet
        One fleet; or, if the file has the column `round`, the fleet of each round in turn.

    Raises
    ------
    InputError
        If the file cannot be used.

    Examples
    --------
    >>> from pathlib import Path
    >>> import wflopt
    >>> _ = Path("rounds.csv").write_text("round,name,rate,upload_time\n1,a,20,1\n2,a,20,3\n")
    >>> [fleet.upload_time for fleet in wflopt.read_rounds("rounds.csv")]
    [array([1.]), array([3.])]
    """
    return read_devices(path).devices


def fleet_to_csv(fleet: Fleet) -> str:
    """A file that `read_fleet` reads back."""
    return _as_csv(_columns_of(fleet))


def rounds_to_csv(fleets: Sequence[Fleet]) -> str:
    """A file that `read_rounds` reads back. The fleets must have the same other columns."""
    tables = [_columns_of(fleet) for fleet in fleets]
    number = np.repeat(np.arange(1, len(fleets) + 1), list(map(len, fleets)))
    columns = {key: np.concatenate([table[key] for table in tables]) for key in tables[0]}
    return _as_csv({"round": number, **columns})


def _columns_of(fleet: Fleet) -> dict[str, Any]:
    names = np.array(list(map(csv_text, fleet.name)), dtype=object)
    return {"name": names, **fleet.columns(), **fleet.extra}


def _as_csv(columns: dict[str, Any]) -> str:
    """A spreadsheet finds no formula in it."""
    cells = {csv_text(label): values.tolist() for label, values in columns.items()}
    cells["max_batch"] = [None if cap == np.inf else cap for cap in cells["max_batch"]]
    if not any(cells["max_batch"]):
        del cells["max_batch"]
    writer = csv.writer(text := io.StringIO(), lineterminator="\n")
    writer.writerow(cells)
    writer.writerows(zip(*cells.values(), strict=True))
    return text.getvalue()
