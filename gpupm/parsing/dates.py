"""Dates and times of day as people and spreadsheets spell them."""

import calendar
import re
from collections.abc import Sequence
from datetime import date
from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ..errors import InputError
from .clocks import offset_seconds

_MONTHS = {name[:3].lower(): number for number, name in enumerate(calendar.month_name) if name}
_WEEKDAY = r"\b(mon|tue|wed|thu|fri|sat|sun)[a-z]*\b"
_CLOCK = (
    r"\d{1,2}(?:[:h]\d\d(?::\d\d(?:[.,]\d+)?)?\s*(?:[ap]\.?m\.?)?|\.\d\d(?:\.\d\d)?|\s*[ap]\.?m\.?)"
)
_ZONE = r"z|(?:utc|gmt)?\s*[+-]\d\d?(?::?\d\d)?|utc|gmt"
# A date, then a time of day and a zone if it has them. Compiled by RE2, which cannot backtrack.
_STAMP = (
    r"(?i)^(?P<date>.{6,}?)"
    rf"(?:(?:t|_|,?\s+(?:at\s+)?)(?P<clock>{_CLOCK}|\d{{6}}|\d\d)\s*(?P<zone>{_ZONE})?)?$"
)
_ORDERS = ("ymd", "dmy", "mdy")
_QUOTES = r"""^(=?["'])\s*|\s*["']$"""  # as some agencies guard dates from spreadsheets
_EXCEL_EPOCH = np.datetime64("1899-12-30", "s")


def _readings(text: str) -> dict[str, tuple[int, int, int]]:
    """The year, month and day that a text would be in each order (ymd, dmy, mdy) that it allows."""
    text = re.sub(_WEEKDAY + r"|(?<=\d)(st|nd|rd|th)\b", " ", text.lower())
    words = re.findall(r"[0-9]+|[a-z]+", text)
    packed = len(words) == 1 and re.fullmatch(r"((?:19|20)?\d\d)(\d\d)(\d\d)", words[0])
    words = list(packed.groups()) if packed else words
    numbers = [word for word in words if word.isdigit() and len(word) <= 4]
    months = [_MONTHS[word[:3]] for word in words if word[:3] in _MONTHS]
    if len(words) != 3 or len(numbers) + len(months) != 3 or len(months) > 1 or ":" in text:
        return {}
    first, last = numbers[0], numbers[-1]
    if len(first) == 4:
        year, month, day = int(first), *months, *map(int, numbers[1:])
        return dict.fromkeys(_ORDERS, (year, month, day))
    a, b = *months, *map(int, numbers[:-1])
    found = {
        "dmy": (_year(last), a, b) if months else (_year(last), b, a),
        "mdy": (_year(last), a, b),
    }
    if len(first) == 2 and len(last) <= 2:
        found["ymd"] = (_year(first), a if months else b, int(last))
    return found


def _year(digits: str) -> int:
    return int(digits) + (len(digits) == 2) * (2000 if int(digits) < 70 else 1900)


def _day(parts: tuple[int, int, int] | None) -> date | None:
    try:
        return date(*parts) if parts and 1900 <= parts[0] <= 2200 else None
    except ValueError:
        return None


def _span(days: np.ndarray) -> np.timedelta64:
    return np.ptp(days[~np.isnat(days)])


def parse_dates(
    texts: Sequence[str], dayfirst: bool | None = None, usual: bool | None = None
) -> np.ndarray:
    """Days, NaT where a text is none. The order of day and month is the user's `dayfirst`, or else
    the only one that fits, or else the format's `usual` one."""
    readings = [_readings(text) for text in texts]
    year_first, day_first, month_first = (
        np.array([_day(each.get(order)) for each in readings], "M8[s]") for order in _ORDERS
    )
    if dayfirst is not None:
        return day_first if dayfirst else month_first
    if _is_year_first(year_first, [day_first, month_first], texts):
        return year_first
    only_day = np.isnat(month_first) & ~np.isnat(day_first)
    only_month = np.isnat(day_first) & ~np.isnat(month_first)
    differ = ~np.isnat(day_first) & (day_first != month_first)
    if only_day.any() and only_month.any():
        one, other = texts[only_day.argmax()], texts[only_month.argmax()]
        raise InputError(
            f"'{one}' has the day first and '{other}' the month. Write the dates one way."
        )
    if only_day.any() or only_month.any() or not differ.any():
        return day_first if only_day.any() else month_first
    # A spreadsheet may have turned the dates round, which scatters them over the year.
    expected, turned = (day_first, month_first) if usual else (month_first, day_first)
    if usual is None or _span(expected) > _span(turned):
        raise InputError(
            f"'{texts[differ.argmax()]}' could have the day or the month first. "
            "Set `dayfirst: true` or `dayfirst: false`."
        )
    return expected


def _is_year_first(year_first: np.ndarray, others: list[np.ndarray], texts: Sequence[str]) -> bool:
    """With two-digit years, the wrong order makes each day a year of its own. A lone date is taken
    to end in its year, unless it is packed as 240531."""
    dated = ~np.isnat([year_first, *others]).all(axis=0)
    if not dated.any() or np.isnat(year_first[dated]).any():
        return False
    spans = [_span(days) for days in others if not np.isnat(days[dated]).any()]
    packed = texts[int(dated.argmax())].isdigit()
    return all(_span(year_first) < span or (packed and _span(year_first) == span) for span in spans)


def clock_seconds(text: str) -> float:
    """Since midnight, for 13:30, 1:30 PM, 24:00, 13, 1330 or 13:00-14:00; NaN for anything else."""
    text = re.sub(r"^(1899-12-3[01]|1900-01-01)[ t]|\.0$", "", text.strip().lower())
    text = re.sub(r"(?<=:\d\d)\s*[-~\N{EN DASH}]\s*\d\d?:\d\d$", "", text)
    if re.fullmatch(r"0[.,]\d{3,}", text):  # a spreadsheet's fraction of a day
        return round(float(text.replace(",", ".")) * 86400)
    text = text.replace("1 day, 0:", "24:").replace("1 days 00:", "24:")
    pattern = r"(\d\d??)(?:[:h.]?(\d\d)(?:[:.]?(\d\d(?:[.,]\d+)?))?)?\s*(?:([ap])\.?m\.?)?"
    if not (match := re.fullmatch(pattern, text)):
        return np.nan
    hour, minute = int(match[1]), int(match[2] or 0)
    second = float((match[3] or "0").replace(",", "."))
    if match[4]:
        hour = hour % 12 + 12 * (match[4] == "p") if hour <= 12 else 99
    seconds = round(3600 * hour + 60 * minute + second)
    return seconds if minute < 60 and second < 61 and seconds <= 86400 else np.nan


def parse_stamps(
    texts: Sequence[str] | pd.Index, dayfirst: bool | None = None, usual: bool | None = None
) -> pd.DataFrame:
    """For each text: its `day`, the `seconds` into it, and the `offset` from UTC in seconds.

    The last two are NaN where the text does not say. A text that is no date has no day.
    """
    cells = pc.replace_substring_regex(pa.array(texts, pa.string()), _QUOTES, "")
    fields = pc.extract_regex(cells, _STAMP)
    # A million stamps have only thousands of dates and times of day: parse each of those once.
    (dates, by_date), (clocks, by_clock), (zones, by_zone) = (
        (coded.dictionary.to_pylist(), coded.indices.to_numpy())
        for coded in (
            pc.struct_field(fields, i).fill_null("").dictionary_encode() for i in range(3)
        )
    )
    numeric = pc.match_substring_regex(cells, r"^(\d{5}([.,]\d+)?|\d{9,19}(\.\d+)?)$")
    numeric = numeric.to_numpy(zero_copy_only=False)
    wanted = np.zeros(len(dates), bool)
    wanted[by_date[~numeric]] = True
    days = np.full(len(dates), "NaT", "M8[s]")
    days[wanted] = parse_dates(np.array(dates, object)[wanted].tolist(), dayfirst, usual)
    offsets = [offset_seconds(name) if name else None for name in zones]
    stamps = pd.DataFrame(
        {
            "day": days[by_date],
            "seconds": np.array([clock_seconds(c) for c in clocks], float)[by_clock],
            "offset": np.array(offsets, float)[by_zone],
        }
    )
    has_clock = np.array([bool(c) for c in clocks], bool)[by_clock]
    stamps.loc[has_clock & stamps["seconds"].isna(), "day"] = pd.NaT
    if numeric.any():
        numbers = pc.replace_substring(cells.filter(numeric), ",", ".").cast(pa.float64())
        moments, unix = _from_numbers(numbers.to_numpy())
        stamps.loc[numeric, "day"] = moments.astype("M8[D]").astype("M8[s]")
        stamps.loc[numeric, "seconds"] = (moments - moments.astype("M8[D]")).astype(float)
        stamps.loc[numeric, "offset"] = np.where(unix, 0, np.nan)
        # YYYYMMDD24 is the end of that day, as 24:00 is.
        late = pc.match_substring_regex(cells, r"^(199|20\d)\d{5}24(00){0,2}$").to_numpy(False)
        stamps.loc[late, "day"] -= pd.Timedelta(days=1)
        stamps.loc[late, "seconds"] = 86400
    return stamps


def _from_numbers(numbers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A spreadsheet's day numbers, YYYYMMDDhh[mm[ss]], or Unix time in s, ms, us or ns.

    Also says which were Unix time. Ten digits are both only from 2033 on.
    """
    digits = np.log10(np.maximum(numbers, 1)).astype(int) + 1
    full = numbers * 10.0 ** (14 - digits)
    packed = np.isin(digits, (10, 12, 14)) & (full > 1990e10) & (full < 2100e10)
    serial, unix = digits == 5, (digits > 5) & ~packed
    seconds = np.where(serial, numbers * 86400, numbers / 1000.0 ** ((digits - 8) // 3))
    epochs = np.where(serial, _EXCEL_EPOCH, np.datetime64(0, "s"))
    moments = epochs + np.rint(seconds).astype("m8[s]")
    text = full[packed].astype(np.int64).astype(str)
    days = pd.to_datetime([each[:8] for each in text], format="%Y%m%d", errors="coerce")
    clocks = pd.to_timedelta([clock_seconds(each[8:]) for each in text], unit="s")
    moments[packed] = (days + clocks).to_numpy()
    moments[(moments < np.datetime64("1970")) | (moments > np.datetime64("2100"))] = "NaT"
    return moments, unix


def parse_period(text: str) -> pd.Timedelta:
    """1h, 15 min, 1 Hr, 24 hours, 1 day, hourly or daily."""
    text = {"hourly": "1h", "daily": "1d"}.get(text.strip().lower(), text.strip().lower())
    match = re.fullmatch(r"(\d*\.?\d+)?[ -]*(s|sec|second|m|min|minute|h|hr|hour|d|day)s?", text)
    if not match or not 0.01 <= float(match[1] or 1) < 1e4:
        raise ValueError(f"'{text}' is not a period. Write it with a unit: 15min, 1h or 1d")
    return pd.Timedelta(
        seconds=float(match[1] or 1) * {"s": 1, "m": 60, "h": 3600, "d": 86400}[match[2][0]]
    )


def formatted_stamps(texts: pd.Index, time_format: str) -> pd.DataFrame:
    """parse_stamps' columns, by a strptime format. That has no hour 24, so it is tried as 23."""
    texts = texts.str.replace(_QUOTES, "", regex=True)
    read = partial(pd.to_datetime, format=time_format, errors="coerce", utc=True)
    moments, late = read(texts), read(texts.str.replace(r"24(?=(:?00){0,2}$)", "23", regex=True))
    is_late = moments.isna() & (late.hour == 23)
    moments = moments.where(~is_late, late).tz_localize(None).as_unit("s")
    seconds = (moments - moments.normalize()).total_seconds() + 3600 * is_late
    offset = 0 if "%z" in time_format else np.nan
    return pd.DataFrame({"day": moments.normalize(), "seconds": seconds, "offset": offset})
