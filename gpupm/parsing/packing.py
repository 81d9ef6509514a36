"""Unpacking that stops at a bound, whatever a file claims about itself."""

import bz2
import gzip
import io
import lzma
import struct
import tarfile
import zipfile
import zlib
from collections.abc import Callable
from typing import IO

# What opening or unpacking a damaged file raises.
BROKEN = (OSError, EOFError, NotImplementedError, UnicodeError, struct.error, zlib.error)
BROKEN += (zipfile.BadZipFile, tarfile.TarError, lzma.LZMAError)  # type: ignore[assignment]

_PIECE = 2**22
_LZMA_MEMORY = 2**29  # 7-Zip's largest preset has a dictionary of 256 MB


def read_member(stream: IO[bytes], member: zipfile.ZipInfo, limit: int | None = None) -> bytes:
    """A zip member's bytes, or its first `limit`: never more than the size that it declares."""
    # Skip the member's local header (APPNOTE 4.3.7).
    stream.seek(member.header_offset)
    stream.seek(sum(struct.unpack("<26xHH", stream.read(30))), 1)
    size = min(limit or member.file_size, member.file_size)
    if member.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        return zipfile.ZipExtFile(stream, "r", member).read(size)  # type: ignore[call-overload]
    # zipfile puts no bound on what the other methods give.
    packed = stream.read(min(member.compress_size, 2 * member.file_size + 4096))
    if member.compress_type == zipfile.ZIP_BZIP2:
        data = bz2.BZ2Decompressor().decompress(packed, size)
    elif member.compress_type == zipfile.ZIP_LZMA:
        # After four bytes come the five of properties (APPNOTE 5.8.8) that begin a .lzma file.
        alone = packed[4:9] + b"\xff" * 8 + packed[9:]
        data = lzma.LZMADecompressor(lzma.FORMAT_ALONE, _LZMA_MEMORY).decompress(alone, size)
    else:
        raise NotImplementedError(f"zip method {member.compress_type} is not supported")
    if size == member.file_size and zlib.crc32(data) != member.CRC:
        raise zipfile.BadZipFile(f"{member.filename} fails its checksum")
    return data


def gunzip(data: bytes, check: Callable[[int, int], None]) -> bytes:
    """`check` is told the bytes unpacked so far and those that they came from, and may raise."""
    packed, unpacked = io.BytesIO(data), io.BytesIO()
    with gzip.open(packed) as stream:
        while unpacked.write(stream.read(_PIECE)):
            check(unpacked.tell(), packed.tell())
    return unpacked.getvalue()
