"""CSV and its kin."""

import csv
import io
import re
from dataclasses import replace
from typing import IO

import pandas as pd
import pyarrow as pa

from ..errors import InputError
from .charsets import encoding_of
from .headers import Heading, find_header, no_header
from .sheets import HEAD_ROWS, MAX_COLUMNS, Hints, Row, Sheet, body_of, check_width

_SEPARATORS = ",;\t| "
_LONGEST_LINE = 100_000
_CHUNK_CELLS = 4_000_000
_CELLS_A_BYTE = 20  # a cell takes a byte at least, unless its row stops short


def text_sheet(name: str, data: bytes, hints: Hints) -> Sheet:
    encoding = hints.encoding or encoding_of(data)
    try:
        return _sheet(name, data, encoding, hints)
    except UnicodeError:
        raise InputError(
            f"{name} is not {encoding} text. Set `encoding`, or save it as UTF-8."
        ) from None


def _sheet(name: str, data: bytes, encoding: str, hints: Hints) -> Sheet:
    stream = io.TextIOWrapper(io.BytesIO(data), encoding)
    lines = [stream.readline(_LONGEST_LINE) for _ in range(HEAD_ROWS)]
    lines = [line.lstrip("\ufeff").replace("\0", "").rstrip("\n") for line in lines if line]
    opening = next((line for line in lines if line.strip()), "")
    for pattern, names in hints.headerless.items():
        if hints.header is None and re.match(pattern, opening):
            hints = replace(hints, header=names)
    separator, rows, heading = _split(lines, hints)
    if not heading.score:
        raise no_header(name, opening, hints)
    width = max(map(len, [heading.names, *rows[heading.first :]])) + 1
    check_width(name, width)
    if width * max(data.count(b"\n"), data.count(b"\r")) > _CELLS_A_BYTE * len(data) + 10**7:
        raise InputError(f"{name} is nearly all empty lines. Is it a table of readings?")
    stream.seek(0)
    for _ in range(heading.first):
        stream.readline(_LONGEST_LINE)
    body = _body(name, stream, separator, width, heading.first)
    _refuse_spilt_cells(name, body, len(heading.names))
    line = opening if isinstance(hints.header, tuple) else lines[heading.first - 1]
    return Sheet(
        name, heading.titles, heading.names, body.iloc[:, : len(heading.names)], separator, line
    )


def _split(lines: list[str], hints: Hints) -> tuple[str, list[Row], Heading]:
    """By the separator that gives the best header."""
    tried = []
    for separator in _SEPARATORS:
        # Line by line, so that a stray quote in a title cannot swallow the header.
        readers = (csv.reader([line], delimiter=separator, skipinitialspace=True) for line in lines)
        rows = [[cell.strip() for cell in next(reader)][: MAX_COLUMNS + 1] for reader in readers]
        heading = find_header(rows, hints)
        divides = heading.score > 0 and len(heading.names) > 1
        # A space is the separator only if nothing else is: names hold spaces too.
        rank = (divides and separator != " ", divides, heading.score)
        tried.append((rank, separator, rows, heading))
    return max(tried, key=lambda each: each[0])[1:]


def _body(name: str, stream: IO[str], separator: str, width: int, above: int) -> pd.DataFrame:
    try:
        chunks = pd.read_csv(
            stream,
            sep=separator,
            names=range(width),
            dtype="str",
            chunksize=_CHUNK_CELLS // width,
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=True,
            index_col=False,
        )
        return body_of(([pa.array(chunk[c]) for c in chunk] for chunk in chunks), width, above + 1)
    except pd.errors.ParserError as error:
        place = re.search(r"(?:line|row) (\d+)", str(error))
        line = f", near line {int(place[1]) + above}" if place else ""
        raise InputError(
            f"{name}{line}: a row has too many cells, or a quote is not closed."
        ) from None


def _refuse_spilt_cells(name: str, body: pd.DataFrame, named: int) -> None:
    is_data = body[0].str.match(r"\d") | body[named - 1].str.fullmatch(r"-?\d+")
    if (spill := (body.iloc[:, named:] != "").any(axis=1) & is_data).any():
        raise InputError(
            f"{name}, line {spill.idxmax()}: more cells than the header has. "
            "If numbers have decimal commas, save the table with semicolons between the cells."
        )
