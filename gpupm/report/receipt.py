"""A record of what a camera's outputs were made from, so that an unchanged job is not run twice."""

import json
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, Self

import pandas as pd

from ..compute.files import replacing
from ..engines.backend import Backend
from ..engines.sums import digest
from ..inputs.camera import Inputs
from ..inputs.settings import Camera, Modelling
from ..scene.scene import Scene
from .outputs import FILES


@cache
def _program() -> str:
    package = Path(__file__).parents[1]
    return digest(
        *(
            path.read_bytes()
            for path in sorted(package.rglob("*"))
            if path.suffix in (".py", ".cu", ".html")
        )
    )


@dataclass(frozen=True)
class Receipt:
    folder: Path
    inputs: str

    @classmethod
    def for_run(
        cls,
        folder: Path,
        camera: Camera,
        settings: Modelling,
        backend: Backend,
        inputs: Inputs,
        scene: Scene,
    ) -> Self:
        sources = [source for source in (inputs.readings, *inputs.weather) if source]
        tables = [inputs.frames[["id", "time"]], *(source.table for source in sources)]
        contents = [pd.util.hash_pandas_object(table).to_numpy() for table in tables]
        accounts = [
            (list(s.table), s.averaged, s.station, s.distance_km, s.counts) for s in sources
        ]
        described = (
            camera.model_dump_json(),
            settings.model_dump_json(),
            backend,
            inputs.notes,
            accounts,
        )
        return cls(
            folder, digest(_program(), described, scene.regions.key, scene.references, *contents)
        )

    def _text(self) -> str:
        """The outputs' own state is part of it, so one that was edited or lost is made again."""
        stats = [path.stat() for name in FILES if (path := self.folder / name).exists()]
        return digest(self.inputs, [(stat.st_size, stat.st_mtime_ns) for stat in stats])

    def metrics_if_current(self) -> dict[str, Any] | None:
        with suppress(OSError, ValueError):
            if (self.folder / "cache" / "receipt").read_text() == self._text():
                return json.loads((self.folder / "metrics.json").read_text())
        return None

    def save(self) -> None:
        with replacing(self.folder / "cache" / "receipt") as draft:
            draft.write_text(self._text())
