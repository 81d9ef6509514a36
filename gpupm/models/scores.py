"""How good some estimates are. docs/outputs.md defines each score."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

RESAMPLES = 1000
LONG_READING = pd.Timedelta(hours=3)
PAIRED = ["pm25", "day", "block", "reading_start", "reading_end"]
Scores = dict[str, float | int | None]


def rmse(measured: np.ndarray, estimate: np.ndarray) -> float:
    return float(np.sqrt(np.mean((estimate - measured) ** 2)))


def r_squared(measured: np.ndarray, estimate: np.ndarray) -> float:
    """1 - RSS / TSS; NaN if the readings do not vary."""
    total = float(((measured - measured.mean()) ** 2).sum())
    return 1 - float(((estimate - measured) ** 2).sum()) / total if total > 1e-12 else np.nan


def fitted_line(measured: np.ndarray, estimate: np.ndarray) -> tuple[float, float, float]:
    """Estimates regressed on readings: the slope, the intercept, and that line's own R²."""
    if measured.var() <= 1e-12:
        return np.nan, np.nan, np.nan
    slope = np.mean((measured - measured.mean()) * estimate) / measured.var()
    explained = slope**2 * measured.var() / max(estimate.var(), 1e-12)
    return slope, estimate.mean() - slope * measured.mean(), explained


def pairs(frames: pd.DataFrame, estimates: pd.DataFrame) -> pd.DataFrame:
    """What is compared: each frame with its reading or, for daily readings, each reading with the
    mean of its frames. `frames` has `day` and `block`; `estimates` has `estimate`."""
    table = frames[PAIRED].join(estimates, how="inner")
    table = table.dropna(subset=["pm25", "estimate"])
    long = table.pop("reading_end") - table["reading_start"] > LONG_READING
    start = table.pop("reading_start")
    return (
        pd.concat([table[~long], table[long].groupby(start[long]).mean()], ignore_index=True)
        if long.any()
        else table
    )


def score(table: pd.DataFrame, threshold: float) -> Scores:
    """`table` is pairs()'s. Scores that it cannot support are None."""
    if table.empty:
        return {"n": 0}
    y, estimate = table["pm25"].to_numpy(), table["estimate"].to_numpy()
    error = estimate - y
    slope, intercept, _ = fitted_line(y, estimate)
    _, day, frames_a_day = np.unique(table["day"], return_inverse=True, return_counts=True)
    daily_y, daily_estimate = (np.bincount(day, values) / frames_a_day for values in (y, estimate))
    above, alarm = y > threshold, estimate > threshold
    r2_low, r2_high = _r2_interval(y, error, table["block"].to_numpy())
    scores = {
        "n": len(y),
        "rmse": rmse(y, estimate),
        "mae": np.mean(np.abs(error)),
        "r2": r_squared(y, estimate),
        "r2_low": r2_low,
        "r2_high": r2_high,
        "bias": error.mean(),
        "slope": slope,
        "intercept": intercept,
        "r2_daily": r_squared(daily_y, daily_estimate),
        "r2_within_day": r_squared(y - daily_y[day], estimate - daily_estimate[day]),
        "hits": int((above & alarm).sum()),
        "misses": int((above & ~alarm).sum()),
        "false_alarms": int((~above & alarm).sum()),
    }
    if "low" in table:
        table = table.dropna(subset="low")
        held = table["pm25"].between(table["low"], table["high"])
        scores["coverage"] = held.mean()
        scores["coverage_high"] = held[table["pm25"] > threshold].mean()
        scores["coverage_ok"] = held[table["doubt"] == 0].mean() if "doubt" in table else np.nan
        scores["width"] = (table["high"] - table["low"]).mean()
    return rounded(scores)


def rounded(scores: Mapping[str, Any]) -> Scores:
    """As JSON can hold them."""
    return {
        k: v if isinstance(v, int) else None if np.isnan(v) else round(float(v), 6)
        for k, v in scores.items()
    }


def _r2_interval(y: np.ndarray, error: np.ndarray, blocks: np.ndarray) -> tuple[float, float]:
    """95 %, from resampling whole blocks: neighbouring hours are not independent."""
    block = np.unique(blocks, return_inverse=True)[1]
    sums = np.stack([np.bincount(block, values) for values in (np.ones(len(y)), y, y**2, error**2)])
    count = sums.shape[1]
    draws = np.random.default_rng(0).multinomial(count, np.full(count, 1 / count), RESAMPLES)
    n, total, squares, residual = sums @ draws.T
    spread = squares - total**2 / n
    if count < 3 or not (varies := spread > 1e-6).any():
        return np.nan, np.nan
    low, high = np.quantile(1 - residual[varies] / spread[varies], [0.025, 0.975])
    return low, high


def levels(values: pd.Series, count: int) -> pd.Series:
    """Each value's share of them all, in order, named by that share's mean."""
    return values.groupby(np.ceil(count * values.rank(pct=True))).transform("mean")
