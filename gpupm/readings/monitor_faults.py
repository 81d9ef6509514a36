"""Readings that a broken monitor made. Real air is never level for long, and rises over hours."""

import numpy as np
import pandas as pd

from ..parsing.clocks import microseconds

STUCK_READINGS = 6
STUCK_HOURS, STUCK_HOURS_IF_HIGH = 24, 6  # whole numbers in clean air can repeat for half a day
HIGH = 50  # µg/m³
# A spike is over so many times the readings on both sides of it, plus a margin in µg/m³. A plume
# can last two readings, and a lone side may be an episode's start, so those need the wide margin.
SPIKE_TIMES, MARGIN, WIDE_MARGIN = 4, 50, 400
_NEAR_H, _FEWEST = 6, 24


def monitor_faults(series: pd.DataFrame) -> dict[str, pd.Index]:
    """The starts of the readings that are `stuck`, and of those that are a `spike`."""
    valid = series.dropna(subset="value")
    run = (valid["value"].diff() != 0).cumsum()
    hours = (
        pd.DataFrame(
            {"start": microseconds(valid.index), "end": microseconds(valid["end"])}, valid.index
        )
        / 3600e6
    )
    levels = hours.assign(value=valid["value"], length=hours["end"] - hours["start"]).groupby(run)
    levels = levels.agg(
        value=("value", "first"),
        start=("start", "min"),
        end=("end", "max"),
        hours=("length", "sum"),
        count=("value", "size"),
    )
    if len(valid) < _FEWEST or len(levels) == 1:  # too little to say what is usual
        return {}
    enough = np.where(levels["value"] >= HIGH, STUCK_HOURS_IF_HIGH, STUCK_HOURS)
    stuck = (levels["count"] >= STUCK_READINGS) & (levels["hours"] >= enough)
    spikes = _spikes(levels[~stuck])
    return {
        "stuck": valid.index[run.isin(levels.index[stuck])],
        "spike": valid.index[run.isin(spikes)],
    }


def _spikes(levels: pd.DataFrame) -> pd.Index:
    """Among runs of equal readings. A day's mean can leap, so those are not judged."""
    value = levels["value"]

    def neighbour(places: int) -> pd.Series:
        other = levels.shift(-places)
        gap = other["start"] - levels["end"] if places > 0 else levels["start"] - other["end"]
        return other["value"].where(gap <= _NEAR_H)

    before, after = neighbour(-1), neighbour(1)
    alone = (levels["count"] == 1) & (value > SPIKE_TIMES * np.maximum(before, after) + MARGIN)
    # The least of what surrounds it: by itself, or as one of a pair.
    around = np.fmin.reduce(
        [np.fmax(before, after), np.fmax(before, neighbour(2)), np.fmax(neighbour(-2), after)]
    )
    around = np.where(before.isna() | after.isna(), np.fmax(before, after), around)
    vast = value > SPIKE_TIMES * around + WIDE_MARGIN
    return levels.index[(alone | vast) & (levels["hours"] <= 3 * levels["count"])]
