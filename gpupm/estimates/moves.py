"""When a camera was knocked or re-aimed, and how its picture drifted."""

from typing import Any

import numpy as np
import pandas as pd

KNOCK = 0.005  # of the frame, between the medians of one day and of the next
_PRESET = 0.1  # a view that has this share of a day's frames is in use that day
MOST_MOVES = 200


def daily_shifts(frames: pd.DataFrame) -> pd.DataFrame:
    """By `view` and UTC `day`: the median shift, and how many `frames` were placed."""
    placed = frames.loc[frames["shift_x"].notna(), ["time", "view", "shift_x", "shift_y"]]
    days = placed.groupby([placed["view"].astype(int), placed["time"].dt.floor("D").rename("day")])
    return days[["shift_x", "shift_y"]].median().assign(frames=days.size()).reset_index()


def moves(frames: pd.DataFrame, size: tuple[int, int]) -> list[dict[str, Any]]:
    """In order of time. `after` and `by` are the days between which each happened."""
    days = daily_shifts(frames)
    found = []
    for number, own in days.groupby("view"):
        shifts = own[["shift_x", "shift_y"]]
        steps = shifts.rolling(3, center=True).median().fillna(shifts).diff()
        # In a small frame, rounding alone can make a step of a pixel.
        knocked = (steps.abs() >= np.maximum(KNOCK, 1.4 / np.array(size))).any(axis=1)
        before = own["day"].shift()
        found += [
            _move("shift", number, before[row], own["day"][row]) | steps.loc[row].round(4).to_dict()
            for row in own.index[knocked]
        ]
    found += _changes_of_view(days)
    return sorted(found, key=lambda move: move["by"])[:MOST_MOVES]


def _changes_of_view(days: pd.DataFrame) -> list[dict[str, Any]]:
    """A view that comes into use after a week without it. Presets that take turns do not."""
    days = days[days["frames"] >= _PRESET * days.groupby("day")["frames"].transform("sum")]
    calendar = pd.Index(days["day"].drop_duplicates().sort_values())
    found = []
    for number, own in days.groupby("view"):
        places = calendar.get_indexer(own["day"])
        starts = places[np.diff(places, prepend=-1) > min(7, len(calendar) // 4 + 1)]
        found += [_move("view", number, calendar[at - 1], calendar[at]) for at in starts]
    return found


def _move(kind: str, view: Any, after: pd.Timestamp, by: pd.Timestamp) -> dict[str, Any]:
    return {"kind": kind, "view": int(view), "after": f"{after:%Y-%m-%d}", "by": f"{by:%Y-%m-%d}"}
