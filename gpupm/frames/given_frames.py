"""Frames and times as a caller hands them over: paths or arrays, in any order."""

import os
from contextlib import suppress
from datetime import datetime
from typing import Any

import numpy as np
import pandas as pd
from PIL import Image

from ..errors import InputError
from ..job.site import Site
from ..parsing.clocks import zone
from ..parsing.dates import parse_stamps
from . import archives
from .frame_times import frame_times

IN_MEMORY = -4  # an Entry.method


def given_frames(images: Any, times: Any, site: Site) -> tuple[pd.DataFrame, list[str]]:
    """A row for each frame, in the order given: archives.Entry, `id`, `time`, and any `pixels`."""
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
    columns = dict(zip(archives.Entry._fields, zip(*entries, strict=True), strict=True))
    objects = {"source": columns["source"], "pixels": pixels}
    series = {name: pd.Series(np.fromiter(v, object), dtype=object) for name, v in objects.items()}
    numbers = np.arange(1, len(entries) + 1, dtype=np.uint64)
    return pd.DataFrame(columns | series | {"id": numbers, "time": moments}), notes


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
