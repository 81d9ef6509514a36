"""What became of a frame."""

from collections.abc import Mapping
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
# For each status but `ok`, the reasons that it can have. The first that applies is given.
REASONS = {
    "no_time": ("no_time",),
    "night": ("too_dark",),
    "unreadable": ("damaged", "too_small", "filled", "smeared", "torn"),
    "duplicate": ("frozen",),
    "fog": ("humid", "whiteout"),
    "other_scene": ("moved", "unknown_view", "blurred", "grey", "purple", "rain", "no_model"),
    "extrapolated": ("hazier", "unfamiliar"),
    "ok": ("",),
}
REASON = pd.CategoricalDtype([reason for own in REASONS.values() for reason in own], ordered=True)
_STATUS_OF = np.repeat(np.arange(len(STATUSES)), [len(REASONS[status]) for status in STATUSES])
_SPELT = pd.array([reason or None for reason in REASON.categories], "str")
_PLACES = {reason: place for place, reason in enumerate(REASON.categories)}


def judged(conditions: Mapping[str, Any], already: Any = None) -> dict[str, pd.Categorical]:
    """Each frame's `status` and `reason`, by the first of the reasons that apply to it."""
    codes = _PLACES[""] if already is None else pd.Categorical(already).codes
    for reason, where in conditions.items():
        codes = np.where(where, np.minimum(codes, _PLACES[reason]), codes)
    return {
        "status": pd.Categorical.from_codes(_STATUS_OF[codes], dtype=STATUS),
        "reason": pd.Categorical.from_codes(codes, dtype=REASON),
    }


def spelt_reasons(reasons: pd.Categorical) -> Any:
    """As text, which is missing where there is none to give."""
    return _SPELT.take(reasons.codes)


def daytime(frames: pd.DataFrame) -> pd.DataFrame:
    day = frames["status"].array > "night"
    return frames if day.all() else frames[day]


def usable(frames: pd.DataFrame) -> pd.Series:
    return frames["status"] >= "extrapolated"


def labelled(frames: pd.DataFrame) -> pd.Series:
    return usable(frames) & frames["pm25"].notna()


def to_decode(frames: pd.DataFrame, night: bool) -> pd.DataFrame:
    """With `to_decode`. A night frame gets no estimate, but it shows where the camera points."""
    return frames.assign(to_decode=frames["status"].array > ("no_time" if night else "night"))
