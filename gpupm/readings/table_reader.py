"""Tables by station: several files joined, one monitor chosen, each interval given once."""

import os
import re
import threading
from collections import Counter
from dataclasses import dataclass
from functools import partial, reduce
from typing import Any

import numpy as np
import pandas as pd

from ..errors import InputError, listing, nearest
from ..job.sections import validate
from ..job.settings import Table
from ..parsing.sheets import Hints, read_sheets
from .agencies import key
from .columns import header_score, nothing_found
from .sheet_rows import Parsed, parse

EARTH_RADIUS_KM = 6371.0
Place = tuple[float, float]  # latitude, longitude


@dataclass(frozen=True)
class Readings:
    table: pd.DataFrame  # by UTC start: `end` and the variables
    averaged: bool  # rows are means over their intervals, not instants
    station: str
    distance_km: float | None
    counts: dict[str, dict[str, int]]  # for each variable, what became of its rows
    descriptions: tuple[str, ...]  # how each file was read
    notes: tuple[str, ...]  # what the user should look at


def read_table(path: Any, *, near: Place | None = None, **options: Any) -> pd.DataFrame:
    """A table of readings or weather, indexed by the UTC start of each interval.

    `options` are a table's keys in the job file; `near` is the place for `station="nearest"`.
    The result has `end`, then `pm25` (µg/m³), `humidity` (%), `temperature` (°C) and `wind_speed`
    (m/s) where the file has them, and any mapped columns. Its `attrs` say how it was read.
    """
    readings = Tables().read(table_spec(path, options), "any", near)
    table = readings.table
    table.attrs = {name: value for name, value in vars(readings).items() if name != "table"}
    return table


def table_spec(path: Any, options: dict[str, Any]) -> Table:
    paths = [os.fspath(each) for each in (path if isinstance(path, list | tuple) else [path])]
    return validate(Table, options | {"path": paths}, listing(paths))


class Tables:
    """Reads each table once, however many cameras take a station from it."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._read: dict[str, _AllStations | InputError] = {}

    def read(self, spec: Table, purpose: str, place: Place | None) -> Readings:
        """`purpose` is pm25, weather or any: what is needed, and taken, from the table."""
        identity = purpose + spec.model_dump_json(exclude={"station", "max_distance_km"})
        with self._lock:
            if identity not in self._read:
                try:
                    self._read[identity] = _AllStations(spec, purpose)
                except InputError as error:
                    self._read[identity] = error
        if isinstance(found := self._read[identity], InputError):
            raise found
        try:
            return found.select(spec, place)
        except InputError as error:
            raise InputError(f"{listing(spec.path, 3)}: {error}") from None


class _AllStations:
    def __init__(self, spec: Table, purpose: str) -> None:
        sheets: dict[str, Parsed] = {}
        hints = Hints(partial(header_score, spec=spec), spec.encoding, spec.sheet)
        for sheet in read_sheets(spec.path, hints):
            try:
                sheets[sheet.name] = parse(sheet, spec, purpose)
            except InputError as error:
                raise InputError(f"{sheet.name}: {error}") from None
        parts = list(sheets.values())
        self.rows: dict[str, dict[str, pd.DataFrame]] = {}  # by station, then variable
        for variable in dict.fromkeys(name for part in parts for name in part.variables):
            rows = pd.concat(
                [p.variables[variable] for p in parts if variable in p.variables], ignore_index=True
            )
            for station, group in rows.groupby("station", observed=True):
                self.rows.setdefault(str(station), {})[variable] = group
        if not self.rows:
            raise InputError(f"{listing(sheets, 3)}: {nothing_found(purpose, parts[0].labels)}")
        self.stations = (
            pd.concat([part.stations for part in parts])
            .groupby(level=0)
            .first()
            .loc[list(self.rows)]
        )
        self.averaged = all(part.averaged for part in parts)
        self.descriptions = tuple(f"{name}: {part.description}" for name, part in sheets.items())
        self.notes = tuple(
            f"{name}: {note}" for name, part in sheets.items() for note in part.notes
        )

    def select(self, spec: Table, place: Place | None) -> Readings:
        distances = _distances_km(self.stations, place)
        station = self._station(spec, distances)
        series, ends, counts = {}, [], {}
        for variable, rows in self.rows[station].items():
            once, counts[variable] = _one_row_an_interval(rows, variable)
            series[variable] = once["value"]
            ends.append(once["end"])
        table = pd.DataFrame(series).sort_index()
        if table.isna().all(axis=None):
            raise InputError(f"no row has a valid {listing(series)}: {counts}. Check `columns`.")
        end = reduce(pd.Series.fillna, (each.reindex(table.index) for each in ends))
        table.insert(0, "end", end)
        if {"wind_u", "wind_v"} <= set(table):
            speed = np.hypot(table.pop("wind_u"), table.pop("wind_v"))
            table["wind_speed"] = (
                table["wind_speed"].fillna(speed) if "wind_speed" in table else speed
            )
        distance = None if np.isnan(distances[station]) else float(distances[station])
        return Readings(
            table.rename_axis("time"),
            self.averaged,
            station,
            distance,
            counts,
            self.descriptions,
            self.notes,
        )

    def _station(self, spec: Table, distances: pd.Series) -> str:
        names = {i: f"{i} ({n})" if n and n != i else i for i, n in self.stations["name"].items()}
        if spec.station is None or list(names) == [""]:
            if len(names) > 1:
                raise InputError(
                    f"it holds several stations: {listing(names.values())}. Set `station` to one, "
                    "or to `nearest`."
                )
            if spec.station is None or key(spec.station) != "nearest" or distances.isna().all():
                return next(iter(names))
        if key(spec.station) == "nearest":
            working = distances[
                [any(r["value"].notna().any() for r in self.rows[s].values()) for s in names]
            ].dropna()
            if working.empty:
                raise InputError(
                    "`station: nearest` needs latitude and longitude, for the camera and in the "
                    "table. Name the station."
                )
            if working.min() > spec.max_distance_km:
                raise InputError(
                    f"the nearest station, {names[working.idxmin()]}, is {working.min():.1f} km "
                    "away, "
                    f"beyond `max_distance_km: {spec.max_distance_km:g}`."
                )
            return working.idxmin()
        for labels in (self.stations.index, self.stations["name"]):
            found = self.stations.index[[_plain(label) == _plain(spec.station) for label in labels]]
            if len(found) == 1:
                return found[0]
        raise InputError(
            f"`station` '{spec.station}' is not exactly one of its stations. "
            f"{nearest(spec.station, names.values())}"
        )


def _plain(station: str) -> str:
    """6-37-1103, 06-037-1103 and 060371103 are one AQS site."""
    if match := re.fullmatch(r"(\d\d?)-(\d{1,3})-(\d{1,4})", station):
        station = match[1] + match[2].zfill(3) + match[3].zfill(4)
    return key(station).lstrip("0")


def _distances_km(stations: pd.DataFrame, place: Place | None) -> pd.Series:
    """Great-circle distances, by the haversine formula."""
    latitude, longitude = np.radians(place or (np.nan, np.nan))
    north, east = np.radians(stations["latitude"]), np.radians(stations["longitude"])
    haversine = (
        np.sin((north - latitude) / 2) ** 2
        + np.cos(north) * np.cos(latitude) * np.sin((east - longitude) / 2) ** 2
    )
    return 2 * EARTH_RADIUS_KM * np.arcsin(np.sqrt(haversine.clip(0, 1)))


def _one_row_an_interval(rows: pd.DataFrame, variable: str) -> tuple[pd.DataFrame, dict[str, int]]:
    """Average a site's instruments. Where one instrument's rows disagree, neither counts."""
    counts = Counter(
        {str(reason): int(n) for reason, n in rows["reason"].value_counts().items() if n}
    )
    rows = rows.dropna(subset="start")
    if not rows["start"].duplicated().any():
        return rows.set_index("start"), dict(counts)
    each = rows.groupby(["start", "instrument"]).agg(
        end=("end", "first"), value=("value", "min"), most=("value", "max")
    )
    clash = each["most"] > each["value"]
    if clash.sum() > max(2, 0.05 * len(each)):
        raise InputError(
            f"{clash.sum():,} times have different values of {variable}, such as "
            f"{clash.idxmax()[0]:%Y-%m-%d %H:%M} UTC. If it holds several stations, name their "
            "column "
            "in `columns: {station: NAME}` and set `station`; else check that the time of day was "
            "saved."
        )
    each.loc[clash, "value"] = np.nan
    counts["intervals in conflict"] = int(clash.sum())
    return each.groupby(level="start").agg(end=("end", "first"), value=("value", "mean")), dict(
        +counts
    )
