"""Readings and weather as a caller hands them over: files, DataFrames or mappings."""

from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
import pandas as pd

from ..errors import InputError, listing, nearest
from ..feature_names import WEATHER
from ..job.sections import as_list
from ..job.site import Site
from ..parsing.clocks import microseconds, to_utc, utc_times, zone
from .agencies import key
from .cell_values import plausible, with_wind_speed
from .columns import recognise
from .join import Weather
from .known_tables import KnownTables, read_as_known
from .station_table import Readings
from .table_reader import Tables, table_spec
from .units import required_conversion

HOUR = pd.Timedelta(hours=1)


def given_readings(
    pm25: Any, site: Site, known: KnownTables, overrides: Mapping[str, Any] | None
) -> Readings | None:
    if pm25 is None:
        return None
    if isinstance(pm25, pd.DataFrame):
        if "pm25" not in (readings := given_table(pm25, site.timezone)).table:
            raise InputError(f"pm25: found no PM2.5 among: {listing(pm25)}. Name its column pm25.")
        return readings
    spec = table_spec(pm25, known.pm25_options | dict(overrides or {}))
    return Tables().read(spec, "pm25", site.place)


def given_weather(
    weather: Any,
    times: pd.Series,
    site: Site,
    known: KnownTables,
    overrides: Mapping[str, Any] | None,
) -> tuple[Weather, ...]:
    """From files, DataFrames, or a mapping such as {"humidity": 60}, of scalars or arrays.

    What is in memory comes first, and then files, in the order of the job's tables that they match.
    """
    held: list[Weather] = []
    files: list[tuple[int, Readings]] = []
    for item in [] if weather is None else as_list(weather):
        if isinstance(item, pd.DataFrame) and _has_times(item) and not _is_for_each(item, times):
            held.append(given_table(item, site.timezone, known.predictors))
        elif isinstance(item, pd.DataFrame):
            held.append(
                _for_each_frame(
                    dict(item.select_dtypes("number").items()), times, known, strict=False
                )
            )
        elif isinstance(item, Mapping) and "path" not in item:
            held.append(_for_each_frame(item, times, known, strict=True))
        else:
            files += read_as_known(item, site, known, overrides or {})
    return (*held, *(readings for _, readings in sorted(files, key=lambda file: file[0])))


def _has_times(table: pd.DataFrame) -> bool:
    return "time" in table or isinstance(table.index, pd.DatetimeIndex)


def _is_for_each(table: pd.DataFrame, times: pd.Series) -> bool:
    """Whether its rows are the frames' own. A join cannot tell two at one time apart."""
    own = pd.Index(table.get("time", table.index))
    is_utc = isinstance(own, pd.DatetimeIndex) and own.tz is not None
    return is_utc and own.has_duplicates and np.array_equal(microseconds(own), microseconds(times))


def given_table(table: pd.DataFrame, timezone: str, predictors: Collection[str] = ()) -> Readings:
    """read_table's result, or any DataFrame of numbers that is indexed by time."""
    table = table.set_index("time") if "time" in table else table
    if not isinstance(table.index, pd.DatetimeIndex):
        raise InputError(
            "A table needs times as its index or its `time` column. gpupm.read_table gives one."
        )
    index = table.index if table.index.tz else to_utc(table.index.to_series(), zone(timezone))
    starts = utc_times(microseconds(index))
    ends = starts + (pd.Index(table["end"]) - table.index if "end" in table else HOUR)
    columns = _variables(dict(table.select_dtypes("number").items()), predictors, strict=False)
    rows = pd.DataFrame({"time": starts, "end": ends.as_unit("us")} | columns)
    rows = rows.dropna(subset="time").drop_duplicates().set_index("time").sort_index()
    if rows.index.has_duplicates:
        example = f"{rows.index[rows.index.duplicated()][0]:%Y-%m-%d %H:%M} UTC"
        raise InputError(f"A table has different rows for {example}. Give one station's.")
    return Readings(rows, table.attrs.get("averaged", False))


def _for_each_frame(
    values: Mapping[str, Any], times: pd.Series, known: KnownTables, strict: bool
) -> pd.DataFrame:
    columns = _variables(values, known.predictors, strict)
    for name, column in columns.items():
        if len(column) not in (1, len(times)):
            raise InputError(
                f"There are {len(times)} frames and {len(column)} values of {name}. "
                "Give one, or one for each."
            )
    return pd.DataFrame(
        {name: np.resize(column, len(times)) for name, column in columns.items()}, times.index
    )


def _variables(
    values: Mapping[str, Any], predictors: Collection[str], strict: bool
) -> dict[str, np.ndarray]:
    """Under our names and in our units. With `strict`, a name that means nothing is an error."""
    own, columns = {key(name): name for name in predictors}, {}
    for title, given in values.items():
        meaning = None if key(str(title)) in own else recognise(str(title))
        name = meaning.variable if meaning else own.get(key(str(title)), str(title))
        if strict and not meaning and name not in predictors:
            raise InputError(
                f"weather: '{title}' is no variable. {nearest(title, [*WEATHER, *predictors])}"
            )
        if name in columns:
            raise InputError(f"Two columns could be {name}; one is '{title}'. Give one of them.")
        try:
            raw = pd.to_numeric(pd.Series(np.ravel(given))).to_numpy(float, na_value=np.nan)
        except (TypeError, ValueError):
            raise InputError(f"weather: {title} must be numbers.") from None
        scale, shift = required_conversion(name, meaning.unit if meaning else "")
        columns[name] = plausible(name, raw, raw * scale + shift)[0]
    return with_wind_speed(columns)
