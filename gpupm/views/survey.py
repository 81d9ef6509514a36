"""A first look at a sample of frames: is the clock right, and which show the main view?"""

from typing import Any

import numpy as np
import pandas as pd
from PIL import Image

from ..compute.workers import Workers
from ..engines.decode import decode, inspect
from ..engines.sums import TILE_COLUMNS, TILE_ROWS
from ..errors import InputError
from ..frames import archives
from ..frames.contents import contents, fingerprint, locations
from ..frames.sampling import spread
from ..frames.statuses import daytime
from ..job.site import Site
from ..parsing.clocks import span
from . import guards

REFERENCES, CLOCK_SAMPLE = 100, 80
_THUMBNAIL = (8 * TILE_COLUMNS, 8 * TILE_ROWS)


def survey(frames: pd.DataFrame, site: Site, check_clock: bool, workers: Workers) -> pd.DataFrame:
    """Daytime frames of the camera's main view, each with its `shape` and a grey `thumbnail`."""
    day = spread(daytime(frames), REFERENCES)
    timed = spread(frames[frames["time"].notna()], CLOCK_SAMPLE) if check_clock else day[:0]
    sample = archives.in_reading_order(frames.loc[day.index.union(timed.index)])
    step = -(-len(sample) // workers.threads) or 1
    pieces = [locations(sample[i : i + step]) for i in range(0, max(len(sample), 1), step)]
    sample = sample.join(pd.concat(workers.map(_glance, pieces)), how="inner")
    sample = sample.sort_index().drop_duplicates("fingerprint")
    if len(clocked := sample[sample.index.isin(timed.index)]):
        guards.check_clock(clocked["time"], clocked["blue"].to_numpy(float), site)
    if day.empty:
        raise InputError(
            f"Every frame was taken at night at {site.latitude:g}, {site.longitude:g}. "
            f"They span {span(frames['time'])}. Check `timezone`, `latitude` and `longitude`."
        )
    sample = sample[sample.index.isin(day.index)]
    if sample.empty:
        example = day["file"].iloc[0]
        raise InputError(
            f"images: none of {len(day)} sampled daytime frames can be decoded. One is '{example}'."
        )
    return sample[guards.main_view(signatures_inside(sample, (0, 0, 1, 1)))]


def _glance(frames: pd.DataFrame) -> pd.DataFrame:
    """A row for each frame that can be decoded. `blue` is the mean of its top quarter."""
    glances = {}
    for index, frame in zip(frames.index, contents(frames), strict=True):
        header = inspect(frame) if isinstance(frame, bytes) else None
        size = header.size if header and header.plain_jpeg else None  # else known once decoded
        if frame is None or (pixels := decode(frame, size and _THUMBNAIL)) is None:
            continue
        grey = np.asarray(Image.fromarray(pixels).convert("L").resize(_THUMBNAIL))
        blue = pixels[: len(pixels) // 4 + 1, :, 2].mean()
        glances[index] = (size or pixels.shape[1::-1], grey, blue, fingerprint(frame))
    columns = ["shape", "thumbnail", "blue", "fingerprint"]
    return pd.DataFrame(list(glances.values()), pd.Index(list(glances), int), columns, object)


def signatures_inside(sample: pd.DataFrame, fractions: Any) -> np.ndarray:
    """Of each thumbnail, within a box that is given as fractions of the frame."""
    box = tuple(np.multiply(fractions, _THUMBNAIL * 2))
    images = (Image.fromarray(thumbnail.astype(np.float32)) for thumbnail in sample["thumbnail"])
    tiles = [image.resize((TILE_COLUMNS, TILE_ROWS), Image.Resampling.BOX, box) for image in images]
    return guards.signatures(np.array(tiles))
