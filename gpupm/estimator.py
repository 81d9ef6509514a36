"""A saved model, ready for new frames."""

import logging
import os
from collections.abc import Iterator, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xxhash
from threadpoolctl import ThreadpoolController

from .compute.workers import start
from .engines.backend import Backend, choose
from .engines.decode import Frame
from .inputs import archives
from .inputs.camera import daytime, describe, is_weather, usable
from .inputs.given import given_frames, given_table, given_weather
from .inputs.job import validate
from .inputs.settings import Computing
from .inputs.tables.reader import Tables, table_spec
from .model import store
from .model.recipes import Data
from .model.tiles import gauges_of
from .report.tables import estimates_table
from .scene.cache import assign_chunks
from .scene.features import psp_features
from .scene.measure import BATCH_FRAMES, inspect_sums, tasks_of, with_findings

FEW_FRAMES = 16  # up to this many are done at once, without starting workers or a GPU
_QUANTITIES = ["estimate", "low", "high", "extrapolated"]
log = logging.getLogger(__name__)


def load_model(
    path: str | os.PathLike,
    *,
    device: str | None = None,
    workers: int | str | None = None,
    scheduler: str | None = None,
) -> "Model":
    """Open a run's model.npz. The options are those of a job's `compute` section."""
    compute = validate(
        Computing, {"device": device, "workers": workers, "scheduler": scheduler}, "option"
    )
    return Model(store.load(Path(path)), compute)


class Model:
    def __init__(self, saved: store.Saved, compute: Computing) -> None:
        self.saved, self.compute = saved, compute

    def predict(
        self,
        images: Any,
        *,
        times: Any = None,
        weather: Any = None,
        pm25: Any = None,
        table_options: Mapping[str, Any] | None = None,
    ) -> pd.DataFrame:
        """Estimates in estimates.csv's columns, a row for each frame, in the order given.

        images: a path (file, folder, glob, archive or URL), an RGB array, or a list of them.
        times: one for each frame, in place of its name's; on the camera's clock if it has no zone.
        weather: a file, a DataFrame, a mapping such as {"humidity": 60}, or a list of them.
        pm25: a file or DataFrame of readings, which fill `pm25_measured` and nothing else.
        table_options: job-file keys that override those remembered for the two tables.
        """
        frames = self.describe(images, times, weather, pm25, table_options or {})
        return self.estimate(frames)

    def describe(
        self, images: Any, times: Any, weather: Any, pm25: Any, options: Mapping[str, Any]
    ) -> pd.DataFrame:
        """The frames with their times, sun, weather and readings. Nothing is decoded."""
        about, site = self.saved.about, self.saved.site
        frames, notes = given_frames(images, times, site)
        remembered = list(zip(about.weather_options, about.weather_variables, strict=True))
        tables, readings = given_weather(weather, frames["time"], site, remembered, options), None
        if isinstance(pm25, pd.DataFrame):
            readings = given_table(pm25, site.timezone)
        elif pm25 is not None:
            spec = table_spec(pm25, about.pm25_options | dict(options))
            readings = Tables().read(spec, "pm25", (site.latitude, site.longitude))
        for note in (
            *notes,
            *(note for table in (readings, *tables) if table for note in table.notes),
        ):
            log.warning("%s", note)
        described = describe(frames.pop("time"), site, readings and readings.table, tables)
        if tables:
            inputs = self.saved.estimator.fits[0].columns
            self._note_missing(daytime(described), [name for name in inputs if is_weather(name)])
        return pd.concat([frames, described], axis=1)

    @staticmethod
    def _note_missing(day: pd.DataFrame, names: list[str]) -> None:
        for name in names:
            if missing := day[name].isna().sum() if name in day else len(day):
                log.warning(
                    "%d frames have no %s, and are estimated without weather.", missing, name
                )

    def estimate(self, frames: pd.DataFrame) -> pd.DataFrame:
        day = daytime(frames)
        if day.empty:
            return estimates_table(frames, pd.DataFrame(), {})
        if len(day) <= FEW_FRAMES and not self.compute.scheduler:
            with self._blas.limit(limits=1):
                found = _estimate_task(
                    self._backend_for_few,
                    self.saved,
                    archives.in_reading_order(day) if len(day) > 1 else day,
                )
        else:
            with start(self.compute, processes=False) as workers:
                tasks = tasks_of(assign_chunks(day), workers)
                found = pd.concat(
                    workers.map(_estimate_task, tasks, workers.backend, self.saved, label="frames")
                )
        frames = with_findings(frames, found)
        return estimates_table(frames, frames.loc[usable(frames), _QUANTITIES], {})

    @cached_property
    def _blas(self) -> ThreadpoolController:
        return ThreadpoolController()

    @cached_property
    def _backend_for_few(self) -> Backend:
        return choose("gpu" if self.compute.device == "gpu" else "cpu")


def _estimate_task(backend: Backend, model: store.Saved, task: pd.DataFrame) -> pd.DataFrame:
    size = BATCH_FRAMES[backend.engine]
    with archives.Reader() as read:
        parts = [
            _estimate_batch(backend, model, task[i : i + size], read)
            for i in range(0, len(task), size)
        ]
    return pd.concat(parts)


def _estimate_batch(
    backend: Backend, model: store.Saved, batch: pd.DataFrame, read: archives.Reader
) -> pd.DataFrame:
    digests = np.zeros(len(batch), np.uint64)

    def frames() -> Iterator[Frame]:
        for i, (entry, pixels) in enumerate(
            zip(archives.entries_of(batch), batch["pixels"], strict=True)
        ):
            data = read(entry) if pixels is None else pixels
            digests[i] = xxhash.xxh3_64_intdigest(data) if isinstance(data, bytes) else 0
            yield data

    regions = model.scene.regions
    sums = backend.measure(frames(), len(batch), regions)
    found = inspect_sums(sums, model.scene)
    data = Data.of(batch, psp_features(sums), gauges_of(regions).read(sums))
    data.columns.update(found)
    columns = dict(zip(_QUANTITIES, model.estimator.predict(data).round(3).T, strict=True))
    return pd.DataFrame(
        columns
        | {name: found[name] for name in ("unreadable", "other_scene")}
        | {"digest": digests},
        batch.index,
    )
