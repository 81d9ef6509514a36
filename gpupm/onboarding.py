"""`gpupm init` and `gpupm check`: from a folder of frames to a job that is known to be right."""

import logging
import os

import pandas as pd
import yaml

from .compute.files import replacing
from .errors import InputError
from .inputs.camera import daytime, gather, overlap, weather_names
from .inputs.clocks import span
from .inputs.frames import Site, list_frames
from .inputs.paths import is_url
from .inputs.settings import Camera
from .inputs.tables.reader import Readings
from .model.folds import require_enough
from .pipeline import Context
from .report.outputs import Outcome
from .report.pictures import scene_picture
from .sample.archive import is_simulated
from .scene.learn import scene_of

log = logging.getLogger(__name__)

_DRAFT = """\
# Fill in the empty values, then run `gpupm check` on this file. Relative paths start here.
output: runs
cameras:
  - name: {name}
    images: {images}
    # {found}
    latitude:   # degrees; south is negative
    longitude:  # degrees; west is negative
    timezone:   # the clock in the frames' names: UTC, UTC+8, or a name such as Europe/Rome
    {hash}time_format: '%d-%m-%Y_%H%M'  # only for names that are not year, month, day, time
    pm25:       # delete this section to get the scene and features alone
      path:     # the agency's download, as it came: CSV, xlsx or Parquet
      timezone: # its clock, unless the file says; most agencies keep standard time all year
      # stamp: end             # if a row's time is the end of its hour
      # columns: {{pm25: NAME}}  # if the column has an unusual name
    # weather:  # optional; humidity helps most
    #   - {{path: weather.csv, timezone: UTC}}
    # These are found from the frames. Look at scene.png, and set any that is wrong.
    # crop: {{top: 0.05, bottom: 0.05}}
    # rois: [{{name: skyline, box: [0.2, 0.4, 0.5, 0.5]}}]  # left, top, right, bottom
    # sky: sky.png
"""


def draft_job(folder: str) -> str:
    """The place and the clock are left empty: a guess that ran would be worse than an error."""
    folder = folder if is_url(folder) else os.path.abspath(folder)
    frames, _ = list_frames([folder], Site(0, 0, 0, "UTC"))
    if frames.empty:
        raise InputError(f"{folder} holds no image files. Give the folder of a camera's frames.")
    timed = frames["time"].notna().sum()
    found = (
        f"{len(frames):,} frames, {timed:,} with a time: "
        f"{span(frames['time']).removesuffix(' UTC')}"
    )

    def quoted(text: str) -> str:
        return yaml.safe_dump(text, default_style='"', allow_unicode=True, width=10**6).strip()

    name = os.path.basename(folder.rstrip("/"))[:80] or "camera"
    return _DRAFT.format(
        name=quoted(name), images=quoted(folder), found=found, hash="# " * bool(timed)
    )


def check_camera(camera: Camera, context: Context) -> Outcome:
    folder, inputs = context.output / camera.folder, gather(camera, context.tables)
    frames, simulated = inputs.frames, is_simulated(camera)
    day = daytime(frames)
    lines = [
        f"{camera.name}{' (SIMULATED data)' * simulated}",
        f"  Frames: {len(frames):,}, {span(frames['time'])}; {len(day):,} by day.",
    ]
    for title, readings in [
        ("PM2.5", inputs.readings),
        *(("Weather", table) for table in inputs.weather),
    ]:
        lines += _described(title, readings) if readings else []
    if inputs.readings:
        lines.append(f"  Readings: {overlap(frames, inputs.readings)}")
        lines += [_example(frame) for frame in day.dropna(subset="pm25")[:1].itertuples()]
    lines += [
        f"  {name}: known for {day[name].notna().sum():,} daytime frames."
        for name in weather_names(day)
    ]
    log.info("\n".join([*lines, *(f"  Note: {note}" for note in inputs.notes)]))
    scene, typical = scene_of(
        camera, frames, context.workers, context.cache(camera), context.relearn
    )
    with replacing(folder / "scene.png") as draft:
        scene_picture(scene, typical, simulated).save(draft, "PNG")
    log.info("  Scene: look at %s", folder / "scene.png")
    if inputs.readings:
        require_enough(frames, camera.longitude, overlap(frames, inputs.readings))
    return Outcome(camera.name, folder)


def _described(title: str, readings: Readings) -> list[str]:
    lines = [f"  {title}: {description}." for description in readings.descriptions[:5]]
    if readings.station:
        lines.append(
            f"    station {readings.station}"
            + ("" if readings.distance_km is None else f", {readings.distance_km:.1f} km away")
        )
    return lines + [
        f"    {name}: {', '.join(f'{n:,} {what}' for what, n in counts.items())}"
        for name, counts in readings.counts.items()
    ]


def _example(frame: pd.Series) -> str:
    return (
        f"  For example, {frame.file} was taken at {frame.time:%Y-%m-%d %H:%M} UTC, and gets "
        f"{frame.pm25:g} µg/m³ from {frame.reading_start:%H:%M} to {frame.reading_end:%H:%M} UTC."
    )
