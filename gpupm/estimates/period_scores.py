"""How good the hours and the days are, and the US EPA's targets for PM2.5 sensors."""

from typing import Any

import pandas as pd

from ..models.scores import fitted_line, r_squared, rmse, rounded

FEWEST_DAYS = 3
# For 24-hour means, from EPA/600/R-20/280. The last may be met by either of its two.
TARGETS = {
    "r2": "0.70 or more",
    "slope": "0.65 to 1.35",
    "intercept": "-5 to 5 µg/m³",
    "rmse": "at most 7 µg/m³, or 30 % of the mean",
}


def paired(periods: pd.DataFrame) -> pd.DataFrame:
    return periods.dropna(subset=["pm25_estimate", "pm25_measured"])


def period_scores(periods: pd.DataFrame) -> dict[str, Any]:
    """Of hourly.csv's rows, or daily.csv's."""
    if (rows := paired(periods)).empty:
        return {"n": 0}
    y, estimate = rows["pm25_measured"].to_numpy(), rows["pm25_estimate"].to_numpy()
    held = rows["pm25_measured"].between(rows["pm25_low"], rows["pm25_high"])
    scores = {
        "n": len(y),
        "rmse": rmse(y, estimate),
        "r2": r_squared(y, estimate),
        "coverage_ok": held[rows["status"] == "ok"].mean(),
    }
    return rounded(scores)


def epa_targets(daily: pd.DataFrame) -> dict[str, Any]:
    """Each day's estimate against the monitor's whole day. Here R² is that of the fitted line."""
    if len(rows := paired(daily)) < FEWEST_DAYS:
        return {"n": len(rows)}
    y, estimate = rows["pm25_measured"].to_numpy(), rows["pm25_estimate"].to_numpy()
    slope, intercept, r2 = fitted_line(y, estimate)
    error = rmse(y, estimate)
    nrmse = error / max(y.mean(), 1e-9)
    passed = {
        "r2": r2 >= 0.7,
        "slope": 0.65 <= slope <= 1.35,
        "intercept": -5 <= intercept <= 5,
        "rmse": error <= 7 or nrmse <= 0.3,
    }
    scores = {"r2": r2, "slope": slope, "intercept": intercept, "rmse": error, "nrmse": nrmse}
    counts = {"n": len(y), "complete": int(rows["complete"].sum())}
    return (
        counts
        | rounded(scores)
        | {"passed": {name: bool(is_met) for name, is_met in passed.items()}}
    )
