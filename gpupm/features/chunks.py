"""Frames in groups: a chunk is one file of the cache, and a stream is what one task must read."""

import numpy as np
import pandas as pd

from ..compute.digests import digest
from ..frames.archives import IN_PACKED_TAR, in_reading_order
from ..parsing.clocks import microseconds

CHUNK_FRAMES = 64


def assign_chunks(frames: pd.DataFrame) -> pd.DataFrame:
    """The frames in the order to read them, with a `chunk` and a `stream` number each.

    Chunks follow days, so new frames leave old files alone. A compressed tar can only be read from
    its start, so it is one stream, which no two tasks share; elsewhere each chunk is its own.
    """
    if (packed := frames["method"].to_numpy() == IN_PACKED_TAR).any():
        frames = pd.concat([frames[~packed], in_reading_order(frames[packed])])
        packed = np.sort(packed)
    group = microseconds(frames["time"]) // (86400 * 10**6)
    codes, sources = pd.factorize(frames["source"].to_numpy()[packed])
    tars = np.array([2**20 + int(digest(source)[:9], 16) for source in sources], int)
    group[packed] = tars[codes]
    chunk = group * 2**20 + pd.Series(group).groupby(group).cumcount().to_numpy() // CHUNK_FRAMES
    return frames.assign(chunk=chunk, stream=np.where(packed, group, chunk))


def cut(keys: np.ndarray, size: int) -> list[slice]:
    """Slices of about `size` rows, which never part equal neighbouring keys."""
    slices, start = [], 0
    for edge in [*(np.flatnonzero(np.diff(keys)) + 1).tolist(), len(keys)]:
        if edge > start and (edge - start >= size or edge == len(keys)):
            slices.append(slice(start, edge))
            start = edge
    return slices
