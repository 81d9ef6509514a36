"""What a family of features is computed from: some frames of one view."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from ..engines.sums import Sums
from ..views.norms import outside_shares
from ..views.view import View


@dataclass(frozen=True)
class Batch:
    frames: pd.DataFrame  # as they were gathered: with time, sun and weather
    view: View
    sums: Sums  # without those of the sensitive pixels, which are too large to keep
    psp: np.ndarray  # in their place: psp_features.from_sums, or NaN where a set has changed
    digests: np.ndarray  # of each file's bytes; 0 if there is no file, or it could not be read
    widths: np.ndarray  # the longer side of each frame, as it is stored
    decoded: np.ndarray  # which frames were not served from the cache

    @cached_property
    def tile_means(self) -> np.ndarray:
        """With the tiles that a shift pushed out of the picture filled in."""
        regions, norms, shifts = self.view.regions, self.view.norms, self.sums.sightings["shift"]
        means = self.sums.tile_means(regions)
        return norms.filled(means, outside_shares(regions, shifts)) if norms else means

    def table(self, columns: Any, names: Any = None) -> pd.DataFrame:
        """From a mapping of columns, or from a matrix and its columns' names."""
        return pd.DataFrame(columns, self.frames.index, names, copy=False)


Family = Callable[[Batch], pd.DataFrame]
