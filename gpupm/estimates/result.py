"""All that a run found out about one camera."""

from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from ..feature_names import weather_names
from ..features.feature_table import FeatureTable
from ..job.settings import Camera, Modelling
from ..models.evaluation import Evaluation
from ..models.splits import FINAL
from ..readings.gather import Inputs
from ..readings.known_tables import KnownTables
from ..views.view import View
from .estimate_rows import estimates_table
from .monitor import About, Monitor


@dataclass(frozen=True)
class Result:
    camera: Camera
    settings: Modelling
    simulated: bool
    inputs: Inputs
    table: FeatureTable
    evaluation: Evaluation | None  # none for a camera with no readings

    @property
    def frames(self) -> pd.DataFrame:
        return self.table.frames

    @property
    def view(self) -> View:
        return self.table.extractor.view

    @cached_property
    def rows(self) -> pd.DataFrame:
        """Those of estimates.csv."""
        if not self.evaluation:
            return estimates_table(self.frames, pd.DataFrame(), {})
        found = self.evaluation.estimates
        compared = {name: found[name, "blocked", "estimate"] for name in self.settings.compare}
        return estimates_table(self.frames, found[self.settings.recipe, "blocked"], compared)

    @property
    def monitor(self) -> Monitor | None:
        camera, settings = self.camera, self.settings
        if not (self.evaluation and camera.pm25):
            return None
        about = About(camera.name, settings.recipe, self.simulated, settings.threshold)
        tables = KnownTables.of(camera.pm25, camera.weather, self.inputs.weather)
        view = self.view.with_sets(self.view.regions.sets[:1])
        return Monitor(
            about, camera.site, tables, view, self.evaluation.fits[settings.recipe, FINAL]
        )

    def readings_in_span(self) -> pd.DataFrame:
        assert self.inputs.readings
        table, times = self.inputs.readings.table, self.frames["time"]
        return table[(table["end"] > times.min()) & (table.index <= times.max())]

    @property
    def weather_left_out(self) -> list[str]:
        assert self.evaluation
        return [name for name in weather_names(self.frames) if name not in self.evaluation.training]
