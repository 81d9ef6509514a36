"""Each row's interval in UTC, from whichever columns hold its time."""

import re
from dataclasses import dataclass
from datetime import timedelta, timezone, tzinfo

import numpy as np
import pandas as pd

from ..errors import InputError, listing
from ..job.settings import Table
from ..parsing.clocks import microseconds, to_utc, zone
from ..parsing.dates import clock_seconds, parse_dates, parse_period, parse_stamps
from ..parsing.sheets import Sheet
from .agencies import Format, key
from .cell_values import numbers
from .columns import TIME_PARTS, named, role, time_words

DAY = pd.Timedelta(days=1)
_EDGES = dict.fromkeys(("start", "begin", "beginning", "from"), "start")
_EDGES |= dict.fromkeys(("end", "ending", "to"), "end")


@dataclass(frozen=True)
class Times:
    rows: pd.DataFrame  # `wall`, and `offset` in seconds where the row gives one
    columns: tuple[int, ...]
    clock: tzinfo | None  # of the rows that give no offset
    stamp: str
    notes: tuple[str, ...]


def read_times(sheet: Sheet, spec: Table, kind: Format) -> Times:
    """The wall-clock time of every row; NaT on titles, footers and empty rows."""
    columns, rows = _by_names(sheet, spec, kind)
    words = {word for column in columns for word in time_words(sheet.header[column])}
    clock = _stated_zone(sheet, columns) or (
        zone(name) if (name := spec.timezone or kind.timezone) else None
    )
    if clock is None and (column := role(sheet, spec, "offset")) is not None:
        hours = [
            re.fullmatch(r"([+-]?\d\d?)(:\d\d)?(:00)?", t)
            for t in sheet.body[column].cat.categories
        ]
        offsets = [
            zone(f"{int(m[1]):+d}{m[2] or ''}").utcoffset(None) if m else None for m in hours
        ]
        rows["offset"] = (
            pd.to_timedelta(offsets).total_seconds().to_numpy()[sheet.body[column].cat.codes]
        )
    rows["wall"] = rows["day"] + pd.to_timedelta(rows["seconds"].fillna(0), unit="s")
    if clock is None and (rows["wall"].notna() & rows["offset"].isna()).any():
        raise InputError(
            "it does not say which clock its times are on. Set `timezone`: UTC, a fixed offset "
            "such as UTC+1 (most agencies keep standard time all year), or a name such as "
            "Europe/Rome."
        )
    stamp = (
        spec.stamp or kind.stamp or next((_EDGES[w] for w in sorted(words) if w in _EDGES), None)
    )
    notes: tuple[str, ...] = ()
    if stamp is None and (rows["seconds"] == 86400).any():
        notes = ("It has 24:00, as hour-ending tables do. If it is one, set `stamp: end`.",)
    return Times(rows[["wall", "offset"]], columns, clock, stamp or "start", notes)


def _stated_zone(sheet: Sheet, columns: tuple[int, ...]) -> tzinfo | None:
    """The clock that the file itself names: in a time column's name, or as Open-Meteo does."""
    for names, cells in zip(sheet.titles, sheet.titles[1:], strict=False):
        for name, cell in zip(names, cells, strict=False):
            if key(name) == "utcoffsetseconds" and re.fullmatch(r"-?\d{1,5}([.,]0*)?", cell):
                return timezone(timedelta(seconds=int(re.split("[.,]", cell)[0])))
    for column in columns:
        name = sheet.header[column]
        if stated := re.search(r"(?i)(utc|gmt)\s*[+-]\s*\d\d?(:?\d\d)?", name):
            return zone(stated[0])
        if {"utc", "gmt"} & set(time_words(name)):
            return zone("UTC")
    return None


def _by_names(sheet: Sheet, spec: Table, kind: Format) -> tuple[tuple[int, ...], pd.DataFrame]:
    """The columns that hold the time, and each row's `day`, `seconds` and `offset`."""
    parts = {name: c for name in TIME_PARTS if (c := role(sheet, spec, name)) is not None}
    has_parts = set(TIME_PARTS[:3]) <= parts.keys()
    given = [
        named(sheet, spec.columns[k], k) for k in ("date", "time", "hour") if k in spec.columns
    ]
    if (
        has_parts
        and not {"date", "time"} & spec.columns.keys()
        and (kind.time or "year" in spec.columns)
    ):
        return tuple(parts.values()), _from_parts(sheet, parts, None)
    timed = {i: set(words) for i, name in enumerate(sheet.header) if (words := time_words(name))}
    shapes = {
        i: _shape(sheet.body[i], i in timed or i in given)
        for i in {*timed, *given, *range(min(len(sheet.header), 30))}
    }
    dated = [i for i in given if shapes[i] in ("date", "stamp")]
    # UTC before local time, an interval's start before its end, a whole stamp before a date.
    dated = dated or sorted(
        (i for i in timed if shapes[i] in ("date", "stamp")),
        key=lambda i: (
            not timed[i] & {"utc", "gmt"},
            bool(timed[i] & {"end", "ending", "to"}),
            shapes[i] != "stamp",
            i,
        ),
    )
    if not dated and not has_parts:
        dated = [i for i in sorted(shapes) if shapes[i] in ("date", "stamp")]
        if len(dated) != 1:
            raise InputError(
                f"cannot tell which column holds the time: {listing(filter(None, sheet.header))}. "
                "Name it in `columns: {time: NAME}`, and write dates like 2024-05-31 13:00."
            )
    clocks = [i for i in given if shapes[i] == "clock"] or [
        i for i in timed if shapes[i] == "clock"
    ]
    clocks = clocks or [i for i in sorted(shapes) if shapes[i] == "clock"]
    if not dated:
        clock = None if "hour" in parts else next(iter(clocks), None)
        return tuple(parts.values()), _from_parts(sheet, parts, clock)
    cells = sheet.body[dated[0]]
    rows = parse_stamps(cells.cat.categories, spec.dayfirst, kind.dayfirst)
    rows = rows.take(cells.cat.codes).set_axis(cells.index)
    if (rows["seconds"] > 0).any() or not clocks:
        return (dated[0],), rows
    own = timed.get(dated[0], set()) - {"date"}
    clock = min(clocks, key=lambda i: (len(own ^ timed.get(i, set())), i))
    rows["seconds"] = _seconds(sheet, clock, parts)
    rows.loc[rows["seconds"].isna(), "day"] = pd.NaT
    return (dated[0], clock), rows


def _shape(cells: pd.Series, numbers_too: bool) -> str:
    """What most of a column's first cells are: a `stamp`, a `date`, a `clock`, or ''."""
    texts = [text for text in cells.iloc[:60] if re.search(r"\d", text)]
    if not texts or not (numbers_too or re.search(r"\d[-/: ]|\.\d+\.", texts[len(texts) // 2])):
        return ""
    serials = re.compile(r"\d{5}([.,]\d+)?")
    if np.mean([clock_seconds(text) >= 0 and not serials.fullmatch(text) for text in texts]) > 0.5:
        return "clock"
    stamps = parse_stamps(texts, True).fillna(parse_stamps(texts, False))
    if stamps["day"].notna().mean() < 0.5:
        return ""
    return "stamp" if (stamps["seconds"] > 0).any() else "date"


def _seconds(sheet: Sheet, clock: int, parts: dict[str, int]) -> np.ndarray:
    cells = sheet.body[clock]
    texts = cells.cat.categories
    if texts.str.fullmatch(r"\d{3,4}").mean() > 0.4:  # hhmm without its leading zeros
        texts = texts.where(~texts.str.fullmatch(r"\d+"), texts.str.zfill(4))
    seconds = np.array([clock_seconds(text) for text in texts], float)[cells.cat.codes]
    if clock == parts.get("hour") and not (seconds % 3600 > 0).any():
        for name, size in (("minute", 60), ("second", 1)):
            seconds += size * numbers(sheet.body[parts[name]]) if name in parts else 0
    return seconds


def _from_parts(sheet: Sheet, parts: dict[str, int], clock: int | None) -> pd.DataFrame:
    codes, dates = pd.MultiIndex.from_frame(
        sheet.body[[parts[name] for name in TIME_PARTS[:3]]]
    ).factorize()
    texts = [re.sub(r"[.,]0+\b", "", f"{month} {day} {year}") for year, month, day in dates]
    clock = parts.get("hour", clock)
    seconds = 0.0 if clock is None else _seconds(sheet, clock, parts)
    rows = pd.DataFrame(
        {"day": parse_dates(texts, False)[codes], "seconds": seconds, "offset": np.nan},
        sheet.body.index,
    )
    rows.loc[rows["seconds"].isna(), "day"] = pd.NaT
    return rows


def period_of(wall: pd.Series, spec: Table, stated: pd.Series | None, strict: bool) -> pd.Timedelta:
    """The user's `period`, or the file's, or else the commonest step between rows."""
    if spec.period:
        return parse_period(spec.period)
    for text in [] if stated is None else stated.unique()[:1]:
        if match := re.match(r"(?i)\d+[ -]*(min|hr|hour|day)", text):
            if stated is not None and stated.nunique() > 1:
                raise InputError(
                    f"it mixes periods: {listing(stated.unique())}. Keep the rows of one."
                )
            return parse_period(match[0])
    seconds = np.sort(microseconds(wall) // 10**6)
    if not (seconds % 86400).any():
        return DAY
    steps = np.diff(seconds)
    steps = steps[steps > 0] if steps.any() else np.array([3600])
    step = pd.Series(np.where(steps < 30, steps, (steps + 30) // 60 * 60)).mode().min()
    # Rows that are mostly hours apart, but on no longer grid, are hourly readings with gaps.
    period = pd.Timedelta(
        seconds=3600 if step > 3600 and np.mean(steps % step > 0) > 0.05 else step
    )
    if period >= DAY and strict and (seconds % 86400 >= 3600).all():
        raise InputError(
            "it has at most one row a day, which could be the day's mean or one hour's. "
            "Set `period: 1d` or `period: 1h`."
        )
    return period


def intervals(rows: pd.DataFrame, times: Times, period: pd.Timedelta) -> pd.DataFrame:
    """`start` and `end` in UTC, for one variable's rows, which have `wall`, `offset` and `series`.

    An hour that the clock skipped is NaT. An hour that it showed twice is told apart by the rows'
    order if both are there, and is NaT if not. Either way, no other row moves.
    """
    wall = rows["wall"].dt.as_unit("us")
    moment = (
        (wall - pd.to_timedelta(rows["offset"], unit="s")).dt.as_unit("us").dt.tz_localize("UTC")
    )
    step = period if times.stamp == "start" else -period
    other = moment + step
    if times.clock is not None and moment.isna().any():
        if period >= DAY:  # a local day may have 23 or 25 hours, or lack its midnight
            local = [
                (wall + shift)
                .dt.tz_localize(
                    times.clock, ambiguous=np.ones(len(wall), bool), nonexistent="shift_forward"
                )
                .dt.tz_convert("UTC")
                for shift in (pd.Timedelta(0), step)
            ]
            moment, other = moment.fillna(local[0]), other.fillna(local[1])
        else:
            moment = moment.fillna(to_utc(wall, times.clock))
            unsure = rows[moment.isna()].groupby(["series", "wall"], observed=True)["wall"]
            twice = unsure.transform("size") == 2
            summer = (unsure.cumcount() == int(wall.iloc[0] > wall.iloc[-1]))[twice]
            moment = moment.fillna(to_utc(wall[summer.index], times.clock, summer.to_numpy()))
            other = moment + step
    start, end = (moment, other) if times.stamp == "start" else (other, moment)
    return pd.DataFrame({"start": start.dt.as_unit("us"), "end": end.dt.as_unit("us")})
