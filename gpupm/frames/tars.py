"""A tar's members, with its links followed and its damage told."""

import posixpath
import tarfile
from collections.abc import Iterator
from typing import IO, Any

from ..parsing.files import File, is_hidden
from .archives import IN_PACKED_TAR, IN_TAR, UNPACKERS, Entry, unpacked

_LONGEST_HEADER = 2**20


class _Watched:
    """A stream that notes where it has read anything but zeros.

    tarfile takes a cut or damaged header for the archive's end or, if it is told to pass over
    zeros, passes over that too. Either way it says nothing.
    """

    def __init__(self, stream: IO[bytes]) -> None:
        self.stream, self.seek, self.tell = stream, stream.seek, stream.tell
        self.filled: list[int] = []

    def read(self, size: int) -> bytes:
        if not 0 <= size <= _LONGEST_HEADER:
            raise tarfile.ReadError("a header is too long")
        start, data = self.tell(), self.stream.read(size)
        if data.strip(b"\0"):
            self.filled.append(start)
        return data


def tar_members(file: File, stream: IO[bytes]) -> Iterator[Entry]:
    """If any part is damaged, this raises one of BROKEN after giving all the rest."""
    is_packed = stream.read(2) in UNPACKERS and not file.name.lower().endswith(".tar")
    method = IN_PACKED_TAR if is_packed else IN_TAR
    stream.seek(0)
    watched: Any = _Watched(unpacked(stream, method))
    places: dict[str, tuple[int, int]] = {}  # each name's size and offset
    end, damaged = 0, False
    with tarfile.open(fileobj=watched, mode="r:", ignore_zeros=True) as archive:
        for member in archive:
            damaged |= any(end <= start < member.offset for start in watched.filled)
            watched.filled.clear()
            end, name = archive.offset, posixpath.normpath(member.name)
            if member.islnk() or member.issym():
                folder = posixpath.dirname(name) if member.issym() else ""
                target = posixpath.normpath(posixpath.join(folder, member.linkname))
                places[name] = places.get(target, (0, 0))
            elif member.isfile():
                places[name] = member.size, member.offset_data
            if name in places and not is_hidden(name):
                size, offset = places[name]
                yield Entry(f"{file.name}/{name}", file.path, size, file.version, method, offset)
    if damaged or any(start >= end for start in watched.filled):
        raise tarfile.ReadError("a header is damaged, or cut short")
    if watched.tell() < end + tarfile.BLOCKSIZE:
        raise tarfile.ReadError("it has no end marker, so it may have been cut short")
