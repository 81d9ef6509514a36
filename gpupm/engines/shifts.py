"""Moving a frame's scene back by its shift. kernel.cu does the same as it loads."""

from typing import Any

import numpy as np

from .sums import Box


def source_lines(lines: Any, count: int) -> Any:
    """Rows or columns that a shift has taken past the crop's edge are mirrored back into it."""
    mirrored = lines + (lines < 0) * (-1 - 2 * lines) + (lines >= count) * (2 * (count - lines) - 1)
    return mirrored.clip(0, count - 1)


def aligned(pixels: np.ndarray, crop: Box, shift: Any, out: np.ndarray | None = None) -> np.ndarray:
    """One frame with its scene moved back. What is outside the crop stays, unless there is an
    `out`, in which only the crop is written."""
    x, y = map(int, shift)
    if not x and not y:
        return pixels
    out = pixels.copy() if out is None else out
    (height, width), target = crop.shape, out[crop.slices]
    source = pixels[crop.slices][source_lines(np.arange(height) + y, height)]
    columns = np.arange(width) + x
    inside = (columns >= 0) & (columns < width)
    kept = int(inside.sum())
    target[:, max(-x, 0) :][:, :kept] = source[:, max(x, 0) :][:, :kept]
    target[:, ~inside] = source[:, source_lines(columns[~inside], width)]
    return out
