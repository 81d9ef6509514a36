"""Each row's time as its table gives it, the clock that it is on, and which end of its interval."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta, timezone, tzinfo
from itertools import pairwise

import numpy as np
import pandas as pd

from ..errors import InputError
from ..job.settings import Table
from ..parsing.clocks import microseconds, offset_seconds, zone
from ..parsing.dates import clock_seconds, formatted_stamps, parse_dates, parse_period, parse_stamps
from ..parsing.sheets import Sheet
from .agencies import ENDS, STARTS, Format, key
from .cell_values import numbers
from .columns import captions, role, time_words
from .time_columns import TimeColumns, time_columns

DAY_S = 86400
_ZONE = r"(?:utc|gmt)\s*[+-]\s*\d\d?(?::?\d\d)?|(?-i:[A-Z][a-z]+(?:/[A-Z]\w+)+)|utc|gmt"
# Prose that gives the table's clock. A mere mention, as in "made at 10:00 UTC", does not.
_SAYS_ZONE = re.compile(
    rf"(?i)(?:time ?zone\W*|\ball (?:data|times)(?: are)?(?: in)? |"
    rf"\b(?:times|dates)\b.{{0,70}}\bin )({_ZONE})\b"
)
_SAYS_ENDING = re.compile(r"(?i)\b(hour|period|interval)[- ]ending\b|\bend of (the |each )?hour\b")


@dataclass(frozen=True)
class Times:
    # `wall`, NaT on titles and footers; and in seconds, where the row gives them, `offset` from UTC
    # and its interval's `length`.
    rows: pd.DataFrame
    columns: list[int]  # the first holds the date
    clock: tzinfo | None  # of the rows that give no offset
    is_stated: bool  # whether the file names its own, which `timezone` cannot change
    stamp: str | None  # `start` or `end`, if it is known
    has_hour_24: bool


def read_times(sheet: Sheet, spec: Table, kind: Format) -> Times:
    first, end = time_columns(sheet, spec, kind)
    rows = _stamps(sheet, spec, kind, first)
    clock = _stated_zone(sheet, first.used)
    is_stated = clock is not None or bool(rows["offset"].notna().any())
    if clock is None and (name := spec.timezone or kind.timezone):
        clock = zone(name)
    if clock is None and (column := role(sheet, spec, "offset")) is not None:
        rows["offset"] = _offsets(sheet.body[column])
    if clock is None and (rows["wall"].notna() & rows["offset"].isna()).any():
        raise InputError(
            "it does not say which clock its times are on. Set `timezone`: UTC, "
            "a fixed offset such as UTC+1 (most agencies keep standard time all year), "
            "or a name such as Europe/Rome."
        )
    rows["length"] = _lengths(rows, _stamps(sheet, spec, kind, end)) if end else np.nan
    if (column := role(sheet, spec, "period")) is not None:
        rows["length"] = rows["length"].where(rows["length"].notna(), _periods(sheet.body[column]))
    has_hour_24 = bool((rows["seconds"] == DAY_S).any())
    stamp = "start" if end else spec.stamp or kind.stamp or _stated_stamp(sheet, first.used)
    if stamp is None and _runs_to_midnight(rows["wall"], has_hour_24):
        stamp = "end"
    columns = first.used + (end.used if end else [])
    return Times(rows[["wall", "offset", "length"]], columns, clock, is_stated, stamp, has_hour_24)


def _stamps(sheet: Sheet, spec: Table, kind: Format, columns: TimeColumns) -> pd.DataFrame:
    """For each row: parse_stamps' columns, and the `wall` time that they make."""
    body, clock = sheet.body, columns.clock
    if columns.date is None:
        codes, texts = _joined(body, [columns.parts[name] for name in ("month", "day", "year")])
        days = parse_dates(texts.str.replace(r"[.,]0+\b", "", regex=True), False)
        rows = pd.DataFrame({"day": days, "seconds": np.nan, "offset": np.nan})
    elif spec.time_format:
        together = clock is not None and re.search("%[HI]", spec.time_format)
        codes, texts = _joined(body, columns.used if together else [columns.date])
        rows, clock = formatted_stamps(texts, spec.time_format), None if together else clock
    else:
        codes, texts = body[columns.date].cat.codes, body[columns.date].cat.categories
        usual = _order_in(sheet.header[columns.date], kind.dayfirst)
        rows = parse_stamps(texts, spec.dayfirst, usual)
    rows = rows.take(codes).set_axis(body.index)
    if clock is not None and not (rows["seconds"] > 0).any():
        rows["seconds"] = _seconds(sheet, clock, columns.parts)
        rows["day"] = rows["day"].where(rows["seconds"].notna())
    return rows.assign(wall=rows["day"] + pd.to_timedelta(rows["seconds"].fillna(0), unit="s"))


def _joined(body: pd.DataFrame, columns: list[int]) -> tuple[np.ndarray, pd.Index]:
    """Several columns' cells with spaces between, as codes into the distinct texts."""
    codes, distinct = pd.MultiIndex.from_frame(body[columns]).factorize()
    return codes, pd.Index([" ".join(cells) for cells in distinct], dtype="str")


def _order_in(name: str, otherwise: bool | None) -> bool | None:
    """Whether the day is first, by a name such as `Date (dd/mm/yyyy)`."""
    spelt = re.search("(ddmm|mmdd)yy", key(name))
    return spelt[1] == "ddmm" if spelt else otherwise


def _seconds(sheet: Sheet, clock: int, parts: Mapping[str, int]) -> np.ndarray:
    cells = sheet.body[clock]
    texts = cells.cat.categories.str.strip("'")
    if texts.str.fullmatch(r"\d{3,4}").mean() > 0.4:  # hhmm without its leading zeros
        texts = texts.where(~texts.str.fullmatch(r"\d+"), texts.str.zfill(4))
    seconds = np.array([clock_seconds(text) for text in texts], float)[cells.cat.codes]
    if clock == parts.get("hour") and not (seconds % 3600 > 0).any():
        for name, size in (("minute", 60), ("second", 1)):
            if name in parts:
                counts = numbers(sheet.body[parts[name]])
                seconds += size * np.where((counts >= 0) & (counts <= 60), counts, np.nan)
    return seconds


def _offsets(cells: pd.Series) -> np.ndarray:
    def seconds(text: str) -> float:
        if not (match := re.fullmatch(r"([+-]?\d\d?)(:\d\d)?(:00)?", text)):
            return np.nan
        return offset_seconds(f"{int(match[1]):+d}{match[2] or ''}")

    return np.array([seconds(text) for text in cells.cat.categories])[cells.cat.codes]


def _lengths(starts: pd.DataFrame, ends: pd.DataFrame) -> pd.Series:
    lengths = (ends["wall"] - starts["wall"]).dt.total_seconds()
    lengths -= (ends["offset"] - starts["offset"]).fillna(0)
    # An end with no date of its own may be past midnight, and one at :59 is meant to be included.
    lengths += DAY_S * ((lengths < 0) & (ends["day"] == starts["day"]))
    lengths += np.select([lengths % 60 == 59, lengths % 900 == 840], [1, 60], 0)
    return lengths.where((lengths > 0) & (lengths <= 400 * DAY_S))


def _periods(cells: pd.Series) -> np.ndarray:
    """From texts such as `1 Hr`, `24-HR BLK AVG` or `day`."""
    seconds = np.full(len(cells.cat.categories), np.nan)
    for index, text in enumerate(cells.cat.categories):
        if match := re.match(r"(?i)(\d+[ -]*)?(min|hr|hour|day|daily|[hd]\b)", text):
            with suppress(ValueError):
                seconds[index] = parse_period(match[0]).total_seconds()
    return seconds[cells.cat.codes]


def _stated_zone(sheet: Sheet, columns: list[int]) -> tzinfo | None:
    """The clock that the file names: for its time column, in prose, or as Open-Meteo does."""
    for names, cells in pairwise(sheet.titles):
        for name, cell in zip(names, cells, strict=False):
            if key(name) == "utcoffsetseconds" and re.fullmatch(r"-?[0-4]?\d{1,4}([.,]0*)?", cell):
                return timezone(timedelta(seconds=int(re.split("[.,]", cell)[0])))
    stated = []
    for column in columns:
        name = sheet.header[column]
        stated += re.findall(rf"(?i)(?<![a-z])(?:{_ZONE})(?![a-z])", name)
        stated += ["UTC"] * bool({"utc", "gmt"} & time_words(name))
        stated += [text for text in captions(sheet, column) if re.fullmatch(f"(?i){_ZONE}", text)]
    stated += [text for row in sheet.titles for text in _SAYS_ZONE.findall(" ".join(row)[:500])]
    for text in stated:
        with suppress(InputError):  # Date/Time is spelt like a zone's name
            return zone(text)
    return None


def _stated_stamp(sheet: Sheet, columns: list[int]) -> str | None:
    words = set().union(*(time_words(sheet.header[column]) for column in columns))
    if words & STARTS:
        return "start"
    says_so = any(_SAYS_ENDING.search(" ".join(row)) for row in sheet.titles)
    return "end" if words & ENDS or says_so else None


def _runs_to_midnight(wall: pd.Series, has_hour_24: bool) -> bool:
    """Whole days of hour-ending rows begin one step after midnight, and end on it."""
    seconds = np.sort(microseconds(wall.dropna())) // 10**6
    steps = np.diff(seconds)
    if not steps.any() or not 0 < seconds[0] % DAY_S <= 3600:
        return False
    begins_so = seconds[0] % DAY_S == np.median(steps[steps > 0])
    return begins_so and (has_hour_24 or seconds[-1] % DAY_S == 0)
