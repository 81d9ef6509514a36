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
    evaluations: dict[int, Evaluation]  # by the number of each view that has enough readings

    @property
    def frames(self) -> pd.DataFrame:
        return self.table.frames

    @property
    def views(self) -> list[View]:
        return sorted(self.table.views, key=lambda view: view.number)

    @property
    def evaluation(self) -> Evaluation | None:
        """That of the first view that has one."""
        return self.evaluations[min(self.evaluations)] if self.evaluations else None

    @cached_property
    def estimates(self) -> pd.DataFrame:
        """Every view's, in Evaluation.estimates' columns."""
        tables = [evaluation.estimates for evaluation in self.evaluations.values()]
        return pd.concat(tables).sort_index().sort_index(axis=1) if len(tables) > 1 else tables[0]

    @cached_property
    def rows(self) -> pd.DataFrame:
        """Those of estimates.csv."""
        if not self.evaluation:
            return estimates_table(self.frames, pd.DataFrame(), {})
        found, recipe = self.estimates, self.settings.recipe
        compared = {name: found[name, "blocked", "estimate"] for name in self.settings.compare}
        return estimates_table(self.frames, found[recipe, "blocked"], compared, self.evaluations)

    @property
    def monitor(self) -> Monitor | None:
        camera, settings = self.camera, self.settings
        if not (self.evaluation and camera.pm25):
            return None
        about = About(
            camera.name, settings.recipe, self.simulated, settings.threshold, settings.night
        )
        tables = KnownTables.of(camera.pm25, camera.weather, self.inputs.weather)
        views = tuple(view.with_sets(view.regions.sets[:1]) for view in self.table.views)
        fits = {n: each.fits[settings.recipe, FINAL] for n, each in self.evaluations.items()}
        return Monitor(about, camera.site, tables, views, fits)

    def readings_in_span(self) -> pd.DataFrame:
        assert self.inputs.readings
        table, times = self.inputs.readings.table, self.frames["time"]
        return table[(table["end"] > times.min()) & (table.index <= times.max())]

    @property
    def weather_left_out(self) -> list[str]:
        assert self.evaluation
        return [name for name in weather_names(self.frames) if name not in self.evaluation.training]
