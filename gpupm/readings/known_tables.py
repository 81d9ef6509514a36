"""Reading a new weather file as its model's job read the table that it resembles."""

import os
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, Self

from ..compute.digests import digest
from ..errors import InputError
from ..feature_names import WEATHER
from ..job.settings import Table
from ..job.site import Site
from ..privacy import shown
from .cell_values import RANGES
from .station_table import Readings
from .table_reader import Tables, table_spec

_CLOCK = ("timezone", "stamp")


@dataclass(frozen=True)
class KnownTables:
    """How a job read its tables. Each list has an item for each weather table."""

    pm25_options: dict[str, Any] = field(default_factory=dict)
    weather_options: list[dict[str, Any]] = field(default_factory=list)
    weather_variables: list[list[str]] = field(default_factory=list)
    # Digests of its header and of its file's name. A model from 0.1.0 has none.
    weather_marks: list[list[str]] = field(default_factory=list)

    @classmethod
    def of(cls, pm25: Table, weather: Sequence[Table], read: Sequence[Readings]) -> Self:
        return cls(
            pm25.options,
            [table.options for table in weather],
            [_variables(readings) for readings in read],
            [_marks(table, readings) for table, readings in zip(weather, read, strict=True)],
        )

    @property
    def predictors(self) -> list[str]:
        """The user's own."""
        return [name for names in self.weather_variables for name in names if name not in WEATHER]


def _variables(readings: Readings) -> list[str]:
    return list(readings.table.columns.drop("end"))


def _marks(table: Table, readings: Readings) -> list[str]:
    return [readings.header, digest([os.path.basename(shown(p).rstrip("/")) for p in table.path])]


def read_as_known(
    file: Any, site: Site, known: KnownTables, overrides: Mapping[str, Any]
) -> list[tuple[int, Readings]]:
    """With the place of each of the job's tables that it stands for. It is read on one clock."""

    def read(options: Mapping[str, Any]) -> Readings:
        return Tables().read(table_spec(file, {**options, **overrides}), "weather", site.place)

    def attempts(choices: Iterable[Mapping[str, Any]]) -> dict[int, Readings]:
        found = {}
        for place, options in enumerate(choices):
            with suppress(InputError):
                found[place] = read(options)
        return found

    spec, tables = table_spec(file, {}), known.weather_options or [{}]
    if alike := _most_alike(attempts(tables), spec, known):
        _require_one_clock(spec, alike.values())
        return [next(iter(alike.items()))]
    # It is none of them, or it holds what several did, and so needs all their units.
    units = {n: u for options in tables for n, u in options.get("units", {}).items() if n in RANGES}
    shared = [{k: options[k] for k in (*_CLOCK, "dayfirst") if k in options} for options in tables]
    merged = attempts(options | {"units": units | options.get("units", {})} for options in tables)
    plain = (
        attempts(options | {"units": units} for options in shared)
        if not merged or len(tables) > 1
        else {}
    )
    if not merged and not plain:
        return [(0, read(tables[0]))]  # for its error
    _require_one_clock(spec, [*merged.values(), *plain.values()])
    return [*merged.items(), *((len(tables), readings) for readings in plain.values())]


def _most_alike(
    attempts: dict[int, Readings], spec: Table, known: KnownTables
) -> dict[int, Readings]:
    """The job's tables with the same header or, failing that, the same variables; and of several,
    those with the `timezone` that it was given, or else with the same file name."""

    def with_mark(among: dict[int, Readings], which: int) -> dict[int, Readings]:
        marks = dict(enumerate(known.weather_marks))
        return {
            p: r
            for p, r in among.items()
            if p in marks and marks[p][which] == _marks(spec, r)[which]
        }

    variables = dict(enumerate(map(set, known.weather_variables)))
    alike = with_mark(attempts, 0)
    alike = alike or {p: r for p, r in attempts.items() if set(_variables(r)) == variables.get(p)}
    told = {
        p: r
        for p, r in alike.items()
        if spec.timezone and known.weather_options[p].get("timezone") == spec.timezone
    }
    return told or with_mark(alike, 1) or alike


def _require_one_clock(spec: Table, readings: Iterable[Readings]) -> None:
    if len({each.table.index[0] for each in readings}) > 1:
        example = f"{{path: '{shown(spec.path[0])}', timezone: UTC, stamp: start}}"
        raise InputError(
            f"{shown(spec.path[0])} could be any of several of the job's weather tables, "
            "which differ in `timezone` or `stamp`. "
            f'Give its own in place of the path, as in "{example}".'
        )
