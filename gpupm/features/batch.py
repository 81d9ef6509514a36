"""What a family of features is computed from."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..engines.sums import Sums
from ..views.view import View


@dataclass(frozen=True)
class Batch:
    frames: pd.DataFrame  # as they were gathered: with time, sun and weather
    view: View
    sums: Sums  # without those of the sensitive pixels, which are too large to keep
    psp: np.ndarray  # in their place: psp_features.from_sums, or NaN where a set has changed
    digests: np.ndarray  # of each file's bytes; 0 if there is no file, or it could not be read
    decoded: np.ndarray  # which frames were not served from the cache

    def table(self, columns: Any, names: Any = None) -> pd.DataFrame:
        """From a mapping of columns, or from a matrix and its columns' names."""
        return pd.DataFrame(columns, self.frames.index, names, copy=False)


Family = Callable[[Batch], pd.DataFrame]
