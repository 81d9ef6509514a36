"""The recipes, as lists of features, and the data that they draw on."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from ..inputs.camera import WEATHER, WEATHER_PREFIX
from ..inputs.clocks import microseconds
from ..scene.features import PSP_NAMES

MIN_WEATHER_COVER = 0.8
LIU_FEATURES = (
    "transmission",
    "roi_contrast",
    "image_contrast",
    "entropy",
    "sky_smoothness",
    "sky_colour",
    "solar_zenith",
)
SUN = ("sun_east", "sun_north", "sun_up")  # a unit vector; any angle to the view is linear in it
SEASON = ("season_sin", "season_cos")


@dataclass(frozen=True)
class Recipe:
    features: tuple[str, ...]
    weather: tuple[str, ...] = ()  # used where the job has them
    instead_of_weather: tuple[str, ...] = ()
    own_predictors: bool = False  # also takes the columns that the user mapped
    tiles: bool = False  # the tiles' gauges, with a trend under the SVR

    def columns(self, data: "Data", weather: Sequence[str]) -> tuple[str, ...]:
        """Its inputs, given the weather that there is. A camera with no sky has no sky features."""
        used = [
            w
            for w in weather
            if w in self.weather or (self.own_predictors and w.startswith(WEATHER_PREFIX))
        ]
        have = [name for name in self.features if name in data.columns or name in PSP_NAMES]
        return (*have, *(used or self.instead_of_weather))


RECIPES = {
    "tiles": Recipe(SUN, WEATHER, own_predictors=True, tiles=True),
    "liu2016": Recipe(LIU_FEATURES, ("humidity",)),
    "psp": Recipe(("union_psp_sobel", "union_psp_dark"), WEATHER, ("union_psp_dog",)),
    # A baseline: what can be said without the pictures.
    "weather": Recipe(SUN + SEASON, WEATHER, own_predictors=True),
}


def covering_weather(frames: pd.DataFrame, names: Iterable[str]) -> list[str]:
    """The variables that cover enough of the frames with readings."""
    return [name for name in names if frames[name].notna().mean() >= MIN_WEATHER_COVER]


@dataclass(frozen=True)
class Data:
    """Frames as arrays, the first axis of each being the frame."""

    columns: dict[str, np.ndarray]
    psp: np.ndarray  # set; PSP_NAMES
    gauges: np.ndarray  # as tiles.Gauges reads them

    @classmethod
    def of(cls, frames: pd.DataFrame, psp: np.ndarray, gauges: np.ndarray) -> Self:
        names = [name for name, kind in frames.dtypes.items() if kind.kind in "fib"]
        columns = {name: frames[name].to_numpy() for name in names}
        zenith, azimuth = np.radians([columns["solar_zenith"], columns["solar_azimuth"]])
        sun = (np.sin(zenith) * np.sin(azimuth), np.sin(zenith) * np.cos(azimuth), np.cos(zenith))
        year = 2 * np.pi * microseconds(frames["time"]) / (365.2422 * 86400e6)
        return cls(
            columns | dict(zip(SUN + SEASON, (*sun, np.sin(year), np.cos(year)), strict=True)),
            psp,
            gauges,
        )

    def __len__(self) -> int:
        return len(self.psp)

    def __getitem__(self, rows: Any) -> Self:
        return type(self)(
            {k: v[rows] for k, v in self.columns.items()}, self.psp[rows], self.gauges[rows]
        )

    def matrix(self, names: Sequence[str], psp_set: int) -> np.ndarray:
        """NaN where a frame lacks an input."""
        absent = np.full(len(self), np.nan)
        columns = [
            self.psp[:, psp_set, PSP_NAMES.index(n)]
            if n in PSP_NAMES
            else self.columns.get(n, absent)
            for n in names
        ]
        return np.column_stack(columns).astype(float)
