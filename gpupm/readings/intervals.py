"""The interval in UTC that each row of one series stands for."""

from datetime import tzinfo

import numpy as np
import pandas as pd

from ..errors import InputError, listing, option
from ..parsing.clocks import microseconds, to_utc
from ..parsing.dates import parse_period
from .row_times import DAY_S, Times

JITTER = 1.5  # a step under this many usual ones is no gap
_STRETCH = 9  # so many steps in a row show that the series has changed its pace


def with_intervals(
    rows: pd.DataFrame, times: list[Times], period: str | None, strict: bool
) -> pd.DataFrame:
    """Add `start` and `end`, which are NaT where the clock was changed.

    `rows` has Times.rows' columns, `instrument`, and each row's `sheet`: its place in `times`.
    `strict` refuses to guess at the length of a row that is alone in its day.
    """
    rows, stated = _with_period(rows, period), period is None and rows["length"].notna().any()
    unknown = rows["length"].isna()
    if unknown.any() and _are_days(rows.loc[unknown, "wall"], strict):
        rows = rows.assign(length=rows["length"].fillna(DAY_S))
    moments = pd.concat(_moments(part, times[sheet]) for sheet, part in rows.groupby("sheet"))
    rows = rows.join(moments)
    backwards = np.array([each.stamp == "end" for each in times])[rows["sheet"]]
    lengths = rows["length"].copy()
    todo = rows[lengths.isna() & rows["moment"].notna()]
    for _, series in todo.groupby("instrument"):
        ending = times[series["sheet"].iloc[0]].stamp == "end"
        lengths[series.index] = _lengths_from_steps(
            microseconds(series["moment"]) // 10**6, ending, strict
        )
    other = rows["moment"] + pd.to_timedelta(np.where(backwards, -lengths, lengths), unit="s")
    moment, other = rows["moment"], rows["other"].fillna(other.dt.as_unit("us"))
    rows = rows.assign(start=moment.where(~backwards, other), end=other.where(~backwards, moment))
    if stated:
        _refuse_overlaps(rows.dropna(subset=["length", "value"]))
    return rows


def spell_period(seconds: float) -> str:
    size, unit = next(
        (s, u)
        for s, u in ((DAY_S, "d"), (3600, "h"), (60, "min"), (1, "s"))
        if seconds % s == 0 or s == 1
    )
    return f"{seconds / size:g}{unit}"


def _with_period(rows: pd.DataFrame, period: str | None) -> pd.DataFrame:
    """The user's `period` picks the rows that say they have it or, if none does, is every row's."""
    if period is None:
        return rows
    seconds = parse_period(period).total_seconds()
    having = rows[np.isclose(rows["length"], seconds, rtol=0.05)]  # a day may have 23 hours
    return having if len(having) else rows.assign(length=seconds)


def _are_days(wall: pd.Series, strict: bool) -> bool:
    if (microseconds(wall) % (DAY_S * 10**6)).any():
        return False
    if strict and wall.nunique() > 2 and (wall.dt.day == 1).all():
        raise InputError("it has one row a month. Download hourly or daily readings.")
    return True


def _moments(rows: pd.DataFrame, times: Times) -> pd.DataFrame:
    """Each row's stamp in UTC, as `moment`; and for a local day, its `other` end.

    An hour that the clock skipped is NaT. An hour that it showed twice is told apart by the rows'
    order if both are there, and is NaT if not. Either way, no other row moves.
    """
    wall, clock = rows["wall"].dt.as_unit("us"), times.clock
    moment = (
        (wall - pd.to_timedelta(rows["offset"], unit="s")).dt.as_unit("us").dt.tz_localize("UTC")
    )
    other = moment.where(np.zeros(len(rows), bool))
    if clock is not None and moment.isna().any():
        # A local day may have 23 or 25 hours, or lack its midnight.
        days = rows[moment.isna() & (rows["length"] >= DAY_S)]
        step = pd.to_timedelta(days["length"] * (-1 if times.stamp == "end" else 1), unit="s")
        moment = moment.fillna(_local_day(days["wall"], clock))
        other = other.fillna(_local_day(days["wall"] + step, clock))
        moment = moment.fillna(to_utc(wall, clock))
        unsure = rows[moment.isna()].groupby(["instrument", "wall"])["wall"]
        twice = unsure.transform("size") == 2
        summer = (unsure.cumcount() == int(wall.iloc[0] > wall.iloc[-1]))[twice]
        moment = moment.fillna(to_utc(wall[summer.index], clock, summer.to_numpy()))
    return pd.DataFrame({"moment": moment, "other": other})


def _local_day(wall: pd.Series, clock: tzinfo) -> pd.Series:
    first = np.ones(len(wall), bool)
    local = wall.dt.as_unit("us").dt.tz_localize(
        clock, ambiguous=first, nonexistent="shift_forward"
    )
    return local.dt.tz_convert("UTC")


def _lengths_from_steps(seconds: np.ndarray, ending: bool, strict: bool) -> np.ndarray:
    """Each row lasts until the next or, where rows are missing, for the usual step."""
    stamps, places = np.unique(-seconds if ending else seconds, return_inverse=True)
    steps = np.diff(stamps)
    usual = _usual_step(steps)
    if strict and usual >= 0.95 * DAY_S:
        raise InputError(
            "it has at most one row a day, which could be the day's mean or one hour's. "
            "Set `period: 1d` or `period: 1h`."
        )
    steps = np.append(steps, np.inf)
    nearby = pd.Series(steps).rolling(_STRETCH, center=True).median().bfill().ffill().to_numpy()
    pace = np.where(nearby <= 3600, np.maximum(nearby, usual), usual)
    return np.where(steps < JITTER * pace, steps, pace)[places]


def _usual_step(steps: np.ndarray) -> float:
    """The commonest, or a common one that divides it: rows may be missing from a finer grid."""
    if not len(steps):
        return 3600
    steps = np.where(steps < 600, steps, (steps + 30) // 60 * 60)
    sizes, counts = np.unique(steps, return_counts=True)
    commonest = (
        sizes[counts.argmax()] if counts.max() >= 0.2 * len(steps) else int(np.median(steps))
    )
    step = sizes[(counts >= 0.2 * len(steps)) & (commonest % sizes == 0)].min(initial=commonest)
    # Rows that are mostly hours apart, but on no longer grid, are hourly readings with gaps.
    return 3600 if 3600 < step < 0.95 * DAY_S and np.mean(steps % step > 0) > 0.05 else step


def _refuse_overlaps(rows: pd.DataFrame) -> None:
    rows = rows.drop_duplicates(["start", "end"]).sort_values(
        ["start", "length"], ascending=[True, False]
    )
    shared = (rows["end"] - rows["start"].shift(-1)).dt.total_seconds()
    if not (clashes := shared > rows["length"] / 2).any():
        return
    lengths = np.unique([rows["length"][clashes], rows["length"].shift(-1)[clashes]])
    if lengths[-1] > 2 * lengths[0]:
        raise InputError(
            f"it mixes means over {listing(map(spell_period, lengths))}. "
            f"Choose one, as in {option('period', spell_period(lengths[0]))}."
        )
    if clashes.mean() > 0.9:
        raise InputError(
            f"its rows overlap: each is a running mean over {spell_period(lengths[-1])}. "
            "Download the readings themselves."
        )
