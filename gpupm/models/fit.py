"""What an estimator learned, as plain arrays: it can be stored, and used without scikit-learn."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from ..feature_names import versioned
from .haze_trend import BOUND, OFFSET, Trend, concentration, with_growth
from .svr import Svr, squared_distances
from .svr_search import Search

COVERAGE = 0.9
QUANTITIES = ("estimate", "low", "high", "extrapolated")  # what Fit.judge gives
UNFAMILIAR, HAZIER = 1, 2  # why a frame is extrapolated, if it is


@dataclass(frozen=True)
class Fit:
    columns: tuple[str, ...]  # its inputs; any gauges come first
    shift: np.ndarray  # inputs are scaled as (raw - shift) * scale
    scale: np.ndarray
    axes: np.ndarray  # distances between frames are measured along these
    svr: Svr
    highest: float  # of the training readings
    trend: Trend | None = None  # HazeRegressor's. The SVR then fits what it leaves.
    bounded: bool = True  # as a concentration is. False for a target that can be negative.
    # These three are set by with_interval.
    interval: np.ndarray | None = None  # its ends, added to log(estimate + OFFSET)
    seen: np.ndarray | None = None  # the training frames, on the axes
    reach: float = np.inf  # a frame farther than this, squared, from all of them is extrapolated
    search: Search | None = None  # how its C and γ were found; not stored

    def scaled(self, raw: np.ndarray) -> np.ndarray:
        return ((with_growth(raw, self.columns) if self.trend else raw) - self.shift) * self.scale

    def predict(self, raw: np.ndarray) -> np.ndarray:
        x = self.scaled(raw)
        if self.trend:
            trend = x @ self.trend.weights + self.trend.intercept
            return concentration(trend + self.svr.predict(self.trend.light(x)), self.highest)
        estimate = self.svr.predict(x @ self.axes)
        return estimate.clip(0, BOUND * self.highest) if self.bounded else estimate

    def judge(self, raw: np.ndarray) -> np.ndarray:
        """A column for each of QUANTITIES. With no interval, all but the first are NaN."""
        out = np.full((len(raw), len(QUANTITIES)), np.nan)
        out[:, 0] = estimate = self.predict(raw)
        if self.interval is not None:
            ends = (estimate[:, None] + OFFSET) * np.exp(self.interval) - OFFSET
            distances = squared_distances(self._place(raw), self.seen).min(axis=1)
            out[:, 1:3] = np.maximum(ends, 0)
            out[:, 3] = np.where(estimate > self.highest, HAZIER, distances > self.reach)
        return out

    def with_interval(
        self, raw: np.ndarray, y: np.ndarray, held_out: np.ndarray, folds: np.ndarray
    ) -> Self:
        """From the training rows, and each one's estimate by a model of the other folds."""
        # Conformal quantiles of the errors. In logs, so that the interval widens with the level.
        errors = np.log((y + OFFSET) / (held_out.clip(0) + OFFSET))
        low, high = np.quantile(errors, [(1 - COVERAGE) / 2, (1 + COVERAGE) / 2], method="weibull")
        seen = self._place(raw)
        apart = np.where(folds[:, None] != folds, squared_distances(seen, seen), np.inf).min(axis=1)
        reach = float(np.quantile(apart, 0.99)) + 1e-9
        return replace(self, interval=np.array([min(low, 0), max(high, 0)]), seen=seen, reach=reach)

    def _place(self, raw: np.ndarray) -> np.ndarray:
        """Coordinates along the axes, and then how far off them a frame lies."""
        x = self.scaled(raw)
        along = x @ self.axes
        off = np.maximum((x * x).sum(axis=1) - (along * along).sum(axis=1), 0)
        return np.column_stack([along, np.sqrt(off)])


def matrix(table: pd.DataFrame, names: Sequence[str], version: int = 0) -> np.ndarray:
    """NaN where a frame lacks an input. A feature that has versions is taken in that one."""
    places = {name: place for place, name in enumerate(table.columns.tolist())}
    chosen = np.array([places.get(versioned(n, version), places.get(n, -1)) for n in names])
    raw = np.full((len(table), len(names)), np.nan)
    if (present := chosen >= 0).any():
        raw[:, present] = table.take(chosen[present], axis=1).to_numpy(float)
    return raw


def judge_frames(fits: Sequence[Fit], table: pd.DataFrame, version: int = 0) -> np.ndarray:
    """QUANTITIES, by the first fit whose inputs a frame has: weather is never filled in."""
    out = np.full((len(table), len(QUANTITIES)), np.nan)
    todo = np.ones(len(table), bool)
    for fit in fits:
        if todo.any():
            raw = matrix(table, fit.columns, version)
            rows = todo & ~np.isnan(raw).any(axis=1)
            out[rows] = fit.judge(raw[rows])
            todo &= ~rows
    return out.round(3)
