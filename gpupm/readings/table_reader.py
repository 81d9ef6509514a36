"""A job's tables: their files read once, and one station chosen for each camera."""

import os
import threading
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from ..errors import InputError, NoTable, listing, naming, nearest, option, spell_counts
from ..job.sections import as_list, validate
from ..job.settings import Table
from ..parsing.sheets import Hints
from ..parsing.table_files import read_sheets
from ..privacy import shown
from .agencies import FORMATS, key
from .cell_values import RANGES
from .columns import captions, header_score, label
from .sources import find_sources
from .station_table import Part, Readings, station_readings
from .stations import Place, distances_km, spell_stations, station_called, station_key
from .timed_sheets import TimedSheet, with_times


def read_table(path: Any, *, near: Place | None = None, **options: Any) -> pd.DataFrame:
    """A table of readings or weather, indexed by the UTC start of each interval.

    `options` are a table's keys in the job file; `near` is the latitude and longitude for
    `station="nearest"`, or for a grid.

    The result has `end`, then `pm25` (µg/m³), `humidity` (%), `temperature` (°C) and `wind_speed`
    (m/s) where the file has them, and any mapped columns. Its `attrs` say how it was read.
    """
    readings = Tables().read(table_spec(path, options), "any", near)
    ours = [name for name in ("end", *RANGES) if name in readings.table]
    table = readings.table[[*ours, *readings.table.columns.drop(ours)]]
    table.attrs = {name: value for name, value in vars(readings).items() if name != "table"}
    return table


def table_spec(table: Any, options: Mapping[str, Any]) -> Table:
    """`table` is a path, a list of them, or a table's keys, which override `options`."""
    keys = dict(table) if isinstance(table, Mapping) else {"path": table}
    paths = [os.fspath(path) for path in as_list(keys.pop("path", []))]
    return validate(Table, {**options, **keys, "path": paths}, listing(map(shown, paths)))


@dataclass(frozen=True)
class _Files:
    sheets: list[TimedSheet]
    passed_over: list[NoTable]


class Tables:
    """Reads each table once, however many cameras take a station from it."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._read: dict[object, _Files | InputError] = {}

    def read(self, spec: Table, purpose: str, place: Place | None) -> Readings:
        """`purpose` is pm25, weather or any: what is needed, and taken, from the table."""
        files = self._files(spec, place)
        where = (
            files.sheets[0].sheet.name
            if len(files.sheets) == 1
            else listing(map(shown, spec.path), 3)
        )
        with naming(where):
            readings = _select(files, spec, purpose, place)
        return replace(readings, notes=tuple(f"{where}: {note}" for note in readings.notes))

    def _files(self, spec: Table, place: Place | None) -> _Files:
        identity = spec.model_dump_json(exclude={"station", "max_distance_km", "period", "units"})
        with self._lock:
            found = self._read.get(identity) or self._read.get((identity, place))
            if found is None:
                try:
                    found = _read_files(spec, place)
                except InputError as error:
                    found = error
                is_grid = isinstance(found, _Files) and any(t.sheet.gridded for t in found.sheets)
                self._read[(identity, place) if is_grid else identity] = found
        if isinstance(found, InputError):
            raise found
        return found


def _read_files(spec: Table, place: Place | None) -> _Files:
    hints = Hints(
        score=partial(header_score, spec=spec),
        encoding=spec.encoding,
        sheet=spec.sheet,
        header=spec.header,
        headerless={kind.line: kind.header for kind in FORMATS if kind.header},
        near=place if place and np.isfinite(place).all() else None,
    )
    files = _Files([], [])
    for sheet in read_sheets(spec.path, hints):
        if isinstance(sheet, NoTable):
            files.passed_over.append(sheet)
            continue
        try:
            with naming(sheet.name):
                files.sheets.append(with_times(sheet, spec))
        except NoTable as reason:
            files.passed_over.append(reason)
    if not files.sheets:
        raise max(files.passed_over, key=lambda reason: len(str(reason)))  # not that of a read-me
    return files


def _select(files: _Files, spec: Table, purpose: str, place: Place | None) -> Readings:
    for name in spec.units.keys() - {*RANGES, *spec.columns}:
        raise InputError(f"`units`: there is no variable '{name}'. {nearest(name, RANGES)}")
    sheets, wanted = files.sheets, spec.station
    if wanted and key(wanted) != "nearest" and not station_called(wanted, _about(sheets)):
        sheets, spec = _station_elsewhere(sheets, spec, wanted)
    parts, passed_over = _with_sources(sheets, spec, purpose)
    about = _about([part.timed for part in parts]).loc[_stations_with_rows(parts)]
    distances = distances_km(about, place)
    for station in _candidates(about, distances, spec, is_grid=sheets[0].sheet.gridded):
        own = [
            Part(timed.only((timed.stations.of_rows == station).to_numpy()), sources)
            for timed, sources in parts
        ]
        readings = station_readings([part for part in own if len(part.timed.sheet.body)], spec)
        if readings.table.drop(columns="end", errors="ignore").notna().any(axis=None):
            break
    else:
        counts = "; ".join(
            f"{name}: {spell_counts(tally)}" for name, tally in readings.counts.items()
        )
        raise InputError(
            f"no row has a valid value ({counts or 'none has a time'}). Check `columns`."
        )
    skipped = [f"Passed over {reason}" for reason in (*files.passed_over, *passed_over)]
    return replace(
        readings,
        station=station or wanted or "",
        distance_km=None if np.isnan(distances[station]) else float(distances[station]),
        notes=(
            *readings.notes,
            *skipped[:3],
            *[f"Passed over {len(skipped) - 3:,} more files."] * (len(skipped) > 3),
        ),
    )


def _about(sheets: list[TimedSheet]) -> pd.DataFrame:
    return (
        pd.concat([timed.stations.about for timed in sheets]).groupby(level=0, sort=False).first()
    )


def _station_elsewhere(
    sheets: list[TimedSheet], spec: Table, station: str
) -> tuple[list[TimedSheet], Table]:
    """A station that is none of those known may head a column, or be in an unknown one."""
    wanted, found = station_key(station), []
    for timed in sheets:
        sheet = timed.sheet
        for column, cells in sheet.body.items():
            texts = [text for text in cells.cat.categories[:10_000] if station_key(text) == wanted]
            if (
                wanted in map(station_key, [sheet.header[column], *captions(sheet, column)])
                and len(sheet.header) > 2
            ):
                return sheets, spec.model_copy(
                    update={
                        "station": None,
                        "columns": {"pm25": label(sheet, column), **spec.columns},
                    }
                )
            is_a_name = len(wanted) > 4 or not wanted.isdigit()  # and not just any reading
            if texts and is_a_name and cells.isin(texts).sum() > 1:
                found.append(timed.only(cells.isin(texts).to_numpy()))
                break
    if found:
        return found, spec.model_copy(update={"station": None})
    if known := list(filter(None, spell_stations(_about(sheets)))):
        raise InputError(
            f"`station` '{station}' is none of its stations. {nearest(station, known)}"
        )
    raise InputError(
        f"`station` '{station}' matches nothing: gpupm knows no column of stations in it. "
        "Name that column in `columns: {station: NAME}`, or remove `station`."
    )


def _with_sources(
    sheets: list[TimedSheet], spec: Table, purpose: str
) -> tuple[list[Part], list[NoTable]]:
    parts, passed_over = [], []
    for timed in sheets:
        try:
            with naming(timed.sheet.name if len(sheets) > 1 else ""):
                parts.append(
                    Part(timed, find_sources(timed.sheet, spec, purpose, timed.times.rows["wall"]))
                )
        except NoTable as reason:
            passed_over.append(reason)
    if not parts:
        raise passed_over[0]
    return parts, passed_over


def _stations_with_rows(parts: list[Part]) -> list[str]:
    found = []
    for timed, sources in parts:
        rows = np.any([source.rows(timed.sheet) for source in sources.values()], axis=0)
        has_time = timed.times.rows["wall"].notna().to_numpy()
        found += list(
            timed.stations.of_rows[rows & has_time if (rows & has_time).any() else rows].unique()
        )
    if not found:
        raise NoTable("none of its rows has what is needed. Check `station` and `where`.")
    return list(dict.fromkeys(found))


def _candidates(
    about: pd.DataFrame, distances: pd.Series, spec: Table, is_grid: bool
) -> Iterator[str]:
    """The stations to try, until one has a valid value."""
    names = pd.Series(spell_stations(about), about.index)
    if key(spec.station or "") == "nearest" or (is_grid and distances.notna().any()):
        if distances.isna().all():
            raise InputError(
                "`station: nearest` needs latitude and longitude, for the camera and in the table. "
                "Name the station, or remove `station`."
            )
        for station, distance in distances.dropna().sort_values(kind="stable").items():
            if distance > spec.max_distance_km:
                name = names[station] or "a point of its grid"
                raise InputError(
                    f"the nearest with readings, {name}, is {distance:.1f} km away, "
                    f"beyond `max_distance_km: {spec.max_distance_km:g}`."
                )
            yield station
        return
    found = station_called(spec.station, about) if spec.station else list(about.index)
    if not found:
        raise InputError(
            f"`station` '{spec.station}' has no such rows. These have: {listing(names)}."
        )
    if len(found) > 1:
        by_place = ", or `nearest`" * bool(about["latitude"].notna().any())
        raise InputError(
            f"it holds several stations: {listing(names[found])}. "
            f"Set `station` to one, as in {option('station', max(found, key=bool))}{by_place}."
        )
    yield found[0]
