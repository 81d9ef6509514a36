"""Dates and times of day as people and spreadsheets spell them."""

import calendar
import re
from collections.abc import Sequence
from datetime import date, timedelta

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ..errors import InputError
from .clocks import zone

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
_EXCEL_EPOCH = np.datetime64("1899-12-30", "s")


def date_parts(text: str) -> tuple[int, int, int, bool] | None:
    """(year, a, b, certain): month and day if certain, else the two in the order written."""
    text = re.sub(_WEEKDAY + r"|(?<=\d)(st|nd|rd|th)\b", " ", text.lower())
    words = re.findall(r"\d+|[a-z]+", text)
    if len(words) == 1 and re.fullmatch(r"(19|20)\d{6}", words[0]):
        words = [words[0][:4], words[0][4:6], words[0][6:]]
    numbers = [word for word in words if word.isdigit()]
    months = [_MONTHS[word[:3]] for word in words if word[:3] in _MONTHS]
    if len(words) != 3 or len(numbers) + len(months) != 3 or len(months) > 1 or ":" in text:
        return None
    if len(numbers[0]) == 4:
        year, *rest = map(int, numbers)
        return (year, *months, *rest, True)  # type: ignore[return-value]
    *rest, year = map(int, numbers)
    if len(numbers[-1]) == 2:
        year += 2000 if year < 70 else 1900
    return (year, *months, *rest, bool(months))  # type: ignore[return-value]


def _day(parts: tuple[int, int, int, bool] | None, dayfirst: bool) -> date | None:
    if parts is None or not 1900 <= parts[0] <= 2200:
        return None
    year, a, b, certain = parts
    try:
        return date(year, b, a) if dayfirst and not certain else date(year, a, b)
    except (ValueError, OverflowError):
        return None


def parse_dates(
    texts: Sequence[str], dayfirst: bool | None = None, usual: bool | None = None
) -> np.ndarray:
    """Days, NaT where a text is none. The order of day and month is the user's `dayfirst`, or else
    the only one that fits, or else the format's `usual` one."""
    parts = [date_parts(text) for text in texts]
    month_first, day_first = (np.array([_day(p, d) for p in parts], "M8[s]") for d in (False, True))
    if dayfirst is None:
        only_day = np.isnat(month_first) & ~np.isnat(day_first)
        only_month = np.isnat(day_first) & ~np.isnat(month_first)
        differ = ~np.isnat(day_first) & (day_first != month_first)
        if only_day.any() and only_month.any():
            raise InputError(
                f"'{texts[only_day.argmax()]}' has the day first and "
                f"'{texts[only_month.argmax()]}' the month. Write the dates one way."
            )
        if only_day.any() or only_month.any() or not differ.any():
            dayfirst = bool(only_day.any())
        else:
            # A spreadsheet may have turned the dates round, which scatters them over the year.
            spans = [np.ptp(days[~np.isnat(days)]) for days in (month_first, day_first)]
            if usual is None or spans[usual] > spans[not usual]:
                raise InputError(
                    f"'{texts[differ.argmax()]}' could have the day or the month first. "
                    "Set `dayfirst: true` or `dayfirst: false`."
                )
            dayfirst = usual
    return day_first if dayfirst else month_first


def clock_seconds(text: str) -> float:
    """Since midnight, for 13:30, 1:30 PM, 24:00, 13 or 1330; NaN for anything else."""
    text = re.sub(r"^(1899-12-3[01]|1900-01-01)[ t]|\.0$", "", text.strip().lower())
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
    cells = pa.array(texts, pa.string())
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
    offsets = [
        (zone(z).utcoffset(None) or timedelta()).total_seconds() if z else None for z in zones
    ]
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
    moments = np.where(serial, _EXCEL_EPOCH, np.datetime64(0, "s")) + np.rint(seconds).astype(
        "m8[s]"
    )
    text = full[packed].astype(np.int64).astype(str)
    moments[packed] = pd.to_datetime(text, format="%Y%m%d%H%M%S", errors="coerce").to_numpy()
    moments[(moments < np.datetime64("1970")) | (moments > np.datetime64("2100"))] = "NaT"
    return moments, unix


def parse_period(text: str) -> pd.Timedelta:
    """1h, 15 min, 1 Hr, 24 hours, 1 day, hourly or daily."""
    text = {"hourly": "1h", "daily": "1d"}.get(text.strip().lower(), text.strip().lower())
    match = re.fullmatch(r"(\d*\.?\d*)[ -]*(s|sec|second|m|min|minute|h|hr|hour|d|day)s?", text)
    if not match or not 0 < float(match[1] or 1) < 1e5:
        raise ValueError(f"'{text}' is not a period. Write it with a unit: 15min, 1h or 1d")
    return pd.Timedelta(
        seconds=float(match[1] or 1) * {"s": 1, "m": 60, "h": 3600, "d": 86400}[match[2][0]]
    )
