"""Which of a file's first rows is its header."""

import re
from typing import NamedTuple

from ..errors import NoTable
from .sheets import Hints, Row

_DATE = re.compile(r"\W{0,2}(\d{1,4}[-/.]\w{1,9}[-/.]\d{1,4}|(19|20)\d{6,12})([ T_,].*)?\W?")
_NUMBER = re.compile(r"[-+]?\d[\d.,:]*")
_REACH = 4  # rows of units and the like that may come between a header and its data


class Heading(NamedTuple):
    score: float  # 0 if no header was found
    titles: list[Row]
    names: Row
    first: int  # the place of the first row under it


def find_header(rows: list[Row], hints: Hints) -> Heading:
    if isinstance(hints.header, int):
        names = rows[hints.header - 1] if hints.header <= len(rows) else []
        score = hints.score(names) + sum(map(bool, names))
        return Heading(score, rows[: hints.header - 1], names, hints.header)
    if hints.header:
        return _given_names(rows, list(hints.header))
    best = Heading(0, [], [], 0)
    filled = [place for place, row in enumerate(rows) if any(row)]
    is_data = [_is_data(rows[place]) for place in filled]
    for index, place in enumerate(filled):
        names = _with_row_above(rows, place)
        if _has_date(names) or _NUMBER.fullmatch(next(filter(None, names))):
            continue
        score, below = hints.score(names), is_data[index + 1 : index + 1 + _REACH]
        # A row that names no time is a header only by standing over the data.
        if score < 1 and (is_data[index] or not any(below) or sum(map(bool, names)) < 2):
            continue
        if (score := score + 0.25 * any(below[:1])) > best.score:
            best = Heading(score, rows[:place], names, place + 1)
    return best


def _given_names(rows: list[Row], names: Row) -> Heading:
    """They go over the first row of data that is as wide, but for empty cells at its end."""
    for place, row in enumerate(rows):
        is_as_wide = len(row) >= len(names) and not any(row[len(names) :])
        if is_as_wide and (_is_data(row) or sum(cell[:1].isdigit() for cell in row) > 1):
            return Heading(1, rows[:place], names, place)
    return Heading(0, [], [], 0)


def _with_row_above(rows: list[Row], place: int) -> Row:
    """A header may be on two lines, each empty where the other is filled."""
    row, above = rows[place], rows[place - 1]
    if place and [bool(cell) for cell in above] == [not cell for cell in row] and not above[0]:
        return [upper or lower for upper, lower in zip(above, row, strict=True)]
    return row


def _has_date(row: Row) -> bool:
    return any(_DATE.fullmatch(cell) for cell in row if len(cell) < 50)


def _is_data(row: Row) -> bool:
    numbers = sum(bool(_NUMBER.fullmatch(cell)) for cell in row)
    return _has_date(row) or (numbers > 0 and 2 * numbers >= sum(map(bool, row)))


def no_header(name: str, first_row: str, hints: Hints) -> NoTable:
    if not first_row:
        return NoTable(f"{name} is empty.")
    begins = f"It begins {first_row[:80]!r}."
    if isinstance(hints.header, int):
        return NoTable(f"{name}: `header` is row {hints.header}, which names nothing. {begins}")
    if hints.header:
        return NoTable(
            f"{name}: no row has the {len(hints.header)} cells that `header` names. {begins}"
        )
    return NoTable(
        f"{name}: found no header row that names a table's columns. {begins} "
        "Set `header` to that row's number or, if there is none, to a list of the columns' names."
    )
