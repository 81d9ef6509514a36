"""The blocked folds, as a scikit-learn splitter."""

from collections.abc import Iterator
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from sklearn.model_selection import BaseCrossValidator
from sklearn.utils import check_consistent_length

from .splits import FOLDS, calendar_weeks, deal


class WeekFolds(BaseCrossValidator):
    """Holds out whole weeks, Monday to Sunday, so that neighbouring hours are never on both sides.

    The rows' times are `groups`, or else X's `time` column or its index. Weeks follow the local sun
    if `longitude` is given, and else the times' own clock. With a job's longitude and seed, and ten
    weeks or more, these are the folds of `gpupm run`.
    """

    __metadata_request__split: ClassVar = {"groups": True}

    def __init__(
        self, n_splits: int = FOLDS, *, longitude: float | None = None, seed: int = 0
    ) -> None:
        self.n_splits = n_splits
        self.longitude = longitude
        self.seed = seed

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        return self.n_splits

    def split(
        self, X: Any, y: Any = None, groups: Any = None
    ) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        times = _times(X, groups)
        check_consistent_length(X, times)
        names, week = np.unique(calendar_weeks(times, self.longitude), return_inverse=True)
        if not 2 <= self.n_splits <= len(names):
            raise ValueError(f"Cannot make {self.n_splits} folds of {len(names)} weeks.")
        folds = deal(len(names), self.seed, self.n_splits)[week]
        for fold in range(self.n_splits):
            yield np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)


def _times(X: Any, groups: Any) -> pd.Index:
    if groups is None and isinstance(X, pd.DataFrame | pd.Series):
        groups = X.get("time", X.index)
    if groups is None or pd.api.types.is_numeric_dtype(times := pd.Index(groups)):
        raise ValueError("WeekFolds needs each row's time: as `groups`, or as X's index.")
    return times
