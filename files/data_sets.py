"""A user's samples for `train`: a CSV file with a column `label`, or an .npz file."""

import io
import zlib
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple
from zipfile import BadZipFile

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from wflopt.core import Floats, InputError, Rows
from wflopt.core.display import some_of
from wflopt.core.errors import DeviceError, naming_rows
from wflopt.core.extra_columns import plain_name
from wflopt.files.header import HEAD_LINES
from wflopt.files.text_files import DELIMITERS, ENCODING, SAVE_AS_UTF8, reading
from wflopt.files.written_numbers import decimal_mark, parse_column

_DATA_FILES = "Data is a CSV file with a column label, or an .npz file with features and labels"
_NO_LABEL = ("", "NA", "#N/A", "NaN", "nan")
"""As pandas, R, Excel and NumPy write it."""


class DataSet(NamedTuple):
    features: Floats
    """A row for each sample."""
    classes: Rows
    """Each sample's place in `labels`."""
    labels: list[str]
    """Sorted: by value if they are all numbers, else as text."""


def read_data_set(path: str | Path) -> DataSet:
    with reading(path) as file:
        content = file.buffer.read()
        if Path(path).suffix.lower() == ".npz":
            return data_set(*_in_npz(content))
        if b"\0" in content:
            raise InputError(f"{_DATA_FILES}, and this is neither. {SAVE_AS_UTF8}")
        return data_set(*_in_csv(content.decode(ENCODING)))


def data_set(features: ArrayLike, labels: ArrayLike) -> DataSet:
    """A sample of several dimensions, such as an image, is flattened."""
    try:
        numbers = np.atleast_1d(features).astype(float, casting="same_kind")
    except (TypeError, ValueError):
        raise InputError("features must be an array of real numbers") from None
    given = np.atleast_1d(labels)
    if not len(given) == given.size == len(numbers):
        raise InputError(
            f"there must be one label for each of the {len(numbers)} rows of features, "
            f"but labels has the shape {given.shape}"
        )
    if not numbers.size:
        raise InputError("there are no features" if len(numbers) else "there are no samples")
    numbers = numbers.reshape(len(numbers), -1)
    if not (finite := np.isfinite(numbers)).all():
        row, column = np.argwhere(~finite)[0]
        raise InputError(
            f"features[{row}, {column}] is {numbers[row, column]}, not a finite number"
        )
    if (numbers == numbers[0]).all():
        raise InputError("every feature is constant, so there is nothing to learn from")
    return DataSet(numbers, *_classes(given.ravel()))


def _classes(labels: np.ndarray) -> tuple[Rows, list[str]]:
    if (missing := pd.isna(labels)).any():
        raise InputError(f"labels[{missing.argmax()}] is missing")
    if labels.dtype.kind == "S":
        labels = np.char.decode(labels, errors="replace")
    keys = texts = np.char.strip(labels.astype(str))
    with suppress(ValueError):
        keys = texts.astype(float)
    _, first, classes = np.unique(keys, return_index=True, return_inverse=True)
    names = texts[first].tolist()
    if len(names) < 2:
        raise InputError(f"every sample has the label {some_of(names)}. It takes two classes")
    if 2 * len(names) > len(labels):
        raise InputError(
            f"there are {len(names)} different labels for {len(labels)} samples. "
            "A label names a class, which needs several samples"
        )
    return classes, names


def _in_npz(content: bytes) -> tuple[ArrayLike, ArrayLike]:
    try:
        arrays = np.lib.npyio.NpzFile(io.BytesIO(content))
        if "features" in arrays and "labels" in arrays:
            return arrays["features"], arrays["labels"]
    except (BadZipFile, EOFError, zlib.error, ValueError) as error:
        if "allow_pickle" in str(error):  # Loading those could run any code.
            raise InputError(
                "it holds Python objects. Save features.astype(float) and labels.astype(str)"
            ) from None
        raise InputError(f"this is not a whole .npz file, as np.savez writes: {error}") from None
    has = some_of(arrays.files) if arrays.files else "none"
    raise InputError(f"it needs the arrays features and labels, but has {has}")


def _in_csv(text: str) -> tuple[ArrayLike, ArrayLike]:
    delimiter = _delimiter(text)
    try:
        table = pd.read_csv(
            io.StringIO(text),
            sep=delimiter,
            header=None,
            dtype=object,
            na_filter=False,  # A class may be called None.
            skipinitialspace=True,
            skip_blank_lines=False,
        )
    except (pd.errors.ParserError, pd.errors.EmptyDataError) as error:
        raise InputError(
            f"cannot be read as a table: {str(error).strip()}. The header needs a cell for each "
            "column. In R, use write.csv"
        ) from None
    table.index += 1
    header, rows = table.iloc[0].str.strip(), table.iloc[1:]
    rows = rows[(rows != "").any(axis="columns")]
    is_label = header.map(plain_name) == "label"
    if is_label.sum() > 1:
        raise InputError("the header has the column label more than once")
    labels = rows[is_label.idxmax()].str.strip()
    if (is_missing := labels.isin(_NO_LABEL)).any():
        row = is_missing.idxmax()
        why = f", as {labels[row]} marks a missing value. Rename such a class" * bool(labels[row])
        raise InputError(f"row {row}: the label is empty{why}")
    # A column without a name is the row numbers of pandas or R, or follows a last delimiter.
    names = header[~is_label & (header != "") & (header != "Unnamed: 0")]
    mark = decimal_mark({str(k): rows[k].head(HEAD_LINES) for k in names.index}, delimiter)
    mark = mark or ("." if delimiter == "," else None)
    columns = [_numbers(name, rows[k], mark) for k, name in names.items()]
    return np.reshape(columns, (len(columns), len(rows))).T, labels.to_numpy()


def _delimiter(text: str) -> str:
    """The one that sets off a cell `label` in the first row."""
    if not text.strip():
        raise InputError("the file is empty")
    first = io.StringIO(text, newline=None).readline()
    headers = {one: [cell.strip(' "\n') for cell in first.split(one)] for one in DELIMITERS}
    for delimiter, cells in headers.items():
        if "label" in map(plain_name, cells):
            return delimiter
    has = some_of(max(headers.values(), key=len))
    raise InputError(f"the column label is missing from the first row, which has {has}")


def _numbers(column: str, cells: pd.Series, mark: str | None) -> Floats:
    if mark == ".":
        with suppress(ValueError):  # Plain numbers are read far more quickly.
            if np.isfinite(numbers := cells.to_numpy(float)).all():
                return np.asarray(numbers)
    if (words := cells.str.lower()).isin(("true", "false")).all():
        return np.asarray(words == "true", dtype=float)
    with naming_rows(cells.index, ". Every column but label is a feature"):
        numbers = parse_column(column, cells, mark)
        if not (finite := np.isfinite(numbers)).all():
            raise DeviceError(int(finite.argmin()), column, "the cell has no finite number")
    return numbers
