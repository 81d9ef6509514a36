"""Everything known about one camera's frames before any is decoded."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..errors import InputError, listing
from .archives import identities
from .clocks import span, zone
from .frames import NIGHT_ZENITH, Site, list_frames, sun
from .join import join_readings, join_weather
from .settings import Camera
from .tables.reader import Readings, Tables

FOG_HUMIDITY = 95  # %
# In order: a frame's status is the first that applies. Only the last two have an estimate.
STATUSES = (
    "no_time",
    "night",
    "unreadable",
    "duplicate",
    "fog",
    "other_scene",
    "extrapolated",
    "ok",
)
STATUS = pd.CategoricalDtype(STATUSES, ordered=True)
WEATHER_PREFIX = "weather_"  # keeps a user's own predictor from taking one of our columns' names
WEATHER = ("humidity", "temperature", "wind_speed")


@dataclass(frozen=True)
class Inputs:
    frames: pd.DataFrame  # by time: archives.Entry, `id`, and describe()'s columns
    readings: Readings | None
    weather: tuple[Readings, ...]
    notes: tuple[str, ...]


def first_status(conditions: dict[str, Any], already: pd.Series | None = None) -> pd.Categorical:
    """For each frame, the first of the statuses that apply to it."""
    codes = len(STATUSES) - 1 if already is None else already.array.codes
    for name, where in conditions.items():
        codes = np.where(where, np.minimum(codes, STATUSES.index(name)), codes)
    return pd.Categorical.from_codes(codes, dtype=STATUS)


def daytime(frames: pd.DataFrame) -> pd.DataFrame:
    day = frames["status"].array > "night"
    return frames if day.all() else frames[day]


def usable(frames: pd.DataFrame) -> pd.Series:
    return frames["status"] >= "extrapolated"


def labelled(frames: pd.DataFrame) -> pd.Series:
    return usable(frames) & frames["pm25"].notna()


def is_weather(column: str) -> bool:
    return column in WEATHER or column.startswith(WEATHER_PREFIX)


def weather_names(frames: pd.DataFrame) -> list[str]:
    return list(filter(is_weather, frames))


def describe(
    times: pd.Series, site: Site, readings: pd.DataFrame | None, weather: tuple[Readings, ...]
) -> pd.DataFrame:
    """For each time: the sun, the reading, the weather, and the status that these alone give."""
    joined = join_weather(times, weather).rename(
        columns=lambda n: n if n in WEATHER else WEATHER_PREFIX + n
    )
    frames = pd.concat(
        [times.rename("time"), sun(times, site), join_readings(times, readings), joined], axis=1
    )
    conditions = {
        "no_time": times.isna().to_numpy(),
        "night": frames["solar_zenith"].to_numpy() >= NIGHT_ZENITH,
        "fog": np.asarray(frames.get("humidity", 0)) >= FOG_HUMIDITY,
    }
    frames["status"] = first_status(conditions)
    return frames


def gather(camera: Camera, tables: Tables) -> Inputs:
    place = (camera.latitude, camera.longitude)
    readings = tables.read(camera.pm25, "pm25", place) if camera.pm25 else None
    weather = tuple(tables.read(spec, "weather", place) for spec in camera.weather)
    frames, notes = list_frames(camera.images, camera.site)
    where = f"images: {listing(camera.images, 3)}"
    if frames.empty:
        raise InputError(" ".join([f"{where} holds no image files. Check the path.", *notes]))
    if frames["time"].isna().all():
        raise InputError(
            f"{where}: no frame's name or EXIF gives its time; one is '{frames['file'][0]}'. "
            "Set `time_format` to match the names, as in '%d-%m-%Y_%H%M'."
        )
    if camera.start or camera.end:
        day = (
            frames["time"].dt.tz_convert(zone(camera.timezone)).dt.tz_localize(None).dt.normalize()
        )
        outside = (day < pd.Timestamp(camera.start)) | (day > pd.Timestamp(camera.end))
        if (outside | day.isna()).all():
            raise InputError(
                f"`start` and `end` leave no frames, which span {span(frames['time'])}."
            )
        frames = frames[~outside].reset_index(drop=True)
    described = describe(frames.pop("time"), camera.site, readings and readings.table, weather)
    frames = pd.concat([frames.assign(id=identities(frames)), described], axis=1)
    for table in filter(None, (readings, *weather)):
        notes += table.notes
    if untimed := frames["time"].isna().sum():
        notes.append(
            f"{untimed:,} files have no certain time, such as '{frames['file'].iloc[-1]}'."
        )
    if readings and (day := daytime(frames))["pm25"].notna().sum() < len(day) / 2:
        notes.append(f"Few frames have a reading. {overlap(frames, readings)}")
    return Inputs(frames, readings, weather, tuple(notes))


def overlap(frames: pd.DataFrame, readings: Readings) -> str:
    day = daytime(frames)
    return (
        f"{day['pm25'].notna().sum():,} of {len(day):,} daytime frames have one. The frames span "
        f"{span(frames['time'])}, and the readings {span(readings.table['pm25'].dropna().index)}."
    )
