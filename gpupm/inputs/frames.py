"""The table of frames: each file, when it was taken, and where the sun stood."""

import io
import re
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from PIL import ExifTags, Image

from . import archives
from .clocks import microseconds, to_utc, zone

NIGHT_ZENITH = 85  # degrees. Our choice: brightness cannot tell, since city nights are bright.
_EXIF_BYTES = 2**18
_SUN_BATCH = 20_000

# YYYY MM DD hh [mm [ss]], with or without separators, which may be those of folders.
_NAMED = (
    r"(?i)^(?:.*\D)?(?P<Y>(?:19|20)\d\d)[-_./]?(?P<m>[01]\d)[-_./]?(?P<d>[0-3]\d)(?:[-_./ T]| at )?"
    r"(?P<H>[0-2]\d)(?:[-_.:h/]?(?P<M>[0-5]\d)(?:[-_.:m]?(?P<S>[0-5]\d)(?:[.,]?\d{3}|[.,]\d+)?)?)%s"
    r"(?P<half>[ _]?[ap]m\b)?(?P<zone>Z|[ _]?UTC|\+\d\d:?\d\d|-\d\d:\d\d)?(?:[^\d/][^/]*)?$"
)
_UNIX = r"^(?:.*\D)?(?P<seconds>1\d{9})(?:\d{3}){0,3}(?:[^\d/][^/]*)?$"
_DIRECTIVES = {"Y": r"\d{4}", "j": r"\d{3}", "f": r"\d+", "z": r"(?:Z|[+-]\d\d:?\d\d)", "%": "%"}
_DIRECTIVES |= dict.fromkeys("ymdHIMS", r"\d\d?") | dict.fromkeys("aAbBp", "[A-Za-z]+")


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
    frames["time"] = frame_times(frames, site.timezone, site.time_format)
    return frames.sort_values(["time", "file"], kind="stable", ignore_index=True), notes


def frame_times(entries: pd.DataFrame, timezone: str, time_format: str | None) -> pd.Series:
    """From the name, by `time_format` or the usual schemes; else from EXIF; else NaT."""
    names = entries["file"]
    stamps = _by_format(names, time_format) if time_format else _from_names(names)
    unnamed = archives.in_reading_order(entries[stamps["wall"].isna()])
    if len(unnamed):
        with archives.Reader() as read:
            found = [_exif_time(read, entry) for entry in archives.entries_of(unnamed)]
        exif = pd.DataFrame(found, unnamed.index, ["wall", "zone"])
        wall = pd.to_datetime(exif["wall"], format="%Y:%m:%d %H:%M:%S", errors="coerce")
        stamps.loc[exif.index, "wall"], stamps.loc[exif.index, "zone"] = wall, exif["zone"]
    times = pd.Series(pd.NaT, entries.index, "datetime64[us, UTC]")
    for name, group in stamps.groupby("zone"):
        times[group.index] = to_utc(group["wall"], zone(name or timezone))
    return times


def _from_names(names: pd.Series) -> pd.DataFrame:
    stamps = pd.DataFrame({"wall": pd.Series(pd.NaT, names.index, "M8[us]"), "zone": ""})
    for pattern in (_NAMED % "", _UNIX, _NAMED % "?"):  # an hour alone is the weakest evidence
        todo = stamps.index[stamps["wall"].isna()]
        found = pc.extract_regex(pa.array(names[todo], pa.string()), pattern)
        todo, found = todo[found.is_valid().to_numpy(zero_copy_only=False)], found.drop_null()
        if not len(todo):
            continue
        part = {
            f.name: pc.struct_field(found, f.name).to_pandas().set_axis(todo) for f in found.type
        }
        if pattern == _UNIX:
            wall, zones = pd.to_datetime(part["seconds"].astype("int64"), unit="s"), "UTC"
        else:
            day = pd.to_datetime(
                part["Y"] + part["m"] + part["d"], format="%Y%m%d", errors="coerce"
            )
            hour, minute, second = (part[key].replace("", "0").astype("int64") for key in "HMS")
            half = part["half"].str.strip(" _").str.lower()
            hour = hour.where(half == "", hour % 12 + 12 * (half == "pm"))
            seconds = 3600 * hour + 60 * minute + second
            wall = day + pd.to_timedelta(seconds.where(seconds <= 86400), unit="s")
            zones = part["zone"].str.strip(" _")
            if pattern != _NAMED % "":
                # 20240501_01 may be a day's first frame as well as one o'clock: try EXIF first.
                wall = wall.where(names[todo].str.contains(r"\d{10}|\dT\d\d|\d\dh"))
        stamps.loc[todo, "wall"], stamps.loc[todo, "zone"] = wall, zones
    return stamps


def format_pattern(time_format: str) -> str:
    """A regular expression that finds a strptime format in a file's name."""
    pieces = re.findall(r"%.?|[^%]", time_format)
    if unknown := [p for p in pieces if p[0] == "%" and p[1:] not in _DIRECTIVES]:
        raise ValueError(f"{unknown[0]} is not supported; use %{', %'.join(_DIRECTIVES)}")
    if not ({"%Y", "%y"} & {*pieces} and {"%d", "%j"} & {*pieces} and {"%H", "%I"} & {*pieces}):
        raise ValueError("it needs a year, a day and an hour, as in %d-%m-%Y_%H%M")
    if len(fields := [p for p in pieces if p[0] == "%" and p != "%%"]) > len(set(fields)):
        raise ValueError("give each part of the time once; the format may be part of the name")
    body = "".join(_DIRECTIVES[p[1]] if p[0] == "%" else re.escape(p) for p in pieces)
    return rf"^(?:.*[^\d])??({body})(?:[^\d/][^/]*)?$"


def _by_format(names: pd.Series, time_format: str) -> pd.DataFrame:
    text = names.str.extract(format_pattern(time_format), re.I, expand=False)
    wall = pd.to_datetime(text, format=time_format, errors="coerce", utc=True).dt.tz_localize(None)
    return pd.DataFrame(
        {"wall": wall.dt.as_unit("us"), "zone": "UTC" if "%z" in time_format else ""}
    )


def _exif_time(read: archives.Reader, entry: archives.Entry) -> tuple[str, str]:
    is_jpeg = entry.file.lower().endswith((".jpg", ".jpeg"))  # others may keep EXIF at the end
    data = read(entry, _EXIF_BYTES if is_jpeg else None)
    try:
        exif = Image.open(
            io.BytesIO(data or b""), formats=("JPEG", "PNG", "WEBP", "TIFF")
        ).getexif()
        tags = dict(exif) | exif.get_ifd(ExifTags.IFD.Exif)
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
        return "", ""
    time = tags.get(ExifTags.Base.DateTimeOriginal) or tags.get(ExifTags.Base.DateTime, "")
    offset = re.match(r"[+-](0\d|1[0-3]):[0-5]\d", str(tags.get(ExifTags.Base.OffsetTimeOriginal)))
    return str(time).strip("\0 "), offset[0] if offset else ""


def sun(times: pd.Series, site: Site) -> pd.DataFrame:
    """`solar_zenith` (without refraction) and `solar_azimuth` in degrees, by NREL's SPA."""
    from pvlib import spa

    known = np.flatnonzero(times.notna())
    seconds = microseconds(times) / 1e6
    angles = np.full((len(times), 2), np.nan)
    for start in range(0, len(known), _SUN_BATCH):
        rows = known[start : start + _SUN_BATCH]
        # Pressure, temperature, delta T and refraction are pvlib.solarposition.spa_python's.
        place = (site.latitude, site.longitude, site.altitude, 1013.25, 12, 67.0, 0.5667)
        position = spa.solar_position(seconds[rows], *place, numthreads=1)
        angles[rows] = np.column_stack([position[1], position[4]])
    return pd.DataFrame(angles, times.index, ["solar_zenith", "solar_azimuth"])


def spread(frames: pd.DataFrame, most: int) -> pd.DataFrame:
    """Up to `most` rows: one from each equal stretch, not at a fixed stride, which could fall on
    the same hour of every day."""
    if len(frames) <= most:
        return frames
    edges = np.arange(most + 1) * len(frames) // most
    return frames.iloc[edges[:-1] + (np.arange(most) * 0.618034 % 1 * np.diff(edges)).astype(int)]
