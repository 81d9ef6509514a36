"""A sheet with each row's time and station: all that does not depend on which station is wanted."""

import re
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ..errors import InputError, NoTable, listing, nearest
from ..job.settings import Table
from ..parsing.sheets import Sheet
from .agencies import Format, key
from .columns import format_of, named
from .row_times import Times, read_times
from .stations import Stations, read_stations

_AN_HOUR = re.compile(r"(?i)(monitorvalue|hour|hr|h|v)?[ _]?(\d\d?)(?::00)*(?://.*)?")


@dataclass(frozen=True)
class TimedSheet:
    sheet: Sheet  # its titles also have the rows between the header and the data, such as units
    kind: Format
    times: Times
    stations: Stations

    def only(self, rows: np.ndarray) -> Self:
        if rows.all():
            return self
        return replace(
            self,
            sheet=replace(self.sheet, body=self.sheet.body[rows]),
            times=replace(self.times, rows=self.times.rows[rows]),
            stations=replace(self.stations, of_rows=self.stations.of_rows[rows]),
        )


def with_times(sheet: Sheet, spec: Table) -> TimedSheet:
    kind = format_of(sheet)
    sheet = _hours_to_rows(sheet)
    if sheet.body.empty:
        raise NoTable("it has a header and no rows.")
    times = read_times(sheet, spec, kind)
    _refuse_second_table(sheet, times)
    below = sheet.body[: min(times.rows["wall"].notna().argmax(), 4)].to_numpy().tolist()
    sheet = replace(sheet, titles=sheet.titles + below[::-1])
    timed = TimedSheet(sheet, kind, times, read_stations(sheet, spec, kind))
    for name, texts in spec.where.items():
        cells = timed.sheet.body[named(sheet, name, "where")]
        wanted = {text.casefold() for text in texts}
        rows = cells.isin([text for text in cells.cat.categories if text.casefold() in wanted])
        if not rows.any():
            raise NoTable(
                f"`where`: no row has {name} {listing(texts)}. {nearest(texts[0], cells.unique())}"
            )
        timed = timed.only(rows.to_numpy())
    return timed


def _hours_to_rows(sheet: Sheet) -> Sheet:
    """Turn a column for each hour into `hour` and `value` columns, and V01 to V24 into `valid`."""
    hours: dict[str, dict[int, str]] = {"value": {}, "valid": {}}
    for column, name in enumerate(sheet.header):
        if match := _AN_HOUR.fullmatch(name):
            hours["valid" if match[1] in ("v", "V") else "value"][column] = match[2]
    hours = {name: columns for name, columns in hours.items() if len(columns) == 24}
    if "value" not in hours or max(map(int, hours["value"].values())) > 24:
        return sheet
    others = [
        c for c in range(len(sheet.header)) if all(c not in group for group in hours.values())
    ]
    body = sheet.body[others].take(np.arange(len(sheet.body)).repeat(24))
    body["hour"] = np.tile(list(hours["value"].values()), len(sheet.body))
    for name, columns in hours.items():
        body[name] = sheet.body[list(columns)].to_numpy().ravel()
    body = body.astype("category").set_axis(range(body.shape[1]), axis=1)
    # Lines repeat now, and an index must not: the fraction keeps them apart.
    body.index = body.index + np.tile(np.arange(24) / 100, len(sheet.body))
    return replace(sheet, header=[*(sheet.header[c] for c in others), "hour", *hours], body=body)


def _refuse_second_table(sheet: Sheet, times: Times) -> None:
    """A repeated header is harmless; a different one would put values under the wrong name."""
    column, wall = times.columns[0], times.rows["wall"]
    untimed = sheet.body[wall.isna()]
    is_header = untimed[column].astype("str").str.lower() == sheet.header[column].lower()
    headers = untimed[is_header].drop_duplicates()
    for line, *cells in headers.itertuples():
        pairs = zip(cells, sheet.header, strict=True)
        differs = any(key(a) != key(b) for a, b in pairs if b not in ("hour", "value", "valid"))
        if differs and sheet.header[column] and wall.loc[line:].notna().any():
            raise InputError(
                f"line {int(line)} begins a second table. Save each in a file of its own."
            )
