"""How sharp and how whole a frame is, from its green on a few lines through each tile.

Both engines run this code, with `xp` as NumPy or CuPy.
"""

from functools import lru_cache
from types import ModuleType
from typing import Any

import numpy as np

from ..compute.backend import to_host
from .shifts import source_lines
from .sums import TILE_COLUMNS, TILE_ROWS, Box

_LINES, _COARSE = 2, 7  # lines through a tile each way, and the pixels that a coarse step spans


def detail_and_seam(
    pixels: Any, frames: np.ndarray, crop: Box, shifts: np.ndarray, xp: ModuleType = np
) -> tuple[np.ndarray, np.ndarray]:
    """SIGHTING's two, for these frames of a stack, as they are once aligned."""
    (height, width), (_, all_rows, all_columns, _) = crop.shape, pixels.shape
    x, y = xp.asarray(shifts.T[..., None].astype(np.int64))
    starts = xp.asarray(frames[:, None] * all_rows)

    def rows(lines: np.ndarray) -> Any:
        return (starts + crop.top + source_lines(xp.asarray(lines) + y, height)) * all_columns * 3

    def columns(lines: np.ndarray) -> Any:
        return (crop.left + source_lines(xp.asarray(lines) + x, width)) * 3 + 1

    few_rows, row_runs = _lines(height, TILE_ROWS)
    few_columns, column_runs = _lines(width, TILE_COLUMNS)
    across = pixels.take(rows(few_rows)[:, :, None] + columns(column_runs)[:, None])
    down = pixels.take(columns(few_columns)[:, :, None] + rows(np.arange(height))[:, None])
    in_runs = down.take(xp.asarray(row_runs.clip(0, height - 1)), axis=2)
    both = [_steps(across, TILE_COLUMNS, xp), _steps(in_runs, TILE_ROWS, xp).swapaxes(2, 3)]
    return to_host(xp.stack(both, axis=1)), _seam(down, xp)


@lru_cache(maxsize=32)
def _lines(count: int, tiles: int) -> tuple[np.ndarray, np.ndarray]:
    """A few for each tile; and a run for each, with the margin that a coarse step needs."""
    few = ((np.arange(_LINES * tiles) + 0.5) * count / (_LINES * tiles)).astype(int)
    run = np.arange(max(count // tiles, 1) + _COARSE) - _COARSE // 2
    return few, ((np.arange(tiles) * count // tiles)[:, None] + run).ravel()


def _steps(lines: Any, tiles: int, xp: ModuleType) -> Any:
    """Mean squared differences, of neighbours and then of pixels _COARSE apart."""
    runs = lines.reshape(len(lines), lines.shape[1] // _LINES, _LINES, tiles, -1).astype(np.float32)
    middle, count = _COARSE // 2, runs.shape[-1] - _COARSE
    fine = runs[..., middle + 1 : middle + 1 + count] - runs[..., middle : middle + count]
    coarse = runs[..., _COARSE:] - runs[..., :count]
    squares = [xp.einsum("falbp,falbp->fab", steps, steps) for steps in (fine, coarse)]
    return xp.stack(squares, axis=1) / np.float32(_LINES * count)


def _seam(down: Any, xp: ModuleType) -> np.ndarray:
    """The largest share of these columns that jump at one row, as they do where a JPEG is damaged.

    Damage begins part way along a row of blocks, so the jump is at two rows, a block apart.
    """
    if down.shape[2] < 24:
        return np.zeros(len(down))
    steps = xp.abs(xp.diff(down.astype(np.int16), axis=2))
    above, below = (
        xp.maximum(steps[..., k : k - 4], steps[..., k + 1 : k - 3 or None]) for k in (0, 3)
    )
    jumps = 2 * steps[..., 2:-2] > 3 * xp.maximum(above, below) + 4
    shares = to_host(jumps.sum(axis=1, dtype=np.int16)) / down.shape[1]
    return np.max(
        [(shares[:, gap:] + shares[:, :-gap]).max(axis=1) for gap in (2, 4, 8, 16)], axis=0
    )
