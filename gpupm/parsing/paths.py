"""From what a user types as a path (file, folder, glob or URL) to the files that it names."""

import glob
import lzma
import os
import re
import struct
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import IO, NamedTuple

import chardet

from ..errors import InputError

# What opening or unpacking a damaged file raises.
BROKEN = (OSError, EOFError, NotImplementedError, UnicodeDecodeError, struct.error, zlib.error)
BROKEN += (zipfile.BadZipFile, tarfile.TarError, lzma.LZMAError)  # type: ignore[assignment]


class File(NamedTuple):
    path: str  # absolute, or a URL
    name: str  # below the folder that the user named
    size: int
    version: int  # changes when the file is written


def is_url(path: str) -> bool:
    return "://" in path


def is_address(scheduler: str) -> bool:
    """A Dask scheduler's address, as against the path of its scheduler file."""
    return is_url(scheduler) or re.search(r":\d+$", scheduler) is not None


def open_file(path: str) -> IO[bytes]:
    if not is_url(path):
        return open(path, "rb")
    import fsspec

    system, inner = fsspec.core.url_to_fs(path)
    return system.open(inner, "rb")


def encoding_of(data: bytes) -> str:
    return chardet.detect(data)["encoding"] or "utf-8"


def find(pattern: str) -> list[File]:
    """Every file at or under a path, without hidden ones (._ sidecars and the like), by name."""
    try:
        files = _find_remote(pattern) if is_url(pattern) else _find_local(os.path.abspath(pattern))
        return sorted(files)
    except ImportError as error:
        raise InputError(f"{pattern}: {error}") from None
    except FileNotFoundError:
        raise InputError(f"{pattern} does not exist. Check the path.") from None
    except (OSError, ValueError) as error:
        raise InputError(f"{pattern} cannot be read: {error}") from None


def is_hidden(name: str) -> bool:
    return any(
        (part.startswith(".") and part.strip(".")) or part in ("__MACOSX", "@eaDir")
        for part in name.split("/")
    )


def _find_local(pattern: str) -> Iterator[File]:
    path = Path(pattern)
    if path.exists():
        root, matches = (path if path.is_dir() else path.parent), [pattern]
    else:
        # Folders that exist are taken as they are spelled, even with [ or * in their names.
        root = next(parent for parent in path.parents if parent.is_dir())
        found = glob.glob(str(path.relative_to(root)), root_dir=root, recursive=True)
        matches = [os.path.join(root, match) for match in found]
    if not matches:
        raise FileNotFoundError(pattern)
    skip, seen = len(os.path.join(root, "")), set()
    while matches:
        match = matches.pop()
        if os.path.isdir(match):
            if (real := os.path.realpath(match)) not in seen:  # links may form a loop
                seen.add(real)
                matches += [e.path for e in os.scandir(match) if not is_hidden(e.name)]
        elif os.path.isfile(match):
            stat = os.stat(match)
            version = hash((stat.st_mtime_ns, stat.st_ctime_ns))
            yield File(match, match[skip:].replace(os.sep, "/"), stat.st_size, version)


def _find_remote(pattern: str) -> Iterator[File]:
    import fsspec
    import xxhash

    system, path = fsspec.core.url_to_fs(pattern)
    outer = (
        pattern[pattern.index("::") :]
        if "::" in pattern and "://" in pattern.split("::")[0]
        else ""
    )
    if system.isdir(path):
        root, found = path.rstrip("/") + "/", system.find(path, detail=True)
    else:
        found = {path: system.info(path)} if system.exists(path) else system.glob(path, detail=True)
        root = path[: path.split("*")[0].rfind("/") + 1]
    if not found:
        raise FileNotFoundError(pattern)
    for inner, info in found.items():
        name = inner.removeprefix(root).lstrip("/")
        if info["type"] == "file" and not is_hidden(name):
            if info.get("size") is None:  # a web server's listing gives names alone
                info = system.info(inner)
            version = xxhash.xxh32_intdigest(repr(sorted(info.items())).encode())
            yield File(system.unstrip_protocol(inner) + outer, name, info["size"] or 0, version)
