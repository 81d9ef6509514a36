"""Readings and weather as a caller hands them over: files, DataFrames or mappings."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from ..errors import InputError
from ..job.site import Site
from ..parsing.clocks import microseconds, to_utc, utc_times, zone
from .cell_values import RANGES, plausible
from .table_reader import Readings, Tables, table_spec

HOUR = pd.Timedelta(hours=1)


@dataclass(frozen=True)
class KnownTables:
    """How a job read its tables, so that its model can read new ones the same way."""

    pm25_options: dict[str, Any] = field(default_factory=dict)
    weather_options: list[dict[str, Any]] = field(default_factory=list)
    weather_variables: list[list[str]] = field(default_factory=list)  # what each of those gave


def given_readings(
    pm25: Any, site: Site, known: KnownTables, overrides: Mapping[str, Any] | None
) -> Readings | None:
    if pm25 is None:
        return None
    if isinstance(pm25, pd.DataFrame):
        return given_table(pm25, site.timezone)
    spec = table_spec(pm25, known.pm25_options | dict(overrides or {}))
    return Tables().read(spec, "pm25", site.place)


def given_table(table: pd.DataFrame, timezone: str) -> Readings:
    """read_table's result, or a DataFrame in our names and units, indexed by time."""
    table = table.set_index("time") if "time" in table else table
    if not isinstance(table.index, pd.DatetimeIndex):
        raise InputError(
            "A table needs times as its index or its `time` column. gpupm.read_table gives one."
        )
    index = table.index if table.index.tz else to_utc(table.index.to_series(), zone(timezone))
    starts = utc_times(microseconds(index))
    columns = {"end": utc_times(microseconds(table["end"] if "end" in table else starts + HOUR))}
    for name in (name for name, kind in table.dtypes.items() if kind.kind in "fiu"):
        numbers = table[name].to_numpy(float)
        columns[name] = plausible(name, numbers, numbers)[0]
    values = pd.DataFrame(columns, starts)[starts.notna()].sort_index()
    values = values[~values.index.duplicated(keep="last")]
    return Readings(values, table.attrs.get("averaged", False), "", None, {}, (), ())


def given_weather(
    weather: Any,
    times: pd.Series,
    site: Site,
    known: KnownTables,
    overrides: Mapping[str, Any] | None,
) -> tuple[Readings, ...]:
    """From files, DataFrames, or a mapping such as {"humidity": 60}, of scalars or arrays."""
    tables = []
    remembered = list(zip(known.weather_options, known.weather_variables, strict=True))
    for item in weather if isinstance(weather, list | tuple) else [weather] * (weather is not None):
        if isinstance(item, Mapping):
            item = pd.DataFrame(
                {name: np.broadcast_to(value, len(times)) for name, value in item.items()},
                pd.DatetimeIndex(times),
            )
        if isinstance(item, pd.DataFrame):
            tables.append(given_table(item, site.timezone))
        else:
            tables += _read_as_remembered(item, site, remembered or [({}, [])], overrides or {})
    return tuple(tables)


def _read_as_remembered(
    path: Any,
    site: Site,
    remembered: list[tuple[dict[str, Any], list[str]]],
    overrides: Mapping[str, Any],
) -> list[Readings]:
    """The job's tables may differ in clock and columns. A file is read with the options of each
    one whose variables it has; failing that, with the first one's clock alone."""

    def read(options: dict[str, Any]) -> Readings:
        return Tables().read(table_spec(path, options | dict(overrides)), "weather", site.place)

    # One file may now hold what several did, so each reading of it needs all their units.
    units = {n: u for o, _ in remembered for n, u in o.get("units", {}).items() if n in RANGES}
    found = []
    for options, variables in remembered:
        with suppress(InputError):
            readings = read(options | {"units": units | options.get("units", {})})
            if shared := [name for name in variables if name in readings.table]:
                found.append(replace(readings, table=readings.table[["end", *shared]]))
    first = remembered[0][0]
    clock: dict[str, Any] = {
        key: first[key] for key in ("timezone", "stamp", "dayfirst", "station") if key in first
    }
    if not found:
        return [read(clock)]
    with suppress(InputError):  # what the job never had, such as humidity, still tells of fog
        found.append(read(clock))
    return found
