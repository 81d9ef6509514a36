"""The one path from files to rows: a batch at a time, decoding only what the cache lacks."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from ..compute.backend import Backend
from ..compute.workers import Workers
from ..engines.dispatch import sum_frames
from ..frames import archives
from ..frames.contents import Frame, contents, fingerprint
from ..views.view import View
from .batch import Batch, Family
from .chunks import cut
from .sums_cache import SumsCache, sums_of

BATCH_FRAMES = {"cpu": 256, "gpu": 1024}


@dataclass(frozen=True)
class Extractor:
    view: View
    backend: Backend
    folder: Path | None = None  # of the cache; with none, every frame is decoded

    @cached_property
    def cache(self) -> SumsCache:
        return SumsCache(self.folder, self.view.regions, self.backend.engine)

    def map(
        self,
        families: Sequence[Family],
        frames: pd.DataFrame,
        workers: Workers,
        size: int | None = None,
        label: str = "",
    ) -> pd.DataFrame:
        """The families' columns for assign_chunks' frames, in tasks of about `size` frames."""
        size = size or self._task_size(len(frames), workers)
        tasks = [frames[rows] for rows in cut(frames["stream"].to_numpy(), size)] or [frames]
        size = max(size, BATCH_FRAMES[self.backend.engine])
        return pd.concat(workers.map(self._task, tasks, families, size, label=label))

    def _task_size(self, frames: int, workers: Workers) -> int:
        """Many tasks for each thread even out the load; a bound limits what a kill loses."""
        most = BATCH_FRAMES[self.backend.engine]
        return int(np.clip(frames // (16 * workers.threads), most // 16, most))

    def _task(self, families: Sequence[Family], size: int, frames: pd.DataFrame) -> pd.DataFrame:
        tables = []
        with archives.Reader() as reader:
            for rows in cut(frames["chunk"].to_numpy(), size) or [slice(0)]:
                batch = self._batch(frames[rows], reader)
                tables.append(pd.concat([family(batch) for family in families], axis=1))
        return pd.concat(tables)

    def _batch(self, frames: pd.DataFrame, reader: archives.Reader) -> Batch:
        chunks, ids, cache = frames["chunk"].to_numpy(), frames["id"].to_numpy(), self.cache
        records = cache.load(chunks, ids)
        needs_psp = np.asarray(frames.get("needs_psp", True))
        missing = (records["id"] != ids) | cache.outdated(records, needs_psp)
        todo = np.flatnonzero(missing)

        def noted() -> Iterator[Frame]:
            for row, frame in zip(todo, contents(frames[missing], reader), strict=True):
                records["id"][row] = 0 if frame is None else ids[row]
                records["digest"][row] = fingerprint(frame) if isinstance(frame, bytes) else 0
                yield frame

        if len(todo):
            cache.fill(records, todo, sum_frames(self.backend, noted(), len(todo), cache.regions))
            cache.save(chunks, records, missing)
        sums, psp = sums_of(records), cache.psp_of(records)
        return Batch(frames, self.view, sums, psp, records["digest"].copy(), missing)
