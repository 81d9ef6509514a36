"""When a frame was taken: from its name, or else from its EXIF."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime

import numpy as np
import pandas as pd
from PIL import ExifTags

from ..parsing.clocks import microseconds, to_utc, utc_times, zone
from ..parsing.name_times import by_format, by_scheme
from . import archives
from .still_images import PILLOW_ERRORS, open_still

_EXIF_BYTES = 2**18


def frame_times(
    entries: Sequence[archives.Entry], timezone: str, time_format: str | None
) -> pd.DatetimeIndex:
    """In UTC: by `time_format` or the usual schemes; else from EXIF; else NaT."""
    parse = by_format(time_format) if time_format else by_scheme
    found = [parse(entry.file) for entry in entries]
    unnamed = sorted((e.source, e.offset, i) for i, e in enumerate(entries) if found[i] is None)
    with archives.Reader() as read:
        for *_, i in unnamed:
            found[i] = _from_exif(read, entries[i])
    stated = np.array([bool(time and time.tzinfo) for time in found], bool)
    wall = pd.Series(
        [t.astimezone(UTC).replace(tzinfo=None) if t and t.tzinfo else t for t in found],
        dtype="M8[us]",
    )
    moments = np.where(stated, microseconds(wall), microseconds(to_utc(wall, zone(timezone))))
    return utc_times(moments)


def _from_exif(read: archives.Reader, entry: archives.Entry) -> datetime | None:
    is_jpeg = entry.file.lower().endswith((".jpg", ".jpeg"))  # others may keep EXIF at the end
    with suppress(*PILLOW_ERRORS):
        exif = open_still(read(entry, _EXIF_BYTES if is_jpeg else None) or b"").getexif()
        tags, names = dict(exif) | exif.get_ifd(ExifTags.IFD.Exif), ExifTags.Base
        text = str(tags.get(names.DateTimeOriginal) or tags.get(names.DateTime)).strip("\0 ")
        offset = re.match(r"[+-]\d\d:\d\d", str(tags.get(names.OffsetTimeOriginal)))
        time = datetime.strptime(text, "%Y:%m:%d %H:%M:%S")
        return time.replace(tzinfo=zone(offset[0])) if offset else time
    return None
