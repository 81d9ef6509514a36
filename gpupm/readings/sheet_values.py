"""One station's rows of one sheet, as values in our units."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from ..errors import InputError
from ..job.settings import Table
from ..parsing.sheets import Sheet
from .agencies import Format
from .cell_values import RANGES, SENTINELS, numbers, plausible, units_in_cells
from .columns import captions, label, named, role
from .flags import flag_columns, is_flagged
from .sources import Source
from .timed_sheets import TimedSheet
from .units import conversion, how_to_give, is_like_a_unit, required_conversion, unit_among

# With no unit stated, a median above these is as likely to be in another.
_DOUBTFUL = {"temperature": 32, "wind_speed": 12}


def variable_rows(
    timed: TimedSheet, spec: Table, variable: str, sources: dict[str, Source]
) -> pd.DataFrame:
    """Times.rows' columns, with `value`, the `reason` for one that is NaN, and the `instrument`."""
    source, sheet = sources[variable], timed.sheet
    raw, has_time = (
        numbers(sheet.body[source.column], sheet.separator, variable),
        timed.times.rows["wall"].notna().to_numpy(),
    )
    _refuse_bad_times(timed, ~has_time & ~np.isnan(raw))
    mine = has_time & source.rows(sheet)
    sheet, raw = replace(sheet, body=sheet.body[mine]), raw[mine]
    flagged = np.zeros(len(raw), bool)
    chosen = [named(sheet, name, "where") for name in spec.where]
    for column in set(flag_columns(sheet, spec, variable, source.column)) - {
        *timed.times.columns,
        *chosen,
    }:
        has_value = ~np.isnan(raw) & ~np.isin(raw, SENTINELS)
        flags, title = sheet.body[column], label(sheet, column)
        flagged |= is_flagged(flags, title, timed.kind, must_know=False)
        is_flagged(flags[has_value & ~flagged], title, timed.kind, must_know=variable == "pm25")
    raw = np.where(flagged, np.nan, raw)
    units = _units(sheet, spec, timed.kind, variable, source)
    value, reason = plausible(variable, raw, _converted(raw, units, variable))
    if (units[~np.isnan(value)] == "").any() and not np.isnan(value).all():
        _refuse_doubtful_units(timed, variable, value, sources)
    reason[flagged] = "flagged"
    return timed.times.rows[mine].assign(
        value=value, reason=reason, instrument=_instruments(sheet, spec, source)
    )


def _refuse_bad_times(timed: TimedSheet, lost: np.ndarray) -> None:
    """A value whose time is misspelt is an error; a footer such as `Mean,12.5` is not."""
    cells = timed.sheet.body.loc[lost, timed.times.columns].astype("str")
    bad = cells[cells.iloc[:, 0].str.contains(r"^\W*\d|\d\d:\d\d|^#+$")]
    if len(bad):
        raise InputError(
            f"line {int(bad.index[0])}: '{' '.join(bad.iloc[0])}' is not a time. "
            "Write it like 2024-05-31 13:00, or check `dayfirst` and `time_format`."
        )


def unit_column(sheet: Sheet, spec: Table, column: int) -> int | None:
    """Of several with one name, the one that closely follows the values."""
    first = role(sheet, spec, "unit")
    alike = (
        []
        if first is None
        else [c for c, name in enumerate(sheet.header) if name == sheet.header[first]]
    )
    return first if len(alike) < 2 else next((c for c in alike if column < c <= column + 2), None)


def _units(sheet: Sheet, spec: Table, kind: Format, variable: str, source: Source) -> pd.Series:
    """Each row's: the user's, or else that in its cell, in a column of units, or of the header."""
    if variable in spec.units or variable not in RANGES:
        return pd.Series(spec.units.get(variable, ""), sheet.body.index, "str")
    units = units_in_cells(sheet.body[source.column], variable).astype("str")
    if (column := unit_column(sheet, spec, source.column)) is not None:
        cells = sheet.body[column]
        # Beside several variables, a column of units speaks only for those that it could mean.
        is_own = source.parameter is not None or source.column == role(sheet, spec, "value")
        texts = [text for text in cells.unique() if is_own or conversion(variable, text)]
        units = units.mask((units == "") & cells.isin(texts), cells.astype("str"))
    around = captions(sheet, source.column)
    prose = (re.findall(r"(?i)\bunits?\W+(\S+)", " ".join(row)) for row in sheet.titles)
    stated = unit_among([*around, *(text for found in prose for text in found)], variable)
    foreign = next(filter(is_like_a_unit, around[:1]), "")
    return units.mask(units == "", source.unit or stated or foreign or kind.units.get(variable, ""))


def _converted(raw: np.ndarray, units: pd.Series, variable: str) -> np.ndarray:
    values = raw.copy()
    for unit in units[~np.isnan(raw)].unique():
        scale, shift = required_conversion(variable, unit)
        rows = (units == unit).to_numpy()
        with np.errstate(over="ignore"):
            values[rows] = raw[rows] * scale + shift
    return values


def _refuse_doubtful_units(
    timed: TimedSheet, variable: str, values: np.ndarray, sources: dict[str, Source]
) -> None:
    """Values with no stated unit are taken to be in ours, unless something speaks against that."""
    median, reason = np.nanmedian(values), timed.kind.unknown_units.get(variable)
    heat = sources.get("temperature")
    if (
        variable == "wind_speed"
        and heat
        and conversion("temperature", heat.unit) == conversion("temperature", "F")
    ):
        reason = reason or "the temperature beside it is in °F"
    if median > _DOUBTFUL.get(variable, np.inf):
        reason = reason or f"half of its values are {median:g} or more"
    if reason:
        raise InputError(f"{variable} states no unit, and {reason}. {how_to_give(variable)}")


def _instruments(sheet: Sheet, spec: Table, source: Source) -> np.ndarray:
    """A number for each, which is the same in every sheet."""
    columns = [c for c in (role(sheet, spec, "instrument"), source.parameter) if c is not None]
    columns = columns[: len(columns) - (len(source.names) == 1)]  # one name may be spelt two ways
    if not columns:
        return np.zeros(len(sheet.body), np.uint64)
    return pd.util.hash_pandas_object(sheet.body[columns], index=False).to_numpy()
