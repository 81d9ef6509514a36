"""Sums on disk: a file for each chunk of frames, and a record in it for each frame.

A record is served only to the same file, regions, kernel and engine. Its sensitive-pixel features
are served only to the set of masks that made them.
"""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
import xxhash

from ..compute.files import replacing
from ..engines.sums import MAX_SETS, TILE_COLUMNS, TILE_ROWS, Regions, Sums, digest
from ..inputs.archives import IN_PACKED_TAR, in_reading_order
from .features import PSP_NAMES

CHUNK_FRAMES = 64
_SUMS = ("histogram", "sky", "rois", "tiles")


def assign_chunks(frames: pd.DataFrame) -> pd.DataFrame:
    """The frames in the order to read them, with a `chunk` and a `stream` number each.

    Chunks follow days, so new frames leave old files alone. A compressed tar can only be read from
    its start, so it is one stream, which no two tasks share; elsewhere each chunk is its own.
    """
    packed = frames["method"] == IN_PACKED_TAR
    frames = pd.concat([frames[~packed], in_reading_order(frames[packed])])
    packed = packed[frames.index].to_numpy()
    group = frames["time"].array.asi8 // (86400 * 10**6)
    codes, sources = pd.factorize(frames["source"][packed])
    group[packed] = np.array([2**20 + int(digest(source)[:9], 16) for source in sources], int)[
        codes
    ]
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


@dataclass(frozen=True)
class SumsCache:
    folder: Path
    regions: Regions
    engine: str

    @cached_property
    def record(self) -> np.dtype:
        return np.dtype(
            [
                ("id", "u8"),  # 0 until the frame's bytes have been read
                ("digest", "u8"),
                ("histogram", "u4", 256),
                ("sky", "i8", 3),
                ("rois", "i8", (len(self.regions.rois), 3)),
                ("tiles", "u4", (TILE_ROWS, TILE_COLUMNS, 5)),
                ("set_keys", "u8", MAX_SETS),
                ("psp", "f4", (MAX_SETS, len(PSP_NAMES))),
            ]
        )

    @cached_property
    def set_keys(self) -> np.ndarray:
        return np.array([int(key[:16], 16) for key in self.regions.set_keys], np.uint64)

    def _checksum(self, data: bytes | memoryview) -> bytes:
        seed = xxhash.xxh3_64_intdigest((self.regions.key + self.engine).encode())
        return xxhash.xxh3_128_digest(data, seed)

    def _path(self, chunk: int) -> Path:
        return self.folder / "sums" / f"{chunk >> 20}-{chunk % 2**20}"

    def load(self, chunks: np.ndarray, ids: np.ndarray) -> np.ndarray:
        """A record for each frame; a blank one if the cache has none, or its file is damaged."""
        records = np.zeros(len(ids), self.record)
        for rows in cut(chunks, 1):
            try:
                data = memoryview(self._path(int(chunks[rows.start])).read_bytes())
            except OSError:
                continue
            if data[:16] == self._checksum(data[16:]):
                kept = np.frombuffer(data[16:], self.record)
                row, place = np.nonzero(ids[rows, None] == kept["id"])
                _rows(records)[rows.start + row] = _rows(kept)[place]
        return records

    def save(self, chunk: int, records: np.ndarray) -> None:
        data = _rows(records).tobytes()
        with replacing(self._path(chunk)) as draft:
            draft.write_bytes(self._checksum(data) + data)


def _rows(records: np.ndarray) -> np.ndarray:
    """Records as rows of bytes, which NumPy copies far faster than field by field."""
    return records.view(np.uint8).reshape(len(records), -1)


def store_sums(records: np.ndarray, rows: np.ndarray, sums: Sums) -> None:
    for name in _SUMS:
        records[name][rows] = getattr(sums, name)


def sums_of(records: np.ndarray) -> Sums:
    histogram, sky, rois, tiles = (records[name] for name in _SUMS)
    return Sums(histogram, sky, rois, tiles, np.zeros((len(records), 0)))
