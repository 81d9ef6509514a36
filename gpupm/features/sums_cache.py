"""Sums on disk: a file for each chunk of frames, and a record in it for each frame.

A record is served only to the same file, regions, kernel and engine. Its sensitive-pixel features
are served only to the set of masks that made them.
"""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import xxhash

from ..compute.whole_files import replacing
from ..engines.sums import MAX_SETS, TILE_COLUMNS, TILE_ROWS, Regions, Sums
from ..feature_names import PSP_NAMES
from .chunks import cut
from .psp_features import from_sums

_SUMS = ("histogram", "sky", "rois", "tiles")


@dataclass(frozen=True)
class SumsCache:
    folder: Path | None  # with none, nothing is kept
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
        assert self.folder
        return self.folder / "sums" / f"{chunk >> 20}-{chunk % 2**20}"

    def load(self, chunks: np.ndarray, ids: np.ndarray) -> np.ndarray:
        """A record for each frame; a blank one if the cache has none, or its file is damaged."""
        records = np.zeros(len(ids), self.record)
        for rows in cut(chunks, 1) if self.folder else ():
            try:
                data = memoryview(self._path(int(chunks[rows.start])).read_bytes())
            except OSError:
                continue
            if data[:16] == self._checksum(data[16:]):
                kept = np.frombuffer(data[16:], self.record)
                row, place = np.nonzero(ids[rows, None] == kept["id"])
                _rows(records)[rows.start + row] = _rows(kept)[place]
        return records

    def save(self, chunks: np.ndarray, records: np.ndarray, changed: np.ndarray) -> None:
        """Write each chunk that has a changed record."""
        for rows in cut(chunks, 1) if self.folder else ():
            if changed[rows].any():
                data = _rows(records[rows]).tobytes()
                with replacing(self._path(int(chunks[rows.start]))) as draft:
                    draft.write_bytes(self._checksum(data) + data)

    def fill(self, records: np.ndarray, rows: np.ndarray, sums: Sums) -> None:
        sets = len(self.set_keys)
        for name in _SUMS:
            records[name][rows] = getattr(sums, name)
        records["psp"][rows, :sets] = from_sums(sums)
        records["set_keys"][rows] = np.pad(self.set_keys, (0, MAX_SETS - sets))

    def outdated(self, records: np.ndarray, needs_psp: np.ndarray) -> np.ndarray:
        """Which records lack PSP features: those that never had any, and of those whose masks have
        changed since, only the ones that need them."""
        keys = records["set_keys"][:, : len(self.set_keys)]
        return (keys == 0).any(axis=1) | ((keys != self.set_keys).any(axis=1) & needs_psp)

    def psp_of(self, records: np.ndarray) -> np.ndarray:
        sets = len(self.set_keys)
        current = records["set_keys"][:, :sets] == self.set_keys
        return np.where(current[..., None], records["psp"][:, :sets], np.nan)


def _rows(records: np.ndarray) -> np.ndarray:
    """Records as rows of bytes, which NumPy copies far faster than field by field."""
    return records.view(np.uint8).reshape(len(records), -1)


def sums_of(records: np.ndarray) -> Sums:
    histogram, sky, rois, tiles = (records[name] for name in _SUMS)
    return Sums(histogram, sky, rois, tiles, np.zeros((len(records), 0)))
