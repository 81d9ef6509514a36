"""Checks on what frames show: the layout of a view, and a clock that contradicts the sun."""

import numpy as np
import pandas as pd

from ..errors import InputError
from ..frames.sun import sun
from ..job.site import Site
from ..parsing.clocks import zone

SAME_SCENE = 0.35  # the least correlation of a frame's signature with some reference's


def signatures(tile_grey: np.ndarray) -> np.ndarray:
    """Unit vectors that describe a view's layout, whatever its light and haze.

    Plain correlation of tiles fails: every view is bright above and dark below. Differences along
    both axes remove that, and tanh keeps their signs while it forgets their size.
    """
    corners = np.diff(np.diff(np.log(tile_grey + 10.0), axis=2), axis=1)
    return unit_vectors(np.tanh(corners / 0.05))


def unit_vectors(maps: np.ndarray) -> np.ndarray:
    """A row for each map, such that the product of two is their correlation."""
    vectors = maps.reshape(len(maps), np.prod(maps.shape[1:]))
    vectors = vectors - vectors.mean(axis=1, keepdims=True)
    return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9)


def check_clock(times: pd.Series, sky_blue: np.ndarray, site: Site) -> None:
    """Stop if frames are bright at night or dark by day, and another clock would explain it."""
    bright = np.percentile(sky_blue, 75)

    def contradictions(hours: int) -> int:
        zenith = sun(times + pd.Timedelta(hours=hours), site)["solar_zenith"].to_numpy()
        return int(
            (
                ((sky_blue > 0.7 * bright) & (zenith > 100))
                | ((sky_blue < 0.35 * bright) & (zenith < 80))
            ).sum()
        )

    wrong = contradictions(0)
    if wrong < max(5, 0.08 * len(times)):
        return
    counts = {hours: contradictions(hours) for hours in range(-11, 13)}
    best = min(counts.values())
    if best > wrong / 3:
        return
    now = times.iloc[0].tz_convert(zone(site.timezone)).utcoffset().total_seconds() / 3600
    fits = sorted(
        (now - hours + 11) % 24 - 11 for hours, n in counts.items() if n <= min(best + 1, wrong / 3)
    )
    offsets = ", ".join(f"UTC{offset:+g}" for offset in fits)
    raise InputError(
        f"timezone: {site.timezone} contradicts the frames. "
        f"At {site.latitude:g}, {site.longitude:g}, {wrong} of {len(times)} sampled are bright at "
        f"night or dark by day. These offsets would fit: {offsets}. "
        "Correct `timezone`, or the sign of `longitude` (west is negative). "
        "If both are right, set `check_clock: false`."
    )
