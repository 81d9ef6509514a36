"""Listing the image files in folders, zips and tars, and reading their bytes in place."""

import bz2
import gzip
import lzma
import re
import struct
import tarfile
import zipfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from typing import IO, Any, NamedTuple

import numpy as np
import pandas as pd

from ..parsing.paths import BROKEN, File, find, is_hidden, open_file

MAX_FRAME_BYTES = 256 * 2**20
# How a frame is stored, if not by one of zip's compression methods, which are 0 and up.
LOOSE, IN_TAR, IN_PACKED_TAR = -1, -2, -3

_IMAGE = re.compile(r"\.(jpe?g|jpe|jfif|png|webp|tiff?|bmp|gif)$", re.I)
_ARCHIVE = re.compile(r"\.(zip|tar|tgz|tbz2?|txz|tar\.(gz|bz2|xz))$", re.I)
_OTHER = re.compile(
    r"\.(csv|tsv|txt|meta|json|xml|ya?ml|md|html?|log|xlsx?|parquet|npz|pdf|db|ini|py|sh|gz|part|"
    r"tmp|mp4|avi|mov|mkv|xmp|thm)$",
    re.I,
)
# Thumbnails and PhenoCam's infrared twins show the scene, but are not its frames.
_THUMBNAIL = r"(?i)(?:^|[/_\-. ])thumb(?:nail)?s?[/_\-. ]|[_\-.](?:tn|small|preview)\.\w+$"
_INFRARED = r"(?i)_IR_\d{4}"
_MAGIC = (b"\xff\xd8\xff", b"\x89PNG", b"RIFF", b"II*\0", b"MM\0*")
_UNPACKERS: dict[bytes, Callable[..., Any]] = {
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


def list_entries(patterns: Iterable[str]) -> tuple[pd.DataFrame, list[str]]:
    """A table of every image file's Entry, and notes on what was broken or passed over."""
    entries: list[Entry] = []
    tables, notes = [], []
    for file in {file.path: file for pattern in patterns for file in find(pattern)}.values():
        if not is_archive(file.name):
            entries.append(Entry(file.name, file.path, file.size, file.version))
            continue
        try:
            for entry in _members(file):
                entries.append(entry)  # noqa: PERF402 (what precedes the damage is kept)
        except BROKEN as error:
            notes.append(f"{file.path} is broken, and frames in it are lost: {error}")
        if len(entries) > 100_000:  # a table is a fraction of the size of its tuples
            tables.append(_images(entries, notes))
            entries = []
    table = pd.concat([*tables, _images(entries, notes)], ignore_index=True)
    thumbnails = table["file"].str.contains(_THUMBNAIL)
    # If every file looks like a thumbnail, the word is part of the camera's name.
    twins = table["file"].str.contains(_INFRARED) | (thumbnails & (not thumbnails.all()))
    if twins.any():
        notes.append(f"Passed over {twins.sum():,} thumbnails and infrared twins.")
    return table[~twins].reset_index(drop=True), notes


def _images(entries: list[Entry], notes: list[str]) -> pd.DataFrame:
    """Keep what is named as an image, or has an unknown extension and begins as one."""
    entries = [entry for entry in entries if not _OTHER.search(entry.file)]
    unknown = [entry for entry in entries if not _IMAGE.search(entry.file)]
    starts = zip(unknown, read(unknown, limit=4), strict=True)
    others = {entry for entry, start in starts if not (start or b"").startswith(_MAGIC)}
    if nested := [entry.file for entry in others if is_archive(entry.file)]:
        notes.append(f"{min(nested)} is an archive inside an archive. Unpack the outer one.")
    rows = [
        e if e.file.isascii() else e._replace(file=printable(e.file))
        for e in entries
        if e not in others
    ]
    kinds = {"file": "str", "source": object} | dict.fromkeys(Entry._fields[2:], "int64")
    return pd.DataFrame(rows, columns=Entry._fields, dtype=object).astype(kinds)


def is_archive(name: str) -> bool:
    return bool(_ARCHIVE.search(name))


def printable(name: str) -> str:
    """A name that is not valid Unicode could not be written to any table."""
    return name.encode(errors="replace").decode()


def _members(file: File) -> Iterator[Entry]:
    with open_file(file.path) as stream:
        if file.name.lower().endswith(".zip"):
            for info in zipfile.ZipFile(stream).infolist():
                if not info.is_dir() and not is_hidden(info.filename):
                    place = (info.compress_type, info.header_offset, info.compress_size)
                    yield Entry(
                        f"{file.name}/{info.filename}", file.path, info.file_size, info.CRC, *place
                    )
            return
        method = (
            IN_PACKED_TAR
            if stream.read(2) in _UNPACKERS and not file.name.lower().endswith(".tar")
            else IN_TAR
        )
        stream.seek(0)
        with tarfile.open(fileobj=_unpacked(stream, method), mode="r:") as archive:
            for member in archive:
                if member.isfile() and not is_hidden(member.name):
                    name = f"{file.name}/{member.name.removeprefix('./')}"
                    yield Entry(
                        name, file.path, member.size, file.version, method, member.offset_data
                    )


def _unpacked(stream: IO[bytes], method: int) -> IO[bytes]:
    if method != IN_PACKED_TAR:
        return stream
    unpack = _UNPACKERS[stream.read(2)]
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

    def __call__(self, entry: Entry, limit: int | None = None) -> bytes | None:
        """The file's bytes, or its first `limit`; None if it is damaged or past the size limit."""
        if entry.size > MAX_FRAME_BYTES:
            return None
        try:
            if entry.source != self._source:
                self.close()
                self._source = None
                self._stream = _unpacked(self.enter_context(open_file(entry.source)), entry.method)
                self._source = entry.source
            return _read(self._stream, entry, limit)
        except BROKEN:
            return None


def read(entries: Iterable[Entry], limit: int | None = None) -> Iterator[bytes | None]:
    with Reader() as reader:
        for entry in entries:
            yield reader(entry, limit)


def _read(stream: IO[bytes], entry: Entry, limit: int | None) -> bytes:
    stream.seek(entry.offset)
    if entry.method >= 0:
        # Skip the member's local header (APPNOTE 4.3.7); zipfile unpacks it and checks its CRC.
        stream.seek(sum(struct.unpack("<26xHH", stream.read(30))), 1)
        info = zipfile.ZipInfo(entry.file)
        info.compress_type, info.CRC = entry.method, entry.version
        info.compress_size, info.file_size = entry.packed, entry.size
        stream = zipfile.ZipExtFile(stream, "r", info)  # type: ignore[assignment]
    return stream.read(min(limit or entry.size, entry.size))
