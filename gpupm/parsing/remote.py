"""Files at URLs, through fsspec. Whatever goes wrong there comes out as an OSError."""

import errno
import io
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any
from urllib.parse import unquote, urlsplit

import xxhash

from ..lazy import load
from .files import UNKNOWN_SIZE, File, is_hidden

_PIECE = 2**22


@contextmanager
def _plain_errors() -> Iterator[None]:
    """Each of fsspec's backends has errors of its own, whose texts hold URLs and headers."""
    try:
        yield
    except (ImportError, MemoryError):
        raise
    except Exception as error:
        cause = (
            error.__cause__ if isinstance(error, FileNotFoundError) and error.__cause__ else error
        )
        status = getattr(cause, "status", None)
        if isinstance(cause, FileNotFoundError) or status == 404:
            raise FileNotFoundError(errno.ENOENT, "it does not exist") from None
        if "range" in str(error).lower():
            raise OSError("its server cannot send part of a file, so download it first") from None
        raise OSError(f"the server answered {status}" if status else type(cause).__name__) from None


class RemoteFile(io.RawIOBase):
    def __init__(self, url: str, whole: bool = False) -> None:
        """One that is read `whole`, from its start, needs no ranges of the server."""
        with _plain_errors():
            self._system, inner = load("fsspec").core.url_to_fs(url)  # it closes when it is dropped
            streaming = {"block_size": 0} if whole and url.startswith("http") else {}
            self._file = self._system.open(inner, "rb", **streaming)

    def read(self, size: int = -1) -> bytes:
        with _plain_errors():
            return self._file.read(size)

    def seek(self, offset: int, whence: int = 0) -> int:
        with _plain_errors():
            self._file.seek(offset, whence)
        return self.tell()

    def tell(self) -> int:
        return self._file.tell()

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def close(self) -> None:
        if hasattr(self, "_file"):
            self._file.close()
        super().close()


def read_remote(url: str, limit: int) -> bytes:
    data = io.BytesIO()
    with RemoteFile(url, whole=True) as file:
        while data.tell() < limit and data.write(file.read(min(_PIECE, limit - data.tell()))):
            pass
    return data.getvalue()


def find_remote(pattern: str) -> list[File]:
    # In a chain such as simplecache::https://host/a.zip, the files are those of the first URL.
    links = re.split(r"::(?![^\[]*\])", pattern)
    first = next(index for index, link in enumerate(links) if "://" in link)
    with _plain_errors():
        system, path = load("fsspec").core.url_to_fs(pattern)
        root, found = _matches(system, path)
    files, scheme = [], links[first].partition("://")[0]
    for inner, info in found.items():
        name = _name(inner, root, scheme)
        if name and info["type"] == "file" and not is_hidden(name):
            if info.get("size") is None:  # a web server's listing gives names alone
                with suppress(OSError), _plain_errors():
                    info = system.info(inner)
            version = xxhash.xxh32_intdigest(repr(sorted(info.items())).encode())
            url = inner if "://" in inner else f"{scheme}://{inner}"
            size = UNKNOWN_SIZE if info.get("size") is None else info["size"]
            files.append(
                File("::".join([*links[:first], url, *links[first + 1 :]]), name, size, version)
            )
    return files


def _matches(system: Any, path: str) -> tuple[str, dict[str, Any]]:
    """The folder that names are counted from, and what is known of each file."""
    is_web = path.startswith(("http://", "https://"))
    bare = path.partition("?")[0] if is_web else path
    magic = re.search(r"\*" if is_web else r"[*?\[]", bare)
    root = bare[: bare[: magic.start() if magic else None].rfind("/") + 1]
    if magic and (found := system.glob(path, detail=True)):
        return root, found
    # A web server has no folders, only pages of links, and to look for links is to download.
    info = system.info(path)
    is_page = is_web and "html" in (info.get("mimetype") or "html" * bare.endswith("/"))
    if is_page or info["type"] == "directory":
        return path.rstrip("/") + "/", system.find(path, detail=True)
    return root, {path: info}


def _name(inner: str, root: str, scheme: str) -> str:
    """It goes into tables that are shared, so it has no query, and nothing of the host."""
    if not scheme.startswith("http"):
        return inner.removeprefix(root).lstrip("/")
    path, above = (unquote(urlsplit(url).path) for url in (inner, root))
    return path.removeprefix(above).lstrip("/")
