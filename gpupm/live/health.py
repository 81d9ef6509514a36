"""Whether a working monitor can be relied on."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from ..estimates.periods import ESTIMATES

WEEK = pd.Timedelta(days=7)
_SOONEST, _LATEST = pd.Timedelta(minutes=30), pd.Timedelta(hours=3)
_FROZEN, _LOST = 3, 6  # frames in a row
_FEWEST_HOURS = 12
# A week's readings over its estimates. Clean air is often overestimated by half, to no harm.
_MOST_RATIO, _LEAST_RATIO = 1.35, 0.5
_NOT_THE_VIEW = ("moved", "unknown_view", "no_model", "blurred", "grey", "purple")


class Health(NamedTuple):
    state: str  # ok, stale or drifted
    words: str


def health_of(rows: pd.DataFrame, now: pd.Timestamp, every: pd.Timedelta) -> Health:
    """From a log's rows that have a time, in order."""
    stale = _staleness(rows, now, every)
    if drift := _lost_view(rows) or disagreement(rows):
        return Health("drifted", f"{drift} {stale}".strip())
    return Health("stale", stale) if stale else Health("ok", "The camera is sending fresh frames.")


def patience(rows: pd.DataFrame, every: pd.Timedelta) -> pd.Timedelta:
    """How old a frame may be and still stand for now: three of the camera's usual gaps."""
    gap = rows["time"].tail(50).diff().median() if len(rows) > 2 else _LATEST
    return max(min(max(3 * gap, _SOONEST), _LATEST), 2 * every)


def pictures(rows: pd.DataFrame) -> pd.DataFrame:
    """The rows of whole, new pictures. One that is too dark to tell may be either."""
    is_bad = rows["status"].isin(["unreadable", "duplicate"])
    return rows[~is_bad & ~rows["reason"].isin(["damaged", "frozen"])]


def _staleness(rows: pd.DataFrame, now: pd.Timestamp, every: pd.Timedelta) -> str:
    if (good := pictures(rows)).empty:
        return "No good frame has come from the camera yet."
    last = good["time"].iloc[-1]
    since = f"since {last:%Y-%m-%d %H:%M} UTC"
    if ((rows["time"] > last) & (rows["reason"] == "frozen")).sum() >= _FROZEN:
        return f"The camera has sent the same picture {since}."
    return f"No fresh frame has come {since}." if now - last > patience(rows, every) else ""


def _lost_view(rows: pd.DataFrame) -> str:
    last = pictures(rows[rows["light"] == "day"]).tail(_LOST)
    if len(last) < _LOST / 2 or not last["reason"].isin(_NOT_THE_VIEW).all():
        return ""
    return (
        "The camera no longer shows the view that the model knows. "
        "Put it back, clean it, or retrain."
    )


def disagreement(rows: pd.DataFrame) -> str:
    """Of the last week that has readings, if it is recent, with the latest model's estimates."""
    own = rows[(rows["model"] == rows["model"].iloc[-1]).to_numpy()] if len(rows) else rows
    # In haze beyond its training, the model has already said that it may be far too low.
    own = own[own["reason"] != "hazier"].dropna(subset=["pm25_estimate", "pm25_measured"])
    if own.empty or own["time"].iloc[-1] < rows["time"].iloc[-1] - WEEK:
        return ""
    week = own[own["time"] > own["time"].iloc[-1] - WEEK]
    columns = ["pm25_measured", *ESTIMATES]
    hours = week[columns].groupby(week["time"].dt.floor("h")).mean()
    if len(hours) < _FEWEST_HOURS:
        return ""
    measured, estimate, low, high = hours.to_numpy().T
    outside = np.mean((measured < low) | (measured > high))
    ratio = max(measured.sum(), 1) / max(estimate.sum(), 1)
    # A day's hours err together, so fewer days need a plainer difference.
    days = min(week["time"].dt.floor("D").nunique(), len(hours) / 3, 7)
    if outside <= 0.5 and _LEAST_RATIO <= ratio ** np.sqrt(days / 7) <= _MOST_RATIO:
        return ""
    return (
        f"In the last week the monitor read {ratio:.1f} times what the camera did, and "
        f"{100 * outside:.0f} % of its readings were outside the intervals. Check both, or retrain."
    )
