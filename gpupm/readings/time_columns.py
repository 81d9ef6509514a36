"""Which columns hold a table's times."""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import permutations

import numpy as np
import pandas as pd

from ..errors import InputError, NoTable, listing
from ..job.settings import Table
from ..parsing.dates import clock_seconds, formatted_stamps, parse_stamps
from ..parsing.sheets import Sheet
from .agencies import ENDS, STARTS, Format
from .columns import TIME_PARTS, named, role, time_words

# With separators, packed as YYYYMMDD[hh[mm[ss]]], or in Unix seconds.
_LIKE_A_TIME = re.compile(r"\d[-/: ]|\.\d+\.|^(19|20)\d{6}(\d\d){0,3}$|^1\d{9}$")
_DATES = {"date", "fecha", "datum", "data", "日期"}


@dataclass(frozen=True)
class TimeColumns:
    date: int | None = None  # a date, or a whole stamp. With none, the date is in `parts`.
    clock: int | None = None  # the time of day, if that has a column of its own
    parts: Mapping[str, int] = field(default_factory=dict)  # year, month and so on, if it has them

    @property
    def used(self) -> list[int]:
        parts = self.parts.values() if self.date is None else ()
        return [column for column in (self.date, *parts, self.clock) if column is not None]


def time_columns(sheet: Sheet, spec: Table, kind: Format) -> tuple[TimeColumns, TimeColumns | None]:
    """Those of each row's time, and those of its interval's end if the table has both."""
    finder = _Finder(sheet, spec)
    first = finder.first(kind)
    return first, finder.end(first)


class _Finder:
    def __init__(self, sheet: Sheet, spec: Table) -> None:
        self.sheet, self.spec = sheet, spec
        self.parts = {n: c for n in TIME_PARTS if (c := role(sheet, spec, n)) is not None}
        self.given = [
            named(sheet, spec.columns[k]) for k in ("date", "time", "hour") if k in spec.columns
        ]
        self.words = [time_words(name) for name in sheet.header]
        self.titled = [column for column, words in enumerate(self.words) if words]
        self.shape = cache(self._shape)

    def first(self, kind: Format) -> TimeColumns:
        has_parts = set(TIME_PARTS[:3]) <= self.parts.keys()
        prefers_parts = kind.from_parts or "year" in self.spec.columns
        if has_parts and prefers_parts and not {"date", "time"} & self.spec.columns.keys():
            return TimeColumns(None, self.parts.get("hour"), self.parts)
        if self.spec.time_format:
            return self._formatted()
        dates = self._dates(self.given) or sorted(self._dates(self.titled), key=self._preference)
        if not dates and has_parts:
            return TimeColumns(None, self.parts.get("hour", self._clock_for(None)), self.parts)
        date = dates[0] if dates else self._only_date()
        return TimeColumns(date, self._clock_for(date), self.parts)

    def end(self, first: TimeColumns) -> TimeColumns | None:
        if "end" in self.spec.columns:
            ends = [named(self.sheet, self.spec.columns["end"])]
        elif any(self.words[column] & ENDS for column in first.used):
            return None
        else:
            own = set().union(*(self.words[column] for column in first.used))
            ends = [column for column in self.titled if self.words[column] & ENDS]
            ends = [c for c in ends if self.words[c] & {"utc", "gmt"} <= own and self.shape(c)]
            ends = ends if own & STARTS else []
        clock = next((column for column in ends if self.shape(column) == "clock"), None)
        date = next(
            (column for column in ends if column != clock and self.shape(column) != "clock"), None
        )
        if date is not None:
            return TimeColumns(date, clock)
        return None if clock is None else replace(first, clock=clock)

    def _formatted(self) -> TimeColumns:
        """The one column that `time_format` reads, or a date's and a clock's together."""
        head = self.sheet.body[:60].astype("str")
        candidates = self.given or sorted(self.titled, key=self._preference) or list(head)[:30]
        pairs = [(date, None) for date in candidates] + list(permutations(candidates[:6], 2))
        for date, clock in pairs:
            texts = head[date] if clock is None else head[date] + " " + head[clock]
            if formatted_stamps(pd.Index(texts), str(self.spec.time_format))["day"].notna().any():
                has_hours = re.search("%[HI]", str(self.spec.time_format))
                return TimeColumns(date, clock if has_hours else self._clock_for(date), self.parts)
        example = " ".join(head.loc[head.index[-1], candidates[:2]])
        raise NoTable(
            f"`time_format` '{self.spec.time_format}' does not fit times such as '{example}'."
        )

    def _dates(self, columns: Iterable[int]) -> list[int]:
        return [column for column in columns if self.shape(column) in ("date", "stamp")]

    def _preference(self, column: int) -> tuple[bool, bool, bool]:
        """UTC before local time, an interval's start before its end, a stamp before a date."""
        words = self.words[column]
        return not words & {"utc", "gmt"}, bool(words & ENDS), self.shape(column) != "stamp"

    def _only_date(self) -> int:
        dates = self._dates(range(min(len(self.sheet.header), 30)))
        if len(dates) != 1:
            names = listing(filter(None, self.sheet.header))
            spelling = "" if dates else ", and its spelling in `time_format`, as in '%y%m%d %H%M'"
            raise NoTable(
                f"cannot tell which column holds the time: {names}. "
                f"Give its name in `columns: {{time: NAME}}`{spelling}."
            )
        return dates[0]

    def _clock_for(self, date: int | None) -> int | None:
        """The column of times of day whose name is most like the date's."""
        own = set() if date is None else self.words[date] - _DATES
        for columns in (self.given, self.titled, range(min(len(self.sheet.header), 30))):
            if clocks := [c for c in columns if c != date and self.shape(c) == "clock"]:
                return min(
                    clocks,
                    key=lambda c: (len((own ^ self.words[c]) - STARTS), bool(self.words[c] & ENDS)),
                )
        return self.parts.get("hour")

    def _shape(self, column: int) -> str:
        """What most of a column's first cells are: a `stamp`, a `date`, a `clock`, or ''."""
        texts = [text for text in self.sheet.body[column].iloc[:60] if re.search(r"\d", text)]
        said_to_be = self.words[column] or column in self.given
        if not texts or not (said_to_be or _LIKE_A_TIME.search(texts[len(texts) // 2])):
            return ""
        # Five digits are a spreadsheet's day. Six are a day if the name says so, and else hhmmss.
        dated = (
            self.words[column] & _DATES
            or self.spec.columns.get("date") == self.sheet.header[column]
        )
        days = re.compile(r"\d{5,6}([.,]\d+)?" if dated else r"\d{5}([.,]\d+)?")
        if np.mean([clock_seconds(text) >= 0 and not days.fullmatch(text) for text in texts]) > 0.5:
            return "clock"
        stamps = parse_stamps(texts, True).fillna(parse_stamps(texts, False))
        if stamps["day"].notna().mean() < 0.5:
            with suppress(InputError):
                stamps = parse_stamps(texts)  # which also tries the year first
        if stamps["day"].notna().mean() < 0.5:
            return ""
        return "stamp" if (stamps["seconds"] > 0).any() else "date"
