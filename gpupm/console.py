"""Messages and progress bars on standard error. From Python, gpupm only logs."""

import logging
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from .privacy import without_secrets

_bars: Any = None


def say(text: str) -> None:
    """Without a URL's secrets, or the control characters that a file's name may have."""
    text = without_secrets(text)
    print(re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", "?", text), file=sys.stderr)


class _Handler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(("Note: " if record.levelno == logging.WARNING else "") + record.getMessage())


@contextmanager
def terminal() -> Iterator[None]:
    """Show gpupm's log, and its progress if a person is watching."""
    global _bars
    log, handler = logging.getLogger("gpupm"), _Handler()
    log.addHandler(handler)
    log.setLevel(logging.INFO)
    if sys.stderr.isatty():
        from rich.console import Console
        from rich.progress import Progress, TextColumn

        columns = (
            TextColumn("{task.description}", markup=False),
            *Progress.get_default_columns()[1:],
        )
        _bars = Progress(
            *columns,
            console=Console(stderr=True, soft_wrap=True),
            transient=True,
            redirect_stdout=False,
        )
        _bars.start()
    try:
        yield
    finally:
        log.removeHandler(handler)
        if _bars:
            _bars.stop()
        _bars = None


@contextmanager
def progress(label: str, total: int) -> Iterator[Callable[[], None]]:
    """Yields a function to call after each step."""
    if (bars := _bars) is None or not label:
        yield lambda: None
        return
    task = bars.add_task(label, total=total)
    try:
        yield lambda: bars.advance(task) if task in bars.task_ids else None
    finally:
        bars.remove_task(task)
