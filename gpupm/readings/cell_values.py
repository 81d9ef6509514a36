"""Cells to numbers: decimal commas, sentinels, and what is physically possible."""

from typing import TypeVar

import numpy as np
import pandas as pd

from ..errors import InputError
from .units import conversion

Columns = TypeVar("Columns", pd.DataFrame, dict[str, np.ndarray])
REASONS = ("valid", "not a number", "flagged", "sentinel", "impossible", "clipped", "clock change")
SENTINELS = (-99, -99.9, -999, -999.9, -9999, -99999, 999, 999.9, 9999, 9999.9, 99999)
# A monitor's noise takes clean air a little below zero, and a hygrometer's takes fog above 100 %.
# Between the outer and inner bounds a value is clipped; beyond the outer it is impossible.
RANGES = {
    "pm25": (-15, 0, 3000, 3000),
    "humidity": (0, 0, 100, 105),
    "temperature": (-90, -90, 60, 60),
    "wind_speed": (0, 0, 115, 115),
    "wind_u": (-115, -115, 115, 115),
    "wind_v": (-115, -115, 115, 115),
}


def _split(cells: pd.Series, variable: str) -> tuple[pd.Series, pd.Series]:
    """Each category's text without its unit, and that unit."""
    texts = pd.Series(cells.cat.categories, dtype="str").str.normalize("NFKC")
    texts = texts.str.replace("\N{MINUS SIGN}", "-").str.replace('^\'|^="|"$', "", regex=True)
    units = texts.str.replace(r"^[-+]?[\d., ]*", "", regex=True)
    units = units.where(units.isin([u for u in units.unique() if conversion(variable, u)]), "")
    return texts.mask(units != "", texts.str.replace(r"[^-+\d.,].*", "", regex=True)), units


def units_in_cells(cells: pd.Series, variable: str) -> pd.Series:
    """As in `54 °F`; empty where a cell names none."""
    codes, units = pd.factorize(_split(cells, variable)[1])
    return pd.Series(pd.Categorical.from_codes(codes[cells.cat.codes], units), cells.index)


def numbers(cells: pd.Series, separator: str = "", variable: str = "") -> np.ndarray:
    """A column of categories as floats; NaN for anything else, such as `775#` or `No data`.
    A unit of `variable` may follow a number."""
    texts, _ = _split(cells, variable)
    texts = texts.str.replace(r"^([\d.,]+)-$", r"-\1", regex=True)
    # Accountants' formats put negatives in brackets. Agencies put doubtful concentrations there.
    if RANGES.get(variable, (0, 0))[1] < 0 and not texts.str.match(r"-\d").any():
        texts = texts.str.replace(r"^\(([\d.,]+)\)$", r"-\1", regex=True)
    commas = texts[texts.str.fullmatch(r"[-+]?[\d.]*,[\d.,]+([eE][-+]?\d+)?")]
    if len(commas):
        grouped = commas.str.fullmatch(r"-?[1-9]\d{0,2}(,\d{3})+(\.\d+)?").all()
        points = texts.str.fullmatch(r"-?[\d,]*\.\d+").any()
        if grouped and not points and separator != ";":
            raise InputError(
                f"the comma in '{commas.iloc[0]}' could mark decimals or thousands. "
                "Save the column without thousands separators, or with decimal points."
            )
        plain = (
            commas.str.replace(",", "")
            if grouped and points
            else commas.str.replace(".", "").str.replace(",", ".")
        )
        texts[commas.index] = plain
    values = pd.to_numeric(texts, errors="coerce").to_numpy(float, na_value=np.nan)
    return np.where(np.isfinite(values), values, np.nan)[cells.cat.codes]


def plausible(
    variable: str, raw: np.ndarray, converted: np.ndarray
) -> tuple[np.ndarray, pd.Categorical]:
    """The values that can be real, and what became of each row."""
    reasons = pd.Categorical.from_codes(np.isnan(raw).astype(np.int8), REASONS)
    if variable not in RANGES:  # 999 is a good air pressure
        sentinel = np.isin(raw, (-999, -999.9, -9999, -99999))
        reasons[sentinel] = "sentinel"
        return np.where(sentinel, np.nan, converted), reasons
    lowest, low, high, highest = RANGES[variable]
    sentinel = np.isin(raw, SENTINELS)
    impossible = ~sentinel & ((converted < lowest) | (converted > highest))
    usable = ~np.isnan(raw) & ~sentinel
    # In the wrong unit, some values can still look possible: 50 °F is, as °C.
    share = 0.1 if variable == "temperature" else 0.9
    if (
        impossible.sum() > share * usable.sum()
        and len(np.unique(raw[impossible])) > (~impossible & usable).any()
    ):
        share_of_all = f"{impossible.sum():,} of {usable.sum():,}"
        raise InputError(
            f"{share_of_all} values of {variable} are impossible, such as {raw[impossible][0]:g}. "
            "If they are in another unit, set `units`; else check `columns`."
        )
    if variable == "humidity" and usable.any() and 0 < converted[usable].max() <= 1.05:
        raise InputError(
            "humidity is never above 1 %. If it is a fraction, set `units: {humidity: fraction}`."
        )
    reasons[(converted < low) | (converted > high)] = "clipped"
    reasons[impossible], reasons[sentinel] = "impossible", "sentinel"
    return np.where(sentinel | impossible, np.nan, converted.clip(low, high)), reasons


def with_wind_speed(columns: Columns) -> Columns:
    """Put the speed in the place of the wind's two components, where it has none of its own."""
    if "wind_u" in columns and "wind_v" in columns:
        speed = np.hypot(columns.pop("wind_u"), columns.pop("wind_v"))
        stated = columns.get("wind_speed", speed)
        columns["wind_speed"] = np.where(np.isnan(stated), speed, stated)
    return columns
