"""The errors that gpupm explains to its user, instead of showing a traceback."""

import difflib
import errno
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager

from .privacy import without_secrets


class InputError(ValueError):
    """The user's input is wrong. The message names the file, the key or line, and the remedy."""

    def __init__(self, message: str) -> None:
        super().__init__(without_secrets(message))


class NoTable(InputError):
    """A file holds nothing that was asked for. Among files that do, it is passed over."""


class RunError(RuntimeError):
    """The input may be right, but the run could not finish."""

    def __init__(self, message: str, outcomes: dict | None = None) -> None:
        super().__init__(without_secrets(message))
        self.outcomes = outcomes or {}


def explain(error: BaseException) -> str | None:
    """A plain message for a failure that is not a fault in gpupm."""
    again = "Earlier results are intact, and the same command resumes."
    if isinstance(error, InputError | RunError):
        return str(error)
    if isinstance(error, KeyboardInterrupt):
        return f"Interrupted. {again}"
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        return f"The disk is full ({os.strerror(error.errno)}). Free some space. {again}"
    if isinstance(error, MemoryError):
        return f"Out of memory. Use fewer `workers`. {again}"
    return without_secrets(str(error)) if isinstance(error, OSError) else None


def nearest(word: str, choices: Iterable[str]) -> str:
    """A sentence that suggests the choice closest to a mistyped word, or else lists some."""
    by_lower = {str(choice).lower(): choice for choice in choices}
    if close := difflib.get_close_matches(str(word).lower(), by_lower, n=1):
        return f"Did you mean '{by_lower[close[0]]}'?"
    return f"Choose from: {listing(by_lower.values())}."


def listing(items: Iterable[object], most: int = 12) -> str:
    """The first few items, and how many more there are."""
    words = [str(item) for item in items]
    more = f" and {len(words) - most:,} more" if len(words) > most else ""
    return ", ".join(words[:most]) + more


def spell_counts(counts: Mapping[str, int]) -> str:
    """As in `1,204 ok, 3 fog`, without those that are zero."""
    return ", ".join(f"{count:,} {name}" for name, count in counts.items() if count)


def option(key: str, value: object) -> str:
    """A job's key and value for a message, quoted so that it can be pasted."""
    import yaml

    text = yaml.safe_dump({key: value}, default_flow_style=True, allow_unicode=True, width=10**6)
    return f"`{text.strip()[1:-1]}`"


@contextmanager
def naming(file: str) -> Iterator[None]:
    """Put a file's name before any InputError of the block."""
    try:
        yield
    except InputError as error:
        raise type(error)(f"{file}: {error}" if file else str(error)) from None
