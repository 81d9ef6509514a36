"""One station's readings, from every sheet that has some."""

from collections import Counter
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from functools import reduce
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..compute.digests import digest
from ..errors import InputError, naming
from ..job.settings import Table
from ..parsing.sheets import Sheet
from .agencies import DAILY_MEAN, RUNNING_MEAN, key
from .cell_values import with_wind_speed
from .columns import TIME_PARTS, label, named, recognise, role, time_words
from .flags import flag_columns
from .intervals import spell_period, with_intervals
from .monitor_faults import monitor_faults
from .row_times import DAY_S, Times
from .series import one_row_an_interval, refuse_mixed_series
from .sheet_values import unit_column, variable_rows
from .sources import Source
from .timed_sheets import TimedSheet


@dataclass(frozen=True)
class Readings:
    table: pd.DataFrame  # by UTC start: `end` and the variables
    averaged: bool = False  # rows are means over their intervals, not instants
    station: str = ""
    distance_km: float | None = None
    counts: dict[str, dict[str, int]] = field(
        default_factory=dict
    )  # what became of each variable's rows
    descriptions: tuple[str, ...] = ()  # how it was read
    notes: tuple[str, ...] = ()  # what the user should look at
    unused: tuple[str, ...] = ()  # the names of the columns that played no part
    offset_h: float | None = None  # from UTC, of its `timezone`, if it needed one
    header: str = ""  # a digest of its columns' names, by which a later download is known


class Part(NamedTuple):
    timed: TimedSheet
    sources: dict[str, Source]


def station_readings(parts: list[Part], spec: Table) -> Readings:
    """`parts` has only that station's rows."""
    times = _settled_stamps(parts)
    columns, ends, counts, read, notes = {}, [], {}, [], []
    for variable in dict.fromkeys(name for part in parts for name in part.sources):
        if (rows := _rows(parts, times, spec, variable)) is None:
            continue
        series, tally = one_row_an_interval(rows, variable)
        if tally["clock change"] and rows.loc[rows["start"].isna(), "value"].notna().any():
            notes.append(
                f"{tally['clock change']:,} rows fall in hours that the clock skipped or repeated, "
                "and are left out. "
                "If the table keeps standard time all year, give `timezone` as UTC+N."
            )
        source = next(part.sources[variable] for part in parts if variable in part.sources)
        length = (series["end"] - series.index).median().total_seconds()
        if variable == "pm25":
            _refuse_running_mean(source.label, length)
            notes += _drop_faults(series, tally)
        columns[variable], counts[variable] = series["value"], dict(+tally)
        ends.append(series["end"])
        read.append(f"{variable} from '{source.label}', every {spell_period(length)}")
    clocks = (
        f"{p.timed.kind.name} on {t.clock or 'its own offsets'}, stamped at the {t.stamp}"
        for p, t in zip(parts, times, strict=True)
    )
    return Readings(
        table=_table(columns, ends),
        averaged=all(
            p.timed.kind.averaged or t.stamp == "end" or t.rows["length"].notna().any()
            for p, t in zip(parts, times, strict=True)
        ),
        counts=counts,
        descriptions=(*dict.fromkeys(clocks), *read),
        notes=tuple(dict.fromkeys(notes)),
        unused=tuple(dict.fromkeys(name for part in parts for name in _unused(part, spec))),
        offset_h=_offset_h(times[0]),
        header=digest(sorted({key(name) for part in parts for name in part.timed.sheet.header})),
    )


def _offset_h(times: Times) -> float | None:
    """In standard time, which is the lesser of winter's and summer's."""
    if times.is_stated or times.clock is None:
        return None
    offsets = (times.clock.utcoffset(datetime(2020, month, 1)) or timedelta() for month in (1, 7))
    return min(offsets).total_seconds() / 3600


def _settled_stamps(parts: list[Part]) -> list[Times]:
    """A download's last file stops part way through a day, so one that does not say which end of
    the interval it gives follows those with the same header that do."""
    ending = {tuple(p.timed.sheet.header) for p in parts if p.timed.times.stamp == "end"}
    settled = []
    for timed, sources in parts:
        stamp = timed.times.stamp or ("end" if tuple(timed.sheet.header) in ending else None)
        if stamp is None and timed.times.has_hour_24 and "pm25" in sources:
            raise InputError(
                "it has 24:00, as hour-ending tables do. "
                "Set `stamp: end` or, if its times begin their hours, `stamp: start`."
            )
        settled.append(replace(timed.times, stamp=stamp or "start"))
    return settled


def _rows(parts: list[Part], times: list[Times], spec: Table, variable: str) -> pd.DataFrame | None:
    """Every sheet's rows of one variable, with their intervals."""
    tables, others = {}, {}
    for index, part in enumerate(parts):
        if variable in part.sources:
            with naming(part.timed.sheet.name if len(parts) > 1 else ""):
                tables[index] = variable_rows(part.timed, spec, variable, part.sources)
            unused = {
                name: c
                for name, c in _unused(part, spec).items()
                if _may_name_a_series(part.timed.sheet, c)
            }
            others[index] = part.timed.sheet.body.loc[
                tables[index].index, list(unused.values())
            ].set_axis(list(unused), axis=1)
    rows = pd.concat(tables, names=["sheet", "line"]).reset_index("sheet").reset_index(drop=True)
    if rows.empty:
        return None
    cells = pd.concat(others.values(), ignore_index=True)
    rows = with_intervals(rows, times, spec.period, strict=variable == "pm25")
    refuse_mixed_series(rows, dict(cells.items()), variable)
    return rows


def _unused(part: Part, spec: Table) -> dict[str, int]:
    sheet = part.timed.sheet
    used: list[int | None] = [*part.timed.times.columns, *part.timed.stations.columns]
    used += [role(sheet, spec, name) for name in ("instrument", "period", "minute")]
    used += [named(sheet, name, "where") for name in spec.where]
    for variable, source in part.sources.items():
        used += [source.column, source.parameter, unit_column(sheet, spec, source.column)]
        used += flag_columns(sheet, spec, variable, source.column)
    return {
        label(sheet, c): c for c in range(len(sheet.header)) if c not in used and sheet.header[c]
    }


def _may_name_a_series(sheet: Sheet, column: int) -> bool:
    """Not the time over again, and not another measurement."""
    name = sheet.header[column]
    is_time = time_words(name) or key(name) in TIME_PARTS
    texts = sheet.body[column].cat.categories
    return not (
        is_time or recognise(name) or texts.str.fullmatch(r"-?\d*[.,]\d+|\d\d?:\d\d.*").any()
    )


def _refuse_running_mean(name: str, length_s: float) -> None:
    if RUNNING_MEAN.search(key(name)) or (DAILY_MEAN.search(key(name)) and length_s < DAY_S / 2):
        raise InputError(
            f"'{name}' is a running mean, such as that of the last 24 hours, "
            "and says little of any one hour. Download hourly or daily readings."
        )


def _drop_faults(series: pd.DataFrame, tally: Counter[str]) -> list[str]:
    notes = []
    for fault, starts in monitor_faults(series).items():
        if len(starts):
            example = f"{series.loc[starts[0], 'value']:g} µg/m³ at {starts[0]:%Y-%m-%d %H:%M} UTC"
            notes.append(f"Left out {len(starts):,} faulty readings ({fault}), such as {example}.")
            series.loc[starts, "value"] = np.nan
            tally.update({fault: len(starts), "valid": -len(starts)})
    return notes


def _table(columns: dict[str, pd.Series], ends: list[pd.Series]) -> pd.DataFrame:
    table = with_wind_speed(pd.DataFrame(columns).sort_index().rename_axis("time"))
    if ends:
        table.insert(
            0, "end", reduce(pd.Series.fillna, (each.reindex(table.index) for each in ends))
        )
    return table
