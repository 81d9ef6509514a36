"""The table of frames: each file, and when it was taken."""

from collections.abc import Iterable

import pandas as pd

from ..errors import InputError, listing
from ..job.settings import Camera
from ..job.site import Site
from ..parsing.clocks import span, zone
from ..privacy import shown
from . import archives
from .false_times import without_false_times
from .frame_files import list_entries
from .frame_times import frame_times


def list_frames(patterns: Iterable[str], site: Site) -> tuple[pd.DataFrame, list[str]]:
    """Every image file's archives.Entry, `id` and UTC `time`, by time; and notes for the user."""
    frames, notes = list_entries(patterns)
    frames["id"] = archives.identities(frames)
    frames["time"] = frame_times(archives.entries_of(frames), site.timezone, site.time_format)
    frames["time"], doubts = without_false_times(frames)
    return frames.sort_values(["time", "file"], kind="stable", ignore_index=True), notes + doubts


def camera_frames(camera: Camera) -> tuple[pd.DataFrame, list[str]]:
    """list_frames' table for a job's camera, from its `start` to its `end`."""
    frames, notes = list_frames(camera.images, camera.site)
    where = f"images: {listing(map(shown, camera.images), 3)}"
    if frames.empty:
        raise InputError(" ".join([f"{where} holds no image files. Check the path.", *notes]))
    if frames["time"].isna().all():
        advice = [*notes, "Set `time_format` to match the names, as in '%d-%m-%Y_%H%M'."]
        raise InputError(
            f"{where}: no frame's name or EXIF gives its time; one is '{frames['file'][0]}'. "
            + " ".join(advice)
        )
    if camera.start or camera.end:
        frames = _between_dates(frames, camera)
    if untimed := frames["time"].isna().sum():
        example = frames["file"].iloc[-1]
        notes.append(f"{untimed:,} files have no certain time, such as '{example}'.")
    return frames, notes


def _between_dates(frames: pd.DataFrame, camera: Camera) -> pd.DataFrame:
    day = frames["time"].dt.tz_convert(zone(camera.timezone)).dt.tz_localize(None).dt.normalize()
    outside = (day < pd.Timestamp(camera.start)) | (day > pd.Timestamp(camera.end))
    if (outside | day.isna()).all():
        raise InputError(f"`start` and `end` leave no frames, which span {span(frames['time'])}.")
    return frames[~outside].reset_index(drop=True)
