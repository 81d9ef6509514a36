"""Where a frame's bytes are, in a folder, a zip or a tar, and reading them in place."""

import bz2
import gzip
import lzma
import zipfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from typing import IO, Any, NamedTuple

import numpy as np
import pandas as pd

from ..parsing.packing import BROKEN, read_member
from ..parsing.paths import open_file, read_file

MAX_FRAME_BYTES = 256 * 2**20
# How a frame is stored, if not by one of zip's compression methods, which are 0 and up.
LOOSE, IN_TAR, IN_PACKED_TAR = -1, -2, -3

UNPACKERS: dict[bytes, Callable[..., Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZ": bz2.open,
    b"\xfd7": lzma.open,
}


class Entry(NamedTuple):
    """Where a frame's bytes are. With this, reading one needs no archive's directory."""

    file: str
    source: str
    size: int
    version: int  # in a zip, the CRC
    method: int = LOOSE
    offset: int = 0
    packed: int = 0


def unpacked(stream: IO[bytes], method: int) -> IO[bytes]:
    if method != IN_PACKED_TAR:
        return stream
    unpack = UNPACKERS[stream.read(2)]
    stream.seek(0)
    return unpack(stream)


def entries_of(table: pd.DataFrame) -> list[Entry]:
    return list(map(Entry, *(table[name].tolist() for name in Entry._fields)))


def identities(table: pd.DataFrame) -> np.ndarray:
    """A number for each entry, which changes if its file does."""
    return pd.util.hash_pandas_object(
        table[["file", "size", "version"]], index=False, categorize=False
    ).to_numpy()


def in_reading_order(table: pd.DataFrame) -> pd.DataFrame:
    """A compressed tar can only be read forwards: going back starts it again."""
    return table.sort_values(["source", "offset"], kind="stable")


class Reader(ExitStack):
    """Reads entries, and keeps the last archive open until the `with` block ends."""

    _source: str | None = None
    _last: tuple[object, bytes] = (None, b"")  # links in a tar all lead back to one place

    def __call__(self, entry: Entry, limit: int | None = None) -> bytes | None:
        """The file's bytes, or its first `limit`; None if it is damaged or past the size limit."""
        if entry.size > MAX_FRAME_BYTES:
            return None
        try:
            if entry.method == LOOSE:
                return read_file(entry.source, limit or MAX_FRAME_BYTES)
            if (place := (entry.source, entry.offset, entry.size, limit)) != self._last[0]:
                self._last = place, _member(self._open(entry), entry, limit)
            return self._last[1]
        except BROKEN:
            return None

    def _open(self, entry: Entry) -> IO[bytes]:
        if entry.source != self._source:
            self.close()
            self._source = None
            self._stream = unpacked(self.enter_context(open_file(entry.source)), entry.method)
            self._source = entry.source
        return self._stream


def _member(stream: IO[bytes], entry: Entry, limit: int | None) -> bytes:
    if entry.method in (IN_TAR, IN_PACKED_TAR):
        stream.seek(entry.offset)
        return stream.read(min(limit or entry.size, entry.size))
    info = zipfile.ZipInfo(entry.file)
    info.compress_type, info.CRC, info.header_offset = entry.method, entry.version, entry.offset
    info.compress_size, info.file_size = entry.packed, entry.size
    return read_member(stream, info, limit)


def read(entries: Iterable[Entry], limit: int | None = None) -> Iterator[bytes | None]:
    with Reader() as reader:
        for entry in entries:
            yield reader(entry, limit)
