"""Writing the simulated camera in AMOS's layout, with a monitor's table and a weather table."""

import io
import logging
import os
import tempfile
import zipfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..compute.workers import cpu_limit
from ..frames.sun import sun
from ..job.settings import Camera
from ..job.site import Site
from .troubles import Troubles

CAMERA = "00000001"
MARKER = "SIMULATED.txt"
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Simulation:
    """The defaults are the sample of jobs/amos.yaml."""

    seed: int = 0
    start: str = "2014-05-05"
    days: int = 168
    frames_a_day: int = 6  # the last is taken at night
    size: tuple[int, int] = (640, 360)
    latitude: float = 31.24
    longitude: float = 121.49
    troubles: Troubles = field(default_factory=Troubles)


def is_simulated(camera: Camera) -> bool:
    """Whether its frames or its readings lie in a folder that ensure_sample made."""
    paths = map(Path, (*camera.images, *(camera.pm25.path if camera.pm25 else ())))
    return any(os.path.isfile(f / MARKER) for path in paths for f in (path, *path.parents[:3]))


def ensure_sample(folder: Path, simulation: Simulation | None = None) -> None:
    """Render the sample, unless `folder` already holds something."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        return
    log.info("Rendering the simulated sample in %s.", folder)
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent, prefix=".sample") as scratch:
        _write(Path(scratch, "sample"), simulation or Simulation())
        os.rename(Path(scratch, "sample"), folder)


def _write(folder: Path, simulation: Simulation) -> None:
    from .air import simulate_air
    from .city import build_city, captioned, render

    rng = np.random.default_rng(simulation.seed)
    troubles = simulation.troubles
    others = np.random.default_rng(simulation.seed).spawn(troubles.presets - 1)
    cities = [build_city(simulation.size, each) for each in (rng, *others)]
    first = pd.Timestamp(simulation.start, tz="UTC")
    hours = pd.date_range(
        first - pd.Timedelta(days=1), periods=24 * (simulation.days + 2), freq="h"
    )
    air = simulate_air(hours, simulation.latitude, simulation.longitude, rng)
    solar_hours = np.append(np.linspace(7.5, 15.5, simulation.frames_a_day - 1), 22)
    offsets = (
        24 * np.arange(simulation.days)[:, None] + solar_hours - simulation.longitude / 15
    ).ravel()
    times = pd.Series(
        first + pd.to_timedelta((3600 * (offsets + rng.random(len(offsets)))).astype(int), unit="s")
    )
    site = Site(simulation.latitude, simulation.longitude, 0, "UTC")
    frames = (
        air.loc[times.dt.floor("h")]
        .reset_index(drop=True)
        .join(sun(times, site))
        .join(troubles.script(len(times), simulation.seed))
        .assign(time=times)
    )
    rows = list(frames.itertuples())

    def photograph(frame: Any) -> bytes:
        caption = (
            f"SIMULATED CAMERA {CAMERA}  -  not a real place  -  {frame.time:%Y-%m-%d %H:%M} UTC"
        )
        shown, stream = rows[frame.shows], io.BytesIO()
        pixels = render(
            cities[shown.preset], shown, np.random.default_rng([simulation.seed, shown.Index])
        )
        captioned(troubles.befall(pixels, shown), caption).save(stream, "JPEG", quality=85)
        return stream.getvalue()

    with ThreadPoolExecutor(cpu_limit()) as pool:
        files = list(pool.map(photograph, rows))
    # What real archives hold: an empty file, half a download, an error page, a frozen camera.
    day = frames.index[(frames["solar_zenith"] < 80) & (frames["solar_zenith"].shift() < 80)]
    empty, cut, page, frozen = day[np.arange(1, 5) * len(day) // 5]
    files[empty], files[cut] = b"", files[cut][: len(files[cut]) // 2]
    files[page], files[frozen] = b"<html><h1>503 Service Unavailable</h1></html>", files[frozen - 1]

    (folder / CAMERA).mkdir(parents=True)
    for month, group in times.groupby(times.dt.strftime("%Y.%m")):
        with zipfile.ZipFile(folder / CAMERA / f"{month}.zip", "w") as archive:
            for index, time in group.items():
                archive.writestr(zipfile.ZipInfo(f"{time:%Y%m%d_%H%M%S}.jpg"), files[index])
    air.loc[rng.random(len(air)) < 0.02, "pm25"] = np.nan
    table = air.round(1).set_axis(hours.strftime("%Y-%m-%d %H:%M")).rename_axis("time")
    table[["pm25"]].to_csv(folder / "pm25.csv")
    table[["humidity", "temperature", "wind_speed"]].to_csv(folder / "weather.csv")
    (folder / MARKER).write_text(f"Everything here was simulated by gpupm: {simulation}\n")
