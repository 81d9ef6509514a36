"""Air quality indices for PM2.5. docs/monitor.md gives the source of each."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

HOURS = 24  # the most that any of them looks back


def nowcast(recent: np.ndarray) -> np.ndarray:
    """The US EPA's weighted mean of 12 hours, which follows the latest ones when the air changes
    fast. It needs two of the last three. A row has the latest hour first, and NaN for a gap."""
    recent = recent[:, :12]
    known = ~np.isnan(recent)
    least, most = np.fmin.reduce(recent, axis=1), np.fmax.reduce(recent, axis=1)
    factor = np.maximum(least / np.maximum(most, 1e-9), 0.5)
    weights = factor[:, None] ** np.arange(12) * known
    means = np.nansum(weights * recent, axis=1) / np.maximum(weights.sum(axis=1), 1e-9)
    return np.where(known[:, :3].sum(axis=1) >= 2, means, np.nan)


def _running_day(recent: np.ndarray) -> np.ndarray:
    count = (~np.isnan(recent)).sum(axis=1)
    return np.where(count >= 16, np.nansum(recent, axis=1) / np.maximum(count, 1), np.nan)


def _the_hour(recent: np.ndarray) -> np.ndarray:
    return recent[:, 0]


@dataclass(frozen=True)
class Scale:
    title: str
    categories: tuple[str, ...]
    tops: tuple[float, ...]  # µg/m³: each category's highest. The last's line goes on.
    indices: tuple[int, ...]  # at those. A category begins one step above the top of the last.
    step: float  # to which a concentration is cut or rounded
    truncates: bool
    averaged: Callable[[np.ndarray], np.ndarray]  # what an hour's index is taken of
    colours: tuple[str, ...]  # ours, after the agency's
    first: int = 0  # the index of clean air
    last: float = np.inf

    def rate(self, pm25: np.ndarray) -> pd.DataFrame:
        """`aqi` and `category`, which are missing where the concentration is."""
        steps = np.floor(np.nan_to_num(pm25) / self.step + (1e-6 if self.truncates else 0.5))
        tops, indices = np.rint(np.divide(self.tops, self.step)), np.array(self.indices)
        band = np.searchsorted(tops[:-1], steps)
        bottom, lowest = np.append(0, tops + 1)[band], np.append(self.first, indices + 1)[band]
        index = lowest + (indices[band] - lowest) * (steps - bottom) / (tops[band] - bottom)
        index, missing = np.floor(np.minimum(index, self.last) + 0.5), np.isnan(pm25)
        names = pd.array([*self.categories, None], "str").take(np.where(missing, -1, band))
        aqi = pd.arrays.IntegerArray(index.astype(np.int64), missing)
        return pd.DataFrame({"aqi": aqi, "category": names})

    def rate_hours(self, recent: np.ndarray) -> pd.DataFrame:
        """From each hour and the HOURS before it. With too few of those, its own value serves."""
        own, averaged = recent[:, 0], self.averaged(recent)
        return self.rate(np.where(np.isnan(averaged + own), own, averaged))


SCALES = {
    "us": Scale(
        title="US EPA's AQI of May 2024",
        categories=(
            "Good",
            "Moderate",
            "Unhealthy for Sensitive Groups",
            "Unhealthy",
            "Very Unhealthy",
            "Hazardous",
        ),
        tops=(9.0, 35.4, 55.4, 125.4, 225.4, 325.4),
        indices=(50, 100, 150, 200, 300, 500),
        step=0.1,
        truncates=True,
        averaged=nowcast,
        colours=("#4cc552", "#f2d600", "#ff8c1a", "#e53935", "#8f3f97", "#7e0023"),
    ),
    "india": Scale(
        title="India's National AQI of 2014",
        categories=("Good", "Satisfactory", "Moderately polluted", "Poor", "Very Poor", "Severe"),
        tops=(30, 60, 90, 120, 250, 380),  # the last is ours: as wide as the one before
        indices=(50, 100, 200, 300, 400, 500),
        step=1,
        truncates=False,
        averaged=_running_day,
        colours=("#2e9e4f", "#92d050", "#f2d600", "#ff8c1a", "#e53935", "#a00000"),
        last=500,
    ),
    "eu": Scale(
        title="European Air Quality Index, as revised in 2024",
        categories=("Good", "Fair", "Moderate", "Poor", "Very poor", "Extremely poor"),
        tops=(5, 15, 50, 90, 140, 800),
        indices=(1, 2, 3, 4, 5, 6),
        step=1,
        truncates=False,
        averaged=_the_hour,
        colours=("#50e0d8", "#50ccaa", "#f0e641", "#ff5050", "#960032", "#7d2181"),
        first=1,
    ),
}
