"""Checks on what frames show: a damaged file, another scene, a clock that contradicts the sun."""

import numpy as np
import pandas as pd

from ..engines.sums import GREY, Regions, Sums
from ..errors import InputError
from ..frames.sun import sun
from ..job.site import Site
from ..lazy import load
from ..parsing.clocks import zone

SAME_SCENE = 0.35  # the least correlation of a frame's signature with some reference's


def signatures(tile_grey: np.ndarray) -> np.ndarray:
    """Unit vectors that describe a view's layout, whatever its light and haze.

    Plain correlation of tiles fails: every view is bright above and dark below. Differences along
    both axes remove that, and tanh keeps their signs while it forgets their size.
    """
    corners = np.diff(np.diff(np.log(tile_grey + 10.0), axis=2), axis=1)
    vectors = np.tanh(corners / 0.05).reshape(len(corners), np.prod(corners.shape[1:]))
    vectors -= vectors.mean(axis=1, keepdims=True)
    return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9)


def other_scene(sums: Sums, regions: Regions, references: np.ndarray) -> np.ndarray:
    grey = sums.tiles[..., GREY] / np.maximum(regions.tile_pixels, 1)
    return (signatures(grey) @ references.T).max(axis=1) < SAME_SCENE


def unreadable(sums: Sums, regions: Regions) -> np.ndarray:
    """Never decoded, or partly the mid grey with which JPEG decoders fill what they lost."""
    filled = (sums.tiles[..., :GREY] == 128 * regions.tile_pixels[..., None]).all(axis=3)
    return ~sums.histogram.any(axis=1) | (
        (filled & (regions.tile_pixels > 0)).mean(axis=(1, 2)) > 0.04
    )


def main_view(vectors: np.ndarray) -> np.ndarray:
    """Which signatures show the commonest view. An "offline" card, or a spell when the camera was
    turned, is in the archive too, and must not become a reference for itself."""
    _, groups = load("scipy.sparse.csgraph").connected_components(vectors @ vectors.T > 0.4)
    largest = groups == np.bincount(groups).argmax()
    # A view with little structure falls into many small groups, and none of them is the odd one.
    return largest if largest.mean() >= 0.25 else np.ones_like(largest)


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
