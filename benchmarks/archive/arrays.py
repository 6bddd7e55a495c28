"""`arrays.bin`: compressed blocks of numbers, one after another, and each stored once.

A block is a line of JSON and a table of 64-bit numbers, so reading one runs no code. Whatever uses
a block keeps its address, `digest@offset+length`. So damage to one block spoils no other, and a
block that a kill cut off is never read.
"""

import json
import os
import re
import zlib
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from wflopt.benchmarks.provenance.digests import DIGEST, digest
from wflopt.core import InputError

ARRAYS = "arrays.bin"
Bits = NDArray[np.int64]
"""Whole numbers, or the bits of floats."""
_ADDRESS = re.compile(rf"({DIGEST})@([0-9]{{1,15}})\+([0-9]{{1,15}})")
_BYTES = 8


def packed(header: dict[str, Any], columns: Sequence[Bits] = ()) -> bytes:
    """A column's first bytes come together, then its second, and so on: they compress better."""
    table = np.array(columns, dtype="<i8", ndmin=2)
    planes = table.view(np.uint8).reshape(*table.shape, _BYTES).transpose(0, 2, 1)
    line = json.dumps(header | {"shape": table.shape}, separators=(",", ":"))
    return zlib.compress(line.encode() + b"\n" + planes.tobytes())


def unpacked(block: bytes) -> tuple[dict[str, Any], Bits]:
    try:
        line, _, numbers = zlib.decompress(block).partition(b"\n")
        header = json.loads(line)
        columns, length = header.pop("shape")
        planes = np.frombuffer(numbers, np.uint8).reshape(columns, _BYTES, length)
    except (zlib.error, ValueError, TypeError, KeyError, AttributeError):
        raise InputError(f"its block in {ARRAYS} holds no table of numbers") from None
    table = np.ascontiguousarray(planes.transpose(0, 2, 1)).view("<i8")
    return header, table.reshape(columns, length)


def read_block(folder: Path, address: str) -> bytes:
    """Raises InputError unless the block is there, as it was written."""
    expected, offset, length = _parts_of(address)
    try:
        with (folder / ARRAYS).open("rb") as file:
            if offset + length > file.seek(0, os.SEEK_END):
                raise InputError(f"{ARRAYS} ends before its block does")
            file.seek(offset)
            block = file.read(length)
    except OSError as error:
        raise InputError(f"{ARRAYS}: {error.strerror}") from None
    if digest([block]) != expected:
        raise InputError(f"its block in {ARRAYS} has been changed or damaged")
    return block


def is_intact(folder: Path, address: str) -> bool:
    try:
        read_block(folder, address)
    except InputError:
        return False
    return True


def erase(folder: Path, address: str) -> None:
    """Overwrite a block with zeros, so that the others keep their addresses."""
    if is_intact(folder, address):  # Otherwise the address may point into another block.
        _, offset, length = _parts_of(address)
        with (folder / ARRAYS).open("r+b") as file:
            file.seek(offset)
            file.write(bytes(length))


def _parts_of(address: str) -> tuple[str, int, int]:
    if not (parts := _ADDRESS.fullmatch(address)):
        raise InputError(f"{address!r:.60} is no address in {ARRAYS}")
    return parts[1], int(parts[2]), int(parts[3])


class BlockWriter:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.addresses: dict[str, str] = {}
        """By digest, those of the blocks that are stored."""

    def share(self, addresses: Iterable[str | None]) -> None:
        """Blocks from before this command."""
        self.addresses |= {address.partition("@")[0]: address for address in addresses if address}

    def add(self, block: bytes) -> str:
        """Its address. It has reached the file when this returns."""
        key = digest([block])
        if key not in self.addresses or not is_intact(self.folder, self.addresses[key]):
            with (self.folder / ARRAYS).open("ab") as file:
                self.addresses[key] = f"{key}@{file.tell()}+{len(block)}"
                file.write(block)
        return self.addresses[key]
