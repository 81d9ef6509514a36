"""The CPU engine: decode a frame, run the fused kernel on it while it is in the cache, repeat."""

import threading
from collections.abc import Iterable
from functools import lru_cache

import numpy as np

from ..frames.contents import Frame
from .cpu_kernel import RUN, frame_sums, work_buffers
from .decode import decode
from .sums import Regions, Sums

_local = threading.local()


def measure(
    frames: Iterable[Frame], count: int, regions: Regions, totals: np.ndarray | None = None
) -> Sums:
    """The sums of `count` frames; those of an unreadable frame are zero.

    `totals`, (2, height, width) of uint32, gains each frame's sobel and dark maps.
    """
    sums = Sums.zeros(count, regions)
    plan, (work, buffer) = layout(regions), _scratch(regions.size)
    classes = np.zeros((1, regions.classes, 3), np.int64)
    counts = np.zeros((1, regions.classes, 256), np.uint32)
    by_class = (classes[0], counts.ravel())
    totals = np.zeros((0, 0, 0), np.uint32) if totals is None else totals
    for i, frame in enumerate(frames):
        pixels = decode(frame, regions.size, buffer)
        if pixels is None:
            continue
        rows = np.require(pixels, requirements=["C", "W"]).reshape(len(pixels), -1)
        out = (sums.histogram[i], sums.sky[i], sums.rois[i], sums.tiles[i], *by_class)
        frame_sums(rows, plan, work, out, totals)
        sums.masks[i] = regions.masks_from_classes(classes, counts)[0]
        classes[:] = counts[:] = 0
    return sums


def _scratch(size: tuple[int, int]) -> tuple[tuple[np.ndarray, ...], np.ndarray]:
    """This thread's buffers. New ones would cost a page fault for every 4 KB of the frame."""
    if getattr(_local, "size", None) != size:
        _local.buffers = work_buffers(size[0]), np.empty(3 * size[0] * size[1], np.uint8)
        _local.size = size
    return _local.buffers


@lru_cache(maxsize=8)
def layout(regions: Regions) -> tuple:
    """The regions, row by row, as the kernel reads them.

    `pixels` holds x + (class << 24) for the sensitive pixels, by row and then class. `runs` lists
    (class, last position in its row's list). A line of `rows` holds the span of the sky, the span
    of the sensitive pixels, and where that row begins in `pixels` and in `runs`.
    """
    height = regions.crop.shape[0]
    y, x = np.nonzero(regions.labels)
    group = y.astype(np.int32) * 256 + regions.labels[y, x]
    order = np.argsort(group, kind="stable")
    x, group = x[order], group[order]
    first_pixel = np.searchsorted(y, np.arange(height + 1))
    position = np.arange(len(y)) - first_pixel[y]
    last = np.flatnonzero((np.diff(group, append=-1) != 0) | (position % RUN == RUN - 1))
    rows = np.zeros((height + 1, 6), np.int64)
    rows[:-1, 0:2], rows[:-1, 2:4] = _spans(regions.sky), _spans(regions.labels > 0)
    rows[:, 4], rows[:, 5] = first_pixel, np.searchsorted(y[last], np.arange(height + 1))
    return (
        regions.crop.left,
        regions.crop.top,
        np.where(regions.sky, 255, 0).astype(np.uint8, order="C"),
        np.array(regions.rois, np.int64).reshape(-1, 4),
        *regions.tile_edges,
        rows,
        (x | group % 256 << 24).astype(np.uint32),
        np.column_stack([group[last] % 256, position[last]]).astype(np.uint16),
    )


def _spans(mask: np.ndarray) -> np.ndarray:
    """Each row's first true column and one past its last; (0, 0) for an empty row."""
    spans = np.column_stack([mask.argmax(axis=1), mask.shape[1] - mask[:, ::-1].argmax(axis=1)])
    return spans * mask.any(axis=1, keepdims=True)


# Load or compile the kernel now, while lazy.load holds other threads' imports back.
measure([np.zeros((1, 1, 3), np.uint8)], 1, Regions.plain((1, 1)))
