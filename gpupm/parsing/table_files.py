"""The tables in what a user names: files, folders, zips and gzips, unpacked within limits."""

import io
import re
import zipfile
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import TypeVar

from ..errors import InputError, NoTable
from ..privacy import shown
from .binary_sheets import parquet_sheet, workbook_sheets
from .files import is_hidden
from .grid_sheets import grid_sheet
from .packing import BROKEN, gunzip, read_member
from .paths import find, read_file, split_chain
from .sheets import Hints, Sheet
from .text_sheets import text_sheet

MAX_BYTES = 4 * 2**30  # unpacked; a year of the whole USA's hourly PM2.5 is about 2 GB
# Past FREE_BYTES, a table may unpack to so many times its size. Deflate can reach 1,000.
MAX_RATIO, FREE_BYTES = 250, 16 * 2**20
_TABLE = re.compile(r"\.(csv|tsv|txt|dat|xlsx?|xlsm|ods|parquet|nc4?|zip|gz)$", re.I)
_KINDS = "CSV, xlsx, Parquet or NetCDF"
T = TypeVar("T")
Found = Iterator[Sheet | NoTable]


def read_sheets(patterns: Iterable[str], hints: Hints) -> Found:
    """Each table, and in place of a file that holds none, the reason."""
    for pattern, is_meant in map(split_chain, patterns):
        files = _tables_among(find(pattern), lambda file: file.name)
        if not files:
            raise InputError(f"{shown(pattern)} holds no table ({_KINDS}).")
        for file in files:
            name = shown(file.path)
            try:
                _Allowance(name, MAX_BYTES).check(file.size)
                data = read_file(file.path, MAX_BYTES + 1)
                yield from _sheets(name, data, hints, _Allowance(name, len(data)), 0, is_meant)
            except BROKEN as error:
                raise InputError(f"{name} cannot be read: {error}. Download it again.") from None


def _tables_among(files: list[T], name_of: Callable[[T], str]) -> list[T]:
    """By their extensions, but a file that is alone may be called anything."""
    return [file for file in files if len(files) == 1 or _TABLE.search(name_of(file))]


@dataclass
class _Allowance:
    """What one file may unpack to, with all that is nested in it."""

    name: str
    size: int
    spent: int = 0

    def check(self, unpacked: int, packed: int | None = None) -> None:
        if unpacked > MAX_BYTES:
            raise InputError(
                f"{self.name} is over {MAX_BYTES >> 30} GB unpacked. Split or filter it."
            )
        for made, source in ((self.spent + unpacked, self.size), (unpacked, packed or self.size)):
            if made > FREE_BYTES + MAX_RATIO * source:
                raise InputError(
                    f"{self.name} unpacks to over {MAX_RATIO} times its size. "
                    "If it really is a table, unpack it first."
                )

    def spend(self, unpacked: int) -> None:
        self.check(unpacked)
        self.spent += unpacked


def _sheets(
    name: str,
    data: bytes,
    hints: Hints,
    allowance: _Allowance,
    depth: int,
    is_meant: Callable[[str], bool] = bool,
) -> Found:
    if depth > 3:
        raise InputError(f"{name} is packed too many times over. Unpack it.")
    allowance.check(len(data) if depth == 0 else 0)
    try:
        if data.startswith(b"\x1f\x8b"):
            data = gunzip(data, allowance.check)
            allowance.spend(len(data))
            yield from _sheets(name, data, hints, allowance, depth + 1)
        elif data.startswith((b"PK\3\4", b"PK\5\6")):
            yield from _zipped(name, data, hints, allowance, depth, is_meant)
        elif data.startswith(b"PAR1"):
            yield parquet_sheet(name, data, allowance.spend)
        elif data.startswith((b"CDF\1", b"CDF\2", b"\x89HDF")):
            yield grid_sheet(name, data, hints, allowance.spend)
        elif data.startswith(b"\xd0\xcf\x11\xe0"):
            yield from workbook_sheets(name, data, hints)
        else:
            yield text_sheet(name, data, hints)
    except NoTable as reason:
        yield reason


def _zipped(
    name: str,
    data: bytes,
    hints: Hints,
    allowance: _Allowance,
    depth: int,
    is_meant: Callable[[str], bool],
) -> Found:
    stream = io.BytesIO(data)
    members = sorted(zipfile.ZipFile(stream).infolist(), key=lambda member: member.filename)
    if any(member.flag_bits & 1 for member in members):
        raise InputError(f"{name} has a password. Unpack it.")
    if {"[Content_Types].xml", "mimetype"} & {member.filename for member in members}:
        allowance.spend(sum(member.file_size for member in members))
        for member in members:  # the workbook's reader believes the sizes that they declare
            read_member(stream, member)
        yield from workbook_sheets(name, data, hints)
        return
    members = [m for m in members if not m.is_dir() and not is_hidden(m.filename)]
    members = _tables_among([m for m in members if is_meant(m.filename)], lambda m: m.filename)
    if not members:
        raise NoTable(f"{name} holds no table ({_KINDS}).")
    allowance.spend(sum(member.file_size for member in members))
    for member in members:
        inner = f"{name}/{member.filename}"
        yield from _sheets(inner, read_member(stream, member), hints, allowance, depth + 1)
