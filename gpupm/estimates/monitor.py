"""What `run` saves and `predict` uses: a camera's view, and the fits that turn it into PM2.5."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from ..compute.start_workers import start_for
from ..errors import InputError
from ..feature_names import PSP_NAMES, weather_names
from ..features.extractor import Extractor
from ..features.feature_table import FeatureTable, on_features
from ..frames.statuses import daytime, usable
from ..job.settings import Computing
from ..job.site import Site
from ..models.fit import QUANTITIES, Fit, judge_frames
from ..readings.gather import Given, gather_given
from ..readings.known_tables import KnownTables
from ..views.view import View
from .estimate_rows import estimates_table

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class About:
    """What a monitor remembers of its job. Paths are left out, since models are passed around."""

    camera: str
    recipe: str
    simulated: bool
    threshold: float


@dataclass(frozen=True, eq=False)
class Monitor:
    about: About
    site: Site
    tables: KnownTables
    view: View
    fits: tuple[Fit, ...] = field(repr=False)  # best first
    compute: Computing = field(default_factory=Computing)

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
        return self.estimate(self.gather(Given(images, times, weather, pm25, table_options)))

    def gather(self, given: Given) -> pd.DataFrame:
        """The frames with their times, sun, weather and readings. Nothing is decoded."""
        inputs = gather_given(given, self.site, self.tables)
        for note in inputs.notes:
            log.warning("%s", note)
        if inputs.frames["time"].hasnans:
            log.warning(
                "A frame with no time gets no estimate. Give it one with --time, or `times`."
            )
        for name in weather_names(self.fits[0].columns) if weather_names(inputs.frames) else ():
            day = daytime(inputs.frames)
            if missing := day[name].isna().sum() if name in day else len(day):
                log.warning(
                    "%d frames have no %s, and are estimated without weather.", missing, name
                )
        return inputs.frames

    def estimate(self, frames: pd.DataFrame) -> pd.DataFrame:
        """The rows of `predict`, for the frames of `gather`."""
        families = [on_features(partial(_quantities, self.fits))]
        with start_for(len(daytime(frames)), self.compute) as workers:
            extractor = Extractor(self._measured_view, workers.backend)
            frames = FeatureTable.measure(frames, extractor, workers, families, "frames").frames
        if not np.isfinite(frames.loc[usable(frames), list(QUANTITIES)].to_numpy()).all():
            raise InputError(
                "The model is damaged: it gives no number for a good frame. Run its job again."
            )
        return estimates_table(frames, frames, {})

    @cached_property
    def _measured_view(self) -> View:
        """Sensitive pixels are half of the kernel's work, so they are summed only if used."""
        used = any(name in PSP_NAMES for fit in self.fits for name in fit.columns)
        return self.view if used else self.view.with_sets(())


def _quantities(fits: tuple[Fit, ...], features: pd.DataFrame) -> pd.DataFrame:
    return pd.DataFrame(judge_frames(fits, features), features.index, QUANTITIES)
