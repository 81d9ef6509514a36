"""What became of a frame."""

from typing import Any

import numpy as np
import pandas as pd

# In order: a frame's status is the first that applies. Only the last two have an estimate.
STATUSES = (
    "no_time",
    "night",
    "unreadable",
    "duplicate",
    "fog",
    "other_scene",
    "extrapolated",
    "ok",
)
STATUS = pd.CategoricalDtype(STATUSES, ordered=True)


def first_status(conditions: dict[str, Any], already: pd.Series | None = None) -> pd.Categorical:
    """For each frame, the first of the statuses that apply to it."""
    codes = len(STATUSES) - 1 if already is None else already.array.codes
    for name, where in conditions.items():
        codes = np.where(where, np.minimum(codes, STATUSES.index(name)), codes)
    return pd.Categorical.from_codes(codes, dtype=STATUS)


def daytime(frames: pd.DataFrame) -> pd.DataFrame:
    day = frames["status"].array > "night"
    return frames if day.all() else frames[day]


def usable(frames: pd.DataFrame) -> pd.Series:
    return frames["status"] >= "extrapolated"


def labelled(frames: pd.DataFrame) -> pd.Series:
    return usable(frames) & frames["pm25"].notna()
