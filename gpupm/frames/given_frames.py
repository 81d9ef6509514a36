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
from ..privacy import shown
from . import archives
from .false_times import without_false_times
from .frame_files import is_archive, is_video, list_entries, printable, unreadable_kinds
from .frame_times import frame_times

IN_MEMORY = -4  # an Entry.method


def given_frames(images: Any, times: Any, site: Site) -> tuple[pd.DataFrame, list[str]]:
    """A row for each frame, in the order given: archives.Entry, `id`, `time`, and any `pixels`."""
    one_array = getattr(images, "ndim", 0) in (2, 3)
    items = [images] if one_array or isinstance(images, str | os.PathLike | Image.Image) else images
    entries, pixels, notes = list[archives.Entry](), list[np.ndarray | None](), list[str]()
    folders = []  # that were given before each file's name
    for item in items:
        if isinstance(item, str | os.PathLike):
            folder, found = _entries_at(os.fspath(item), notes)
            pixels += [None] * len(found)
        else:
            folder, found = "", [archives.Entry("", "", 0, 0, IN_MEMORY)]
            pixels.append(_rgb(item))
        entries += found
        folders += [folder] * len(found)
    if not entries:
        raise InputError("No frames were given.")
    paths = [e._replace(file=folder + e.file) for folder, e in zip(folders, entries, strict=True)]
    columns: dict[str, Any] = dict(
        zip(archives.Entry._fields, zip(*entries, strict=True), strict=True)
    )
    # An absolute path has no place in a table that may be shared.
    columns["file"] = [
        e.file if os.path.isabs(p.file) else p.file for e, p in zip(entries, paths, strict=True)
    ]
    for name, values in {"source": columns["source"], "pixels": pixels}.items():
        columns[name] = pd.Series(np.fromiter(values, object), dtype=object)
    columns["id"] = np.arange(1, len(entries) + 1, dtype=np.uint64)
    if times is not None:
        return pd.DataFrame(columns | {"time": _one_each(times, len(entries), site)}), notes
    frames = pd.DataFrame(columns | {"time": frame_times(paths, site.timezone, site.time_format)})
    frames["time"], doubts = without_false_times(frames)
    return frames, notes + doubts


def _one_each(times: Any, frames: int, site: Site) -> pd.DatetimeIndex:
    times = [times] if isinstance(times, str | datetime | np.datetime64) else list(times)
    if len(times) != frames:
        raise InputError(f"There are {frames} frames and {len(times)} times. Give one for each.")
    return given_times(times, site.timezone)


def _entries_at(path: str, notes: list[str]) -> tuple[str, list[archives.Entry]]:
    """The folder as it was given, and the frames by their names in it.

    A file that is named by itself is a frame, whatever it is called, unless it is a video.
    """
    if os.path.isfile(path) and not is_archive(path) and not is_video(path):
        folder, name = os.path.split(printable(path))
        entry = archives.Entry(name, os.path.abspath(path), os.path.getsize(path), 0)
        if not name.lower().endswith((".jpg", ".jpeg")):
            notes += unreadable_kinds(pd.DataFrame([entry]))
        return os.path.join(folder, ""), [entry]
    found, more = list_entries([path])
    if found.empty:
        raise InputError(" ".join([f"{shown(path)} holds no image files.", *more]))
    notes += more
    folder = os.path.join(printable(path), "") if os.path.isdir(path) else ""
    return folder, archives.entries_of(found.sort_values("file"))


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
