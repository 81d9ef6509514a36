"""Which column holds what, from the header, the format and the user's `columns`."""

import re
from dataclasses import dataclass

import pandas as pd

from ..errors import InputError, listing, nearest
from ..job.settings import Table
from ..parsing.sheets import Sheet
from . import agencies
from .agencies import FLAG, NOT_PM25, PM25, ROLES, TIME_WORDS, VARIABLES, Format, key
from .cell_values import conversion

TIME_PARTS = ("year", "month", "day", "hour", "minute", "second")
NOT_VARIABLES = (*ROLES, *TIME_PARTS, "time", "date", "flag")
_BRACKETS = r"[(\[\uff08]([^)\]\uff09]*)[)\]\uff09]"


@dataclass(frozen=True)
class Source:
    """Where one variable's values are."""

    column: int
    label: str  # what the file calls it
    unit: str  # as its name implies; empty if it does not
    rows: pd.Series | None = None  # in a table with a row for each parameter


def format_of(sheet: Sheet) -> Format:
    if any("utcoffsetseconds" in map(key, row) for row in sheet.titles):
        return agencies.OPEN_METEO
    names = {key(part) for name in sheet.header for part in (name, *re.findall(_BRACKETS, name))}
    return next((f for f in agencies.FORMATS if names.issuperset(f.signature)), agencies.PLAIN)


def time_words(name: str) -> list[str]:
    """The words of a time column's name; none if it is not one."""
    bare = key(re.sub(_BRACKETS, "", name))
    words = TIME_WORDS.findall(bare)
    if "".join(words) != bare:
        return []
    return words + [
        w for part in re.findall(_BRACKETS, name) for w in re.findall("[a-z]+", part.lower())
    ]


def recognise(name: str) -> tuple[str, int, str] | None:
    """The variable that a name means, the name's rank among that variable's, and its unit."""
    bare = re.sub(_BRACKETS, "", name).strip()
    pieces = re.split(r"([\s_,]+)", bare)
    # Its unit may be in brackets, or be its last words, as in temp_f or wind_speed_km_h.
    readings = [("".join(pieces[:i]), "".join(pieces[i:])) for i in range(len(pieces), 0, -2)]
    for variable, known in VARIABLES.items():
        names = dict(each.partition(":")[::2] for each in known.split())
        units = [*re.findall(_BRACKETS, name), *(tail for _, tail in reversed(readings))]
        unit = next((u for u in units if conversion(variable, u)), "")
        for stem, tail in readings:
            if key(stem) in names and (not tail or conversion(variable, tail)):
                return variable, list(names).index(key(stem)), unit or names[key(stem)]
        if variable == "pm25" and PM25.search(key(name)) and not NOT_PM25.search(key(name)):
            return variable, 0, unit
    return None


def header_score(row: list[str], spec: Table) -> int:
    known = {key(name) for name in spec.columns.values()} | {
        *TIME_PARTS,
        *" ".join(ROLES.values()).split(),
    }
    cells = [cell for cell in row[:200] if 0 < len(cell) < 100]
    timed = any(time_words(c) or key(c) in TIME_PARTS or c in spec.columns.values() for c in cells)
    return timed * sum(bool(key(c) in known or time_words(c) or recognise(c)) for c in cells)


def named(sheet: Sheet, name: str, ours: str) -> int:
    """The column that the user's `columns` names."""
    for same in (str, key, lambda text: key(re.sub(_BRACKETS, "", text))):
        found = [i for i, title in enumerate(sheet.header) if same(title) == same(name)]
        if len(found) == 1:
            return found[0]
        if found:
            raise InputError(
                f"`columns`: {len(found)} columns are named '{name}'. Rename all but one."
            )
    raise InputError(
        f"`columns`: there is no column '{name}' for {ours}. {nearest(name, sheet.header)}"
    )


def role(sheet: Sheet, spec: Table, name: str) -> int | None:
    """The column that has one of agencies.ROLES, or holds one part of the time."""
    if name in spec.columns:
        return named(sheet, spec.columns[name], name)
    keys = [
        key(re.sub(_BRACKETS, "", title) if name == "value" else title) for title in sheet.header
    ]
    return next((keys.index(each) for each in ROLES.get(name, name).split() if each in keys), None)


def sources(sheet: Sheet, spec: Table, purpose: str) -> dict[str, Source]:
    """Each variable that the sheet has and `purpose` (pm25, weather or any) needs."""
    parameter, value = role(sheet, spec, "parameter"), role(sheet, spec, "value")
    long = parameter is not None and value is not None
    labels = list(sheet.body[parameter].cat.categories) if long else sheet.header

    def source(index: int, variable: str, unit: str) -> Source:
        title = sheet.header[value if long and value is not None else index]
        unit = unit or next(
            (u for u in re.findall(_BRACKETS, title) if conversion(variable, u)), ""
        )
        if long and value is not None:
            return Source(value, labels[index], unit, sheet.body[parameter] == labels[index])
        return Source(index, labels[index], unit)

    def wanted(variable: str) -> bool:
        return purpose == "any" or (purpose == "pm25") == (variable == "pm25")

    found, taken = {}, set()
    for variable, name in spec.columns.items():
        if variable in NOT_VARIABLES:
            continue
        if long and key(name) not in map(key, labels):  # it names the column of values
            value = named(sheet, name, variable)
            continue
        index = (
            [key(label) for label in labels].index(key(name))
            if long
            else named(sheet, name, variable)
        )
        taken.add(index)
        if wanted(variable):
            meaning = recognise(labels[index])
            found[variable] = source(
                index, variable, meaning[2] if meaning and meaning[0] == variable else ""
            )
    candidates: dict[str, list[tuple[int, int, str]]] = {}
    for index, label in enumerate(labels):
        if index not in taken and (meaning := recognise(label)):
            candidates.setdefault(meaning[0], []).append((meaning[1], index, meaning[2]))
    if "pm25" not in candidates:  # as in PM_Jingan, PM_Xuhui
        places = [(0, i, "") for i, label in enumerate(labels) if re.match(r"(?i)pm[_ ]\D", label)]
        candidates |= {"pm25": places} if len(places) > 1 else {}
    for variable, options in candidates.items():
        if variable in found or not wanted(variable):
            continue
        best = [option for option in options if option[0] == min(options)[0]]
        if len(best) > 1:
            raise InputError(
                f"several columns could be {variable}: {listing(labels[b[1]] for b in best)}. "
                f"Choose one, as in `columns: {{{variable}: {labels[best[0][1]]}}}`."
            )
        found[variable] = source(best[0][1], variable, best[0][2])
    if long and "pm25" in found and labels[0].isdigit():  # AQS: either kind of monitor will do
        rows = sheet.body[parameter].isin(("88101", "88502"))
        found["pm25"] = (
            found["pm25"]
            if "pm25" in spec.columns
            else Source(found["pm25"].column, "88101", "", rows)
        )
    if not found and purpose == "pm25" and value is not None and not long:
        found["pm25"] = source(value, "pm25", "")
    if not found and not long:
        raise nothing_found(purpose, labels)
    return found


def nothing_found(purpose: str, labels: list[str]) -> InputError:
    what, ours = ("weather", "humidity") if purpose == "weather" else ("PM2.5", "pm25")
    return InputError(
        f"found no {what} among: {listing(filter(None, labels), 30)}. "
        f"If it goes by another name, give that in `columns: {{{ours}: NAME}}`."
    )


def flag_column(sheet: Sheet, spec: Table, variable: str, column: int) -> int | None:
    """The column that says whether a variable's values are valid."""
    if "flag" in spec.columns:
        return named(sheet, spec.columns["flag"], "flag")
    flags = {i: m[1] for i, title in enumerate(sheet.header) if (m := FLAG.fullmatch(key(title)))}
    for index, stem in flags.items():
        if stem and (stem == key(sheet.header[column]) or (recognise(stem) or [""])[0] == variable):
            return index
    bare = [index for index, stem in flags.items() if stem in ("", "data")]
    return bare[0] if len(bare) == 1 else column + 1 if column + 1 in bare else None
