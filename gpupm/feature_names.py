"""The names of the feature table's columns: all that pictures and models know of each other."""

import re
from collections.abc import Iterable
from typing import NamedTuple

WEATHER = ("humidity", "temperature", "wind_speed")
WEATHER_PREFIX = "weather_"  # keeps a user's own predictor from taking one of our columns' names
SUN = ("sun_east", "sun_north", "sun_up")  # a unit vector; any angle to the view is linear in it
SEASON = ("season_sin", "season_cos")
MASKS = ("sobel", "dcp", "union")
PSP_KINDS = ("sobel", "dark", "dog", "entropy", "contrast")
PSP_NAMES = tuple(f"{mask}_psp_{kind}" for mask in MASKS for kind in PSP_KINDS)
_GAUGE = re.compile(r"tile_([a-z]+)_(\d\d)_(\d\d)")


class Gauge(NamedTuple):
    """One tile's measure of haze, which rises to 1 as the tile whites out."""

    kind: str
    row: int
    column: int

    @property
    def name(self) -> str:
        return f"tile_{self.kind}_{self.row:02}_{self.column:02}"


def gauge_named(name: str) -> Gauge | None:
    match = _GAUGE.fullmatch(name)
    return Gauge(match[1], int(match[2]), int(match[3])) if match else None


def is_weather(name: str) -> bool:
    return name in WEATHER or name.startswith(WEATHER_PREFIX)


def weather_names(names: Iterable[str]) -> list[str]:
    return list(filter(is_weather, names))


def versioned(name: str, version: int) -> str:
    """A feature that is learned from readings has several versions, so that a test fold can be
    given one that never saw it. Version 0 saw every reading, and has the plain name."""
    return f"{name}@{version}" if version else name
