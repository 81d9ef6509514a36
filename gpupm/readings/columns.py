"""What a column's name means, and which column a name means."""

import re
from functools import lru_cache
from typing import NamedTuple

from ..errors import InputError, NoTable, listing, nearest
from ..job.settings import Table
from ..parsing.sheets import Sheet
from . import agencies
from .agencies import (
    DAILY_MEAN,
    NOT_PM25,
    PM25,
    ROLES,
    RUNNING_MEAN,
    TIME_WORDS,
    VARIABLES,
    Format,
    key,
)
from .units import BRACKETS, conversion, unit_in

TIME_PARTS = ("year", "month", "day", "hour", "minute", "second")


class Meaning(NamedTuple):
    variable: str
    rank: int  # among that variable's names; the lowest is the best
    unit: str  # as the name implies; empty if it does not


def format_of(sheet: Sheet) -> Format:
    if sheet.gridded:
        return agencies.GRID
    if any("utcoffsetseconds" in map(key, row) for row in sheet.titles):
        return agencies.OPEN_METEO
    places = {key(name): place for place, name in enumerate(sheet.header)}
    parts = (part for name in sheet.header for part in (bare(name), *re.findall(BRACKETS, name)))
    names = {*places, *map(key, parts)}

    def fits(kind: Format) -> bool:
        if not (names.issuperset(kind.signature) and re.match(kind.line, sheet.line)):
            return False
        return all(
            name in places and sheet.body[places[name]].cat.categories.str.fullmatch(pattern).all()
            for name, pattern in kind.cells.items()
        )

    return next(filter(fits, agencies.FORMATS), agencies.PLAIN)


def bare(name: str) -> str:
    """Without what is in brackets."""
    return re.sub(BRACKETS, "", name).strip()


def time_words(name: str) -> set[str]:
    """The words of a time column's name; none if it is not one."""
    letters = key(bare(name))
    words = TIME_WORDS.findall(letters)
    if not words or "".join(words) != letters or letters in ("at", "de"):
        return set()
    return {*words, *re.findall("[a-z]+", " ".join(re.findall(BRACKETS, name)).lower())}


@lru_cache(maxsize=4096)
def recognise(name: str) -> Meaning | None:
    if len(name) > 200:
        return None
    pieces = re.split(r"([\s_,]+)", bare(name))
    # The name may end in its unit, as temp_f and wind_speed_km_h do.
    cuts = [(key("".join(pieces[:i])), "".join(pieces[i:])) for i in range(len(pieces), 0, -2)]
    for variable, known in VARIABLES.items():
        names = dict(each.partition(":")[::2] for each in known.split())
        for stem, tail in cuts:
            if stem in names and (not tail or conversion(variable, tail)):
                return Meaning(
                    variable, list(names).index(stem), unit_in(name, variable) or names[stem]
                )
        if variable == "pm25" and PM25.search(key(name)) and not NOT_PM25.search(key(name)):
            smoothed = RUNNING_MEAN.search(key(name)) or DAILY_MEAN.search(key(name))
            return Meaning(variable, len(names) * bool(smoothed), unit_in(name, variable))
    return None


def header_score(row: list[str], spec: Table) -> float:
    """Under 1 unless the row names a time, or a column that the user did."""
    cells = {cell for cell in row[:200] if 0 < len(cell) < 100}
    roles, parts = (
        " ".join(ROLES.values()).split(),
        " ".join(map(ROLES.__getitem__, TIME_PARTS)).split(),
    )
    known = sum(bool(key(c) in roles or time_words(c) or recognise(c)) for c in cells)
    given = len(
        {key(name) for name in (*spec.columns.values(), *spec.where)} & set(map(key, cells))
    )
    if given or any(time_words(cell) or key(cell) in parts for cell in cells):
        return 1 + known + 3 * given
    return known / (known + 1)


def label(sheet: Sheet, column: int) -> str:
    """A column's name, numbered if others have it too."""
    name = sheet.header[column]
    return (
        f"{name} #{sheet.header[: column + 1].count(name)}"
        if sheet.header.count(name) > 1
        else name
    )


def columns_called(sheet: Sheet, name: str) -> list[int]:
    """Spelt exactly or, failing that, loosely."""
    labels = [label(sheet, column) for column in range(len(sheet.header))]
    for titles, same in ((labels, str), (sheet.header, key), (map(bare, sheet.header), key)):
        if found := [i for i, title in enumerate(titles) if same(title) == same(name) != ""]:
            return found
    return []


def named(sheet: Sheet, name: str, job_key: str = "columns") -> int:
    """The column that the user names."""
    found = columns_called(sheet, name) or columns_called(sheet, bare(name))
    if len(found) > 1:
        choices = listing(f"'{label(sheet, column)}'" for column in found)
        raise InputError(
            f"`{job_key}`: several columns are named '{name}'. Choose from: {choices}."
        )
    if not found:
        raise NoTable(f"`{job_key}`: there is no column '{name}'. {nearest(name, sheet.header)}")
    return found[0]


def role(sheet: Sheet, spec: Table, name: str) -> int | None:
    """The column that has one of agencies.ROLES."""
    if name in spec.columns:
        return named(sheet, spec.columns[name])
    keys = [key(bare(title)) for title in sheet.header]
    return next((keys.index(each) for each in ROLES[name].split() if each in keys), None)


def captions(sheet: Sheet, column: int) -> list[str]:
    """What the rows around the header say of a column, nearest first."""
    return [row[column] for row in reversed(sheet.titles) if column < len(row) and row[column]]
