"""Opening a user's text file, so that whatever goes wrong is one line that names the file."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from wflopt.core.errors import InputError, naming

MAX_FILE_BYTES = 1_000_000_000
ENCODING = "utf-8-sig"
DELIMITERS = ",;\t|"
DEVICE_FILES = "Devices come from a CSV file, an .xlsx workbook, or an instance that ends in .json"
SAVE_AS_UTF8 = 'Save text as UTF-8 (in Excel: Save As, "CSV UTF-8")'


@contextmanager
def reading(path: str | Path) -> Iterator[TextIO]:
    with naming(path):
        try:
            if (size := Path(path).stat().st_size) > MAX_FILE_BYTES:
                raise InputError(f"it has {size:,} bytes, and the limit is {MAX_FILE_BYTES:,}")
            with Path(path).open(encoding=ENCODING) as file:
                yield file
        except UnicodeDecodeError:
            raise InputError(f"this is not UTF-8 text. {SAVE_AS_UTF8}") from None
        except RecursionError:
            raise InputError("its lists or tables are nested too deeply") from None
        except OSError as error:
            raise InputError(error.strerror or str(error)) from None
