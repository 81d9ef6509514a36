"""Where each variable's values are: in a column of its own, or in rows of a column of values."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..errors import InputError, NoTable, listing, option
from ..job.settings import Table
from ..parsing.sheets import Sheet
from .agencies import AN_INDEX, OTHER_POLLUTANTS, PM25, ROLES, key
from .columns import label, named, recognise, role
from .units import unit_in

NOT_VARIABLES = (*ROLES, "time", "date", "end", "flag")
_AQS_PM25 = ("88101", "88502")  # two kinds of monitor; either will do


@dataclass(frozen=True)
class Source:
    column: int
    label: str  # what the file calls it
    unit: str  # as its names imply; empty if they do not
    # In a table with a row for each parameter: the column that says which, and this one's names.
    parameter: int | None = None
    names: tuple[str, ...] = ()

    def rows(self, sheet: Sheet) -> np.ndarray:
        if self.parameter is None:
            return np.ones(len(sheet.body), bool)
        return sheet.body[self.parameter].isin(self.names).to_numpy()


@dataclass(frozen=True)
class _Wanted:
    purpose: str
    but: list[str]  # what the user has set to `none`

    def __contains__(self, variable: str) -> bool:
        suits = self.purpose == "any" or (self.purpose == "pm25") == (variable == "pm25")
        return suits and variable not in self.but


def find_sources(sheet: Sheet, spec: Table, purpose: str, wall: pd.Series) -> dict[str, Source]:
    """Each variable that the sheet has and `purpose` (pm25, weather or any) needs."""
    given = {name: title for name, title in spec.columns.items() if name not in NOT_VARIABLES}
    unwanted = [name for name, title in given.items() if title.lower() == "none"]
    given = {name: title for name, title in given.items() if name not in unwanted}
    wanted = _Wanted(purpose, unwanted)
    parameter = _parameter_column(sheet, spec, wall)
    value = None if parameter is None else _value_column(sheet, spec, parameter, given)
    if parameter is None or value is None:
        found = _in_columns(sheet, spec, given, wanted)
    else:
        found = _in_rows(sheet, parameter, value, given, wanted)
    if "pm25" in found and AN_INDEX.search(key(found["pm25"].label)):
        raise InputError(
            f"'{found['pm25'].label}' is an index (AQI), not µg/m³. Download concentrations."
        )
    return found


def _parameter_column(sheet: Sheet, spec: Table, wall: pd.Series) -> int | None:
    """Known by its name, or else by holding pollutants' names: one, or several for each time."""
    if (column := role(sheet, spec, "parameter")) is not None:
        return column
    for column, cells in sheet.body.items():
        if len(cells.cat.categories) > 200:
            continue
        texts = list(cells[wall.notna()].unique())
        pollutants = [t for t in texts if OTHER_POLLUTANTS.fullmatch(t) or PM25.fullmatch(key(t))]
        if pollutants and (len(texts) == 1 or wall.dropna().duplicated().mean() > 0.2):
            return column
    return None


def _value_column(sheet: Sheet, spec: Table, parameter: int, given: dict[str, str]) -> int | None:
    """`columns` may name it in a variable's place. One that has a variable's own name is not it."""
    labels = set(map(key, sheet.body[parameter].cat.categories))
    for title in given.values():
        if key(title) not in labels:
            column = named(sheet, title)
            return None if recognise(sheet.header[column]) else column
    return role(sheet, spec, "value")


def _in_rows(
    sheet: Sheet, parameter: int, value: int, given: dict[str, str], wanted: _Wanted
) -> dict[str, Source]:
    labels = list(sheet.body[parameter].cat.categories)
    keys = list(map(key, labels))
    chosen = {name: keys.index(key(title)) for name, title in given.items() if key(title) in keys}
    found = {}
    for variable, place in _choose(labels, chosen, wanted).items():
        name = labels[place]
        names = _AQS_PM25 if name in _AQS_PM25 and variable not in chosen else (name,)
        unit = _unit(name, variable) or unit_in(sheet.header[value], variable)
        found[variable] = Source(value, name, unit, parameter, names)
    if not found:
        raise _nothing_found(wanted.purpose, labels)
    return found


def _in_columns(
    sheet: Sheet, spec: Table, given: dict[str, str], wanted: _Wanted
) -> dict[str, Source]:
    labels = [label(sheet, column) for column in range(len(sheet.header))]
    chosen = {variable: named(sheet, title) for variable, title in given.items()}
    places = _choose(labels, chosen, wanted, sheet.header)
    value = role(sheet, spec, "value")
    if not places and "pm25" in wanted and value is not None and not _other_pollutant(sheet, value):
        places["pm25"] = value
    if not places:
        raise _nothing_found(wanted.purpose, labels)
    return {
        variable: Source(column, labels[column], _unit(sheet.header[column], variable))
        for variable, column in places.items()
    }


def _choose(
    labels: list[str], chosen: dict[str, int], wanted: _Wanted, names: list[str] | None = None
) -> dict[str, int]:
    """For each wanted variable, the place of the label that the user chose, or that fits best."""
    candidates: dict[str, list[tuple[int, int]]] = {}
    for place, name in enumerate(names or labels):
        if place not in chosen.values() and (meaning := recognise(name)):
            candidates.setdefault(meaning.variable, []).append((meaning.rank, place))
    by_site = [(0, place) for place, name in enumerate(labels) if re.match(r"(?i)pm[_ ]\D", name)]
    if len(by_site) > 1:  # as in PM_Jingan, PM_Xuhui
        candidates.setdefault("pm25", by_site)
    places = {variable: place for variable, place in chosen.items() if variable in wanted}
    for variable, ranked in candidates.items():
        if variable not in chosen and variable in wanted:
            best = [place for rank, place in ranked if rank == min(ranked)[0]]
            if len(best) > 1:
                raise InputError(
                    f"several columns could be {variable}: {listing(labels[b] for b in best)}. "
                    f"Choose one, as in {option('columns', {variable: labels[best[0]]})}."
                )
            places[variable] = best[0]
    return places


def _unit(name: str, variable: str) -> str:
    meaning = recognise(name)
    return meaning.unit if meaning and meaning.variable == variable else unit_in(name, variable)


def _other_pollutant(sheet: Sheet, column: int) -> bool:
    """Whether a bare column of values is said to be of something else."""
    text = " ".join([sheet.header[column], *(cell for row in sheet.titles for cell in row)])
    return bool(OTHER_POLLUTANTS.search(text)) and not PM25.search(key(text))


def _nothing_found(purpose: str, labels: list[str]) -> NoTable:
    what, ours = ("weather", "humidity") if purpose == "weather" else ("PM2.5", "pm25")
    found = f"found no {what} among: {listing(filter(None, labels), 30)}."
    return NoTable(f"{found} If one of these is {what}, give it in `columns: {{{ours}: NAME}}`.")
