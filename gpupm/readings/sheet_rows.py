"""One sheet to rows of (station, interval, value), for each variable in it."""

import re
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ..errors import InputError, nearest
from ..job.settings import Table
from ..parsing.sheets import Sheet
from . import cell_values, columns
from .agencies import INVALID_FLAGS, Format, key
from .row_times import Times, intervals, period_of, read_times


@dataclass(frozen=True)
class Parsed:
    variables: dict[str, pd.DataFrame]  # start, end, value, reason, station, instrument
    stations: pd.DataFrame  # by station: name, latitude, longitude
    averaged: bool
    description: str
    notes: tuple[str, ...]
    labels: list[str]  # the names that were looked at, for a message if none was of use


def parse(sheet: Sheet, spec: Table, purpose: str) -> Parsed:
    kind = columns.format_of(sheet)
    sheet = _hours_to_rows(sheet)
    if sheet.body.empty:
        raise InputError("it has a header and no rows.")
    sources = columns.sources(sheet, spec, purpose)
    for name in spec.units.keys() - {*cell_values.RANGES, *spec.columns}:
        raise InputError(
            f"`units`: there is no variable '{name}'. {nearest(name, cell_values.RANGES)}"
        )
    times = read_times(sheet, spec, kind)
    _refuse_second_table(sheet, times)
    station, stations = _stations(sheet, spec, kind)
    instrument = _cells(sheet, spec, "instrument")
    rows = times.rows.assign(
        station=station, instrument=0 if instrument is None else instrument.cat.codes
    )
    rows["series"] = rows["station"].cat.codes.astype("int64") * 2**20 + rows["instrument"]
    timed, variables, read, notes = rows["wall"].notna(), {}, [], list(times.notes)
    for variable, source in sources.items():
        mine = timed if source.rows is None else timed & source.rows
        raw = cell_values.numbers(sheet.body[source.column], sheet.separator, variable)
        _refuse_bad_times(sheet, times, ~timed & ~np.isnan(raw))
        if not mine.any():
            continue
        value, reason = _values(sheet, spec, kind, variable, source, raw[mine], mine)
        stated = _cells(sheet, spec, "period")
        period = period_of(
            rows.loc[mine, "wall"],
            spec,
            None if stated is None else stated[mine],
            variable == "pm25",
        )
        table = intervals(rows[mine], times, period)
        unsure = table["start"].isna().to_numpy()
        if (unsure & ~np.isnan(value)).any():
            notes.append(
                f"{unsure.sum():,} rows fall in hours that {times.clock} skipped or repeated, and "
                "are left out. If the table keeps standard time all year, give `timezone` as UTC+N."
            )
        reason[unsure] = "clock change"
        variables[variable] = table.assign(
            value=value,
            reason=reason,
            station=station[mine],
            instrument=rows["instrument"][mine],
        )
        read.append(f"{variable} from '{source.label}', every {period.total_seconds() / 60:g} min")
    description = (
        f"{kind.name}; times on {times.clock or 'their own offsets'}, at the {times.stamp} of each "
        f"interval; {'; '.join(read)}"
    )
    parameter = _cells(sheet, spec, "parameter")
    labels = sheet.header if parameter is None else list(parameter.cat.categories)
    averaged = kind.averaged or times.stamp == "end"
    return Parsed(variables, stations, averaged, description, tuple(dict.fromkeys(notes)), labels)


def _cells(sheet: Sheet, spec: Table, role: str) -> pd.Series | None:
    column = columns.role(sheet, spec, role)
    return None if column is None else sheet.body[column]


def _hours_to_rows(sheet: Sheet) -> Sheet:
    """Turn a column for each hour, as MOENV has, into `hour` and `value` columns."""
    hours = {
        i: m[1]
        for i, name in enumerate(sheet.header)
        if (m := re.fullmatch(r"(?i)(?:monitorvalue|h)?(\d\d?)(?::00)*", name))
    }
    if len(hours) != 24:
        return sheet
    others = [i for i in range(len(sheet.header)) if i not in hours]
    body = sheet.body.melt(others, list(hours), "hour", "value", ignore_index=False).sort_index(
        kind="stable"
    )
    body["hour"] = body["hour"].map(hours)
    body = body.astype("category").set_axis(range(len(others) + 2), axis=1)
    # Lines repeat now, and an index must not: the fraction keeps them apart.
    body.index = body.index + np.tile(np.arange(24) / 100, len(sheet.body))
    return replace(sheet, header=[*(sheet.header[i] for i in others), "hour", "value"], body=body)


def _refuse_second_table(sheet: Sheet, times: Times) -> None:
    """A repeated header is harmless; a different one would put values under the wrong name."""
    column = times.columns[0]
    untimed = sheet.body[times.rows["wall"].isna()].astype("str")
    for line, *cells in untimed[
        untimed[column].str.lower() == sheet.header[column].lower()
    ].itertuples():
        differs = any(
            key(a) != key(b)
            for a, b in zip(cells, sheet.header, strict=True)
            if b not in ("hour", "value")
        )
        if differs and sheet.header[column] and times.rows["wall"].loc[line:].notna().any():
            raise InputError(
                f"line {int(line)} begins a second table. Save each in a file of its own."
            )


def _refuse_bad_times(sheet: Sheet, times: Times, lost: pd.Series) -> None:
    """A value whose time is misspelt is an error; a footer such as `Mean,12.5` is not."""
    cells = sheet.body.loc[lost, list(times.columns)].astype("str")
    bad = cells[cells.iloc[:, 0].str.contains(r"^\W*\d|\d\d:\d\d|^#+$")]
    if len(bad):
        raise InputError(
            f"line {int(bad.index[0])}: '{' '.join(bad.iloc[0])}' is not a time. "
            "Write it like 2024-05-31 13:00, or check `dayfirst`."
        )


def _values(
    sheet: Sheet,
    spec: Table,
    kind: Format,
    variable: str,
    source: columns.Source,
    raw: np.ndarray,
    mine: pd.Series,
) -> tuple[np.ndarray, pd.Categorical]:
    """In our units, NaN where a row has none to trust; and the reason for each such row."""
    flagged = np.zeros(len(raw), bool)
    if (column := columns.flag_column(sheet, spec, variable, source.column)) is not None:
        invalid = {*INVALID_FLAGS, *kind.invalid}
        if key(sheet.header[column]).endswith(("valid", "validity")):
            invalid |= {"false", "no", "n", "0"}
        flags = sheet.body[column][mine].cat
        flagged = np.array([key(flag) in invalid for flag in flags.categories])[flags.codes]
    raw = np.where(flagged, np.nan, raw)
    in_cells = cell_values.units_in_cells(sheet.body[source.column], variable)
    below_header = in_cells.iloc[0] if not mine.iloc[0] and source.rows is None else ""
    unit = spec.units.get(variable) or source.unit or below_header
    scale, shift = (
        np.full(len(raw), x, float) for x in cell_values.required_conversion(variable, unit)
    )
    # Beside several variables, a column of units speaks only for those that it could mean.
    shared = source.rows is None and key(sheet.header[source.column]) != "value"
    for units in () if variable in spec.units else (_cells(sheet, spec, "unit"), in_cells):
        for name in () if units is None else units[mine][~np.isnan(raw)].unique():
            if (
                units is not None
                and name
                and (cell_values.conversion(variable, name) or not shared)
            ):
                where = (units[mine] == name).to_numpy()
                scale[where], shift[where] = cell_values.required_conversion(variable, name)
    value, reason = cell_values.plausible(variable, raw, raw * scale + shift)
    reason[flagged] = "flagged"
    return value, reason


def _stations(sheet: Sheet, spec: Table, kind: Format) -> tuple[pd.Series, pd.DataFrame]:
    """Each row's station, and each station's name and place."""
    keys = [key(name) for name in sheet.header]
    if kind.station and set(kind.station) <= set(keys) and "station" not in spec.columns:
        parts = [sheet.body[keys.index(name)] for name in kind.station]
    elif (cells := _cells(sheet, spec, "station")) is not None:
        parts = [cells]
    else:
        parts = [pd.Series("", sheet.body.index, "category")]
    combined = np.zeros(len(sheet.body), np.int64)
    for part in parts:
        combined = combined * len(part.cat.categories) + part.cat.codes.to_numpy()
    codes = pd.factorize(combined)[0]
    first = np.flatnonzero(~pd.Index(codes).duplicated())
    widths = (2, 3, 4) if len(parts) == 3 else (0,)  # a spreadsheet drops AQS's leading zeros
    ids = [
        "-".join(part.iloc[row].zfill(w) for part, w in zip(parts, widths, strict=False))
        for row in first
    ]
    plain = pd.Index(ids).str.normalize("NFKC").str.casefold().str.strip(". ")
    same, ids = pd.factorize(pd.Series(ids).groupby(plain).transform("first"))
    stations = pd.DataFrame({"name": "", "latitude": np.nan, "longitude": np.nan}, ids)
    first = first[np.unique(same, return_index=True)[1]]
    for role in ("station_name", "latitude", "longitude"):
        if (cells := _cells(sheet, spec, role)) is not None:
            cells = cells.iloc[first].cat.remove_unused_categories()
            stations[role.removeprefix("station_")] = (
                cells.to_numpy() if role == "station_name" else cell_values.numbers(cells, ";")
            )
    return pd.Series(pd.Categorical.from_codes(same[codes], ids), sheet.body.index), stations
