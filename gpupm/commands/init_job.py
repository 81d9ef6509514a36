"""`gpupm init`: a job file to fill in, for a folder of frames."""

import os

import yaml

from ..errors import InputError
from ..frames.listing import list_frames
from ..job.site import Site
from ..parsing.clocks import span
from ..parsing.paths import is_url
from ..privacy import shown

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
    frames, notes = list_frames([folder], Site(0, 0, 0, "UTC"))
    if frames.empty:
        raise InputError(" ".join([f"{shown(folder)} holds no image files.", *notes]))
    timed = frames["time"].notna().sum()
    dates = span(frames["time"]).removesuffix(" UTC")
    found = f"{len(frames):,} frames, {timed:,} with a time: {dates}"

    def quoted(text: str) -> str:
        return yaml.safe_dump(text, default_style='"', allow_unicode=True, width=10**6).strip()

    name = os.path.basename(shown(folder).rstrip("/"))[:80] or "camera"
    return _DRAFT.format(
        name=quoted(name), images=quoted(folder), found=found, hash="# " * bool(timed)
    )
