"""The table of frames: each file, when it was taken, and where the sun stood."""

import importlib.util
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from importlib.machinery import PathFinder
from types import ModuleType

import numpy as np
import pandas as pd

from . import archives
from .clocks import microseconds
from .names import frame_times

NIGHT_ZENITH = 85  # degrees. Our choice: brightness cannot tell, since city nights are bright.
_SUN_BATCH = 20_000


@dataclass(frozen=True)
class Site:
    """Where a camera stands, and how its files give their time."""

    latitude: float
    longitude: float
    altitude: float
    timezone: str
    time_format: str | None = None


def list_frames(patterns: Iterable[str], site: Site) -> tuple[pd.DataFrame, list[str]]:
    """Every image file's archives.Entry and UTC `time`, by time; and notes for the user."""
    frames, notes = archives.list_entries(patterns)
    frames["time"] = frame_times(archives.entries_of(frames), site.timezone, site.time_format)
    return frames.sort_values(["time", "file"], kind="stable", ignore_index=True), notes


@cache
def _spa() -> ModuleType:
    """pvlib.spa needs only NumPy, and the rest of pvlib takes 0.7 s to import."""
    package = importlib.util.find_spec("pvlib")
    assert package
    spec = PathFinder.find_spec("spa", package.submodule_search_locations)
    assert spec and spec.loader
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def sun(times: pd.Series, site: Site) -> pd.DataFrame:
    """`solar_zenith` (without refraction) and `solar_azimuth` in degrees, by NREL's SPA."""
    known = np.flatnonzero(times.notna())
    seconds = microseconds(times) / 1e6
    angles = np.full((len(times), 2), np.nan)
    for start in range(0, len(known), _SUN_BATCH):
        rows = known[start : start + _SUN_BATCH]
        # Pressure, temperature, delta T and refraction are pvlib.solarposition.spa_python's.
        place = (site.latitude, site.longitude, site.altitude, 1013.25, 12, 67.0, 0.5667)
        position = _spa().solar_position(seconds[rows], *place, numthreads=1)
        angles[rows] = np.column_stack([position[1], position[4]])
    return pd.DataFrame(angles, times.index, ["solar_zenith", "solar_azimuth"])


def spread(frames: pd.DataFrame, most: int) -> pd.DataFrame:
    """Up to `most` rows: one from each equal stretch, not at a fixed stride, which could fall on
    the same hour of every day."""
    if len(frames) <= most:
        return frames
    edges = np.arange(most + 1) * len(frames) // most
    return frames.iloc[edges[:-1] + (np.arange(most) * 0.618034 % 1 * np.diff(edges)).astype(int)]
