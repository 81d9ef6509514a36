"""Text without secrets, for messages; and without local paths too, for files that get shared."""

import os
import re
from collections.abc import Iterable
from pathlib import PurePath

_URL = re.compile(
    r"""\b(?:https?|s?ftps?|s3a?|gcs|gs|abfss?|az|smb|webdav|webhdfs|ssh|tcp|tls)://\S+""", re.I
)
_FOLDERS = re.compile(r"(?:file://|(?<![\w:/.…]))(?:/[^\s/]+)+/(?=\S)")


def shown(path: str) -> str:
    """A local path as it is. Of a URL, the host and the last name: a password may come before the
    host, and a token after a `?` or in a folder's name."""
    if "://" not in path:
        return path
    if (
        "::" in path.partition("?")[0] and "[" not in path
    ):  # a chain, as in zip://*.jpg::https://...
        return "::".join(map(shown, path.split("::")))
    scheme, _, rest = path.partition("://")
    if scheme.lower() in ("file", "zip", "tar", "memory"):
        return path
    # A password may hold anything, and a query may hold an @, so neither can be trusted to end.
    if "?" in rest.partition("@")[0] and "@" in rest:
        return f"{scheme}://…"
    address = rest.partition("?")[0].rpartition("@")[2].partition("#")[0]
    host, *folders = address.rstrip("/").split("/")
    return "/".join([f"{scheme}://{host}", *["…"] * (len(folders) > 1), *folders[-1:]])


def without_secrets(text: str) -> str:
    """For any text, such as a library's, in which URLs may stand."""

    def cleaned(match: re.Match) -> str:
        url = match[0].rstrip(".,:;)'\"")
        return shown(url) + match[0][len(url) :]

    return _URL.sub(cleaned, text)


def shareable(text: str, paths: Iterable[str | os.PathLike]) -> str:
    """With only the last names of local paths. `paths` are known ones, which may hold spaces."""
    local = (PurePath(path) for path in paths if "://" not in os.fspath(path))
    folders = {os.path.join(folder, "") for path in local for folder in list(path.parents)[:-1]}
    for folder in sorted(folders, key=len, reverse=True):
        text = text.replace(folder, "")
    return _FOLDERS.sub("", without_secrets(text))
