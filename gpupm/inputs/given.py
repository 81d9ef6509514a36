"""Frames, times and weather as a caller hands them to a saved model."""

import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from typing import Any

import numpy as np
import pandas as pd
from PIL import Image

from ..errors import InputError
from . import archives
from .clocks import microseconds, to_utc, utc_times, zone
from .dates import parse_stamps
from .frames import Site
from .names import frame_times
from .tables.reader import Readings, Tables, table_spec
from .tables.values import RANGES, screen

HOUR = pd.Timedelta(hours=1)
IN_MEMORY = -4  # an Entry.method


def given_frames(images: Any, times: Any, site: Site) -> tuple[pd.DataFrame, list[str]]:
    """A row for each frame in the order given, with archives.Entry, `time`, and any `pixels`."""
    one_array = getattr(images, "ndim", 0) in (2, 3)
    items = [images] if one_array or isinstance(images, str | os.PathLike | Image.Image) else images
    entries, pixels, notes = list[archives.Entry](), list[np.ndarray | None](), list[str]()
    for item in items:
        if isinstance(item, str | os.PathLike):
            entries += (found := _entries_at(os.fspath(item), notes))
            pixels += [None] * len(found)
        else:
            entries.append(archives.Entry("", "", 0, 0, IN_MEMORY))
            pixels.append(_rgb(item))
    if not entries:
        raise InputError("No frames were given.")
    if times is None:
        moments = frame_times(entries, site.timezone, site.time_format)
    else:
        times = [times] if isinstance(times, str | datetime | np.datetime64) else list(times)
        if len(times) != len(entries):
            raise InputError(
                f"There are {len(entries)} frames and {len(times)} times. Give one for each."
            )
        moments = given_times(times, site.timezone)
    if moments.hasnans:
        notes.append("A frame with no time gets no estimate. Give it one with --time, or `times`.")
    columns = dict(zip(archives.Entry._fields, zip(*entries, strict=True), strict=True))
    objects = {"source": columns["source"], "pixels": pixels}
    series = {name: pd.Series(np.fromiter(v, object), dtype=object) for name, v in objects.items()}
    return pd.DataFrame(columns | series | {"time": moments}), notes


def _entries_at(path: str, notes: list[str]) -> list[archives.Entry]:
    """A file that is named by itself is a frame, whatever it is called."""
    name = archives.printable(path)
    if os.path.isfile(path) and not archives.is_archive(path):
        return [archives.Entry(name, os.path.abspath(path), os.path.getsize(path), 0)]
    found, more = archives.list_entries([path])
    if found.empty:
        raise InputError(" ".join([f"{path} holds no image files.", *more]))
    notes += more
    if os.path.isdir(path):
        found["file"] = os.path.join(name, "") + found["file"]
    return archives.entries_of(found.sort_values("file"))


def _rgb(item: Any) -> np.ndarray:
    pixels = np.asarray(item.convert("RGB") if isinstance(item, Image.Image) else item)
    pixels = np.dstack([pixels] * 3) if pixels.ndim == 2 else pixels
    if (
        pixels.dtype != np.uint8
        or pixels.ndim != 3
        or pixels.shape[2] not in (3, 4)
        or not pixels.size
    ):
        raise InputError(
            f"A frame must be a path, or uint8 RGB of shape (height, width, 3), not {pixels.dtype} "
            f"of shape {pixels.shape}."
        )
    return pixels[..., :3]


def given_times(times: list[Any], timezone: str) -> pd.DatetimeIndex:
    """In UTC. A time that names no zone is on the camera's clock."""
    moments = []
    for time in times:
        if isinstance(time, str):
            try:
                time = datetime.fromisoformat(time) if ":" in time else _spelt(time)
            except ValueError:
                time = _spelt(time)
        if not (isinstance(time, datetime | np.datetime64) or time is None):
            raise InputError(f"{time!r} is not a time. Write it like 2024-05-31T13:00Z.")
        moment = pd.Timestamp(time)
        moments.append(
            moment if moment.tzinfo else moment.tz_localize(zone(timezone), "NaT", "NaT")
        )
    return pd.to_datetime(moments, utc=True).as_unit("us")


def _spelt(text: str) -> datetime | str:
    with suppress(InputError):
        day, seconds, offset = parse_stamps([text.strip()]).iloc[0]
        if pd.notna(day) and pd.notna(seconds):
            wall = day + pd.Timedelta(seconds=seconds)
            return (
                wall
                if pd.isna(offset)
                else (wall - pd.Timedelta(seconds=offset)).tz_localize("UTC")
            )
    return text


def given_table(table: pd.DataFrame, timezone: str) -> Readings:
    """read_table's result, or a DataFrame in our names and units, indexed by time."""
    table = table.set_index("time") if "time" in table else table
    if not isinstance(table.index, pd.DatetimeIndex):
        raise InputError(
            "A table needs times as its index or its `time` column. gpupm.read_table gives one."
        )
    index = table.index if table.index.tz else to_utc(table.index.to_series(), zone(timezone))
    starts = utc_times(microseconds(index))
    columns = {"end": utc_times(microseconds(table["end"] if "end" in table else starts + HOUR))}
    for name in (name for name, kind in table.dtypes.items() if kind.kind in "fiu"):
        numbers = table[name].to_numpy(float)
        columns[name] = screen(name, numbers, numbers)[0]
    values = pd.DataFrame(columns, starts)[starts.notna()].sort_index()
    return Readings(values, table.attrs.get("averaged", False), "", None, {}, (), ())


def given_weather(
    weather: Any,
    times: pd.Series,
    site: Site,
    remembered: list[tuple[dict[str, Any], list[str]]],
    overrides: Mapping[str, Any],
) -> tuple[Readings, ...]:
    """From files, DataFrames, or a mapping such as {"humidity": 60}, of scalars or arrays."""
    tables = []
    for item in weather if isinstance(weather, list | tuple) else [weather] * (weather is not None):
        if isinstance(item, Mapping):
            item = pd.DataFrame(
                {name: np.broadcast_to(value, len(times)) for name, value in item.items()},
                pd.DatetimeIndex(times),
            )
        if isinstance(item, pd.DataFrame):
            tables.append(given_table(item, site.timezone))
        else:
            tables += _read_as_remembered(item, site, remembered or [({}, [])], overrides)
    return tuple(tables)


def _read_as_remembered(
    path: Any,
    site: Site,
    remembered: list[tuple[dict[str, Any], list[str]]],
    overrides: Mapping[str, Any],
) -> list[Readings]:
    """The job's tables may differ in clock and columns. A file is read with the options of each
    one whose variables it has; failing that, with the first one's clock alone."""

    def read(options: dict[str, Any]) -> Readings:
        return Tables().read(
            table_spec(path, options | dict(overrides)), "weather", (site.latitude, site.longitude)
        )

    # One file may now hold what several did, so each reading of it needs all their units.
    units = {n: u for o, _ in remembered for n, u in o.get("units", {}).items() if n in RANGES}
    found = []
    for options, variables in remembered:
        with suppress(InputError):
            readings = read(options | {"units": units | options.get("units", {})})
            if shared := [name for name in variables if name in readings.table]:
                found.append(replace(readings, table=readings.table[["end", *shared]]))
    first = remembered[0][0]
    clock: dict[str, Any] = {
        key: first[key] for key in ("timezone", "stamp", "dayfirst", "station") if key in first
    }
    if not found:
        return [read(clock)]
    with suppress(InputError):  # what the job never had, such as humidity, still tells of fog
        found.append(read(clock))
    return found
