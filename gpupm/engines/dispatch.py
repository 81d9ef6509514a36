"""The way in to whichever engine a backend has."""

from collections.abc import Iterable

import numpy as np

from ..compute.backend import Backend
from ..frames.contents import Frame
from ..lazy import load
from .lookout import Lookout
from .sums import Regions, Sums


def sum_frames(
    backend: Backend,
    frames: Iterable[Frame],
    count: int,
    target: Regions | Lookout,
    totals: np.ndarray | None = None,
) -> Sums:
    """As cpu_engine.measure. An engine is imported, and its kernel loaded, on first use."""
    return load(f"{__package__}.{backend.engine}_engine").measure(frames, count, target, totals)
