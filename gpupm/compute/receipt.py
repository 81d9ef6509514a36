"""A record of what some outputs were made from, so that an unchanged job is not run twice."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from .digests import code_digest, digest
from .whole_files import replacing


@dataclass(frozen=True)
class Receipt:
    path: Path
    inputs: str  # a digest of all that went in
    outputs: list[Path]

    def is_current(self) -> bool:
        with suppress(OSError, ValueError):
            return self.path.read_text() == self._text()
        return False

    def save(self) -> None:
        with replacing(self.path) as draft:
            draft.write_text(self._text())

    def _text(self) -> str:
        """The outputs' own state is part of it, so one that was edited or lost is made again."""
        stats = [path.stat() for path in self.outputs if path.exists()]
        program = code_digest("**/*.py", "**/*.cu", "**/*.html")
        return digest(program, self.inputs, [(stat.st_size, stat.st_mtime_ns) for stat in stats])
