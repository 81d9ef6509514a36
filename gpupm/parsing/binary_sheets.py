"""Workbooks and Parquet files."""

import io
from collections.abc import Callable

import pandas as pd
import pyarrow as pa

from ..errors import InputError, NoTable, listing, nearest
from .headers import find_header, no_header
from .sheets import HEAD_ROWS, Hints, Sheet, body_of, check_width


def workbook_sheets(name: str, data: bytes, hints: Hints) -> list[Sheet]:
    from python_calamine import CalamineError

    try:
        book = pd.ExcelFile(io.BytesIO(data), engine="calamine")
        if hints.sheet and hints.sheet not in book.sheet_names:
            advice = nearest(hints.sheet, book.sheet_names)
            raise InputError(f"{name} has no `sheet` '{hints.sheet}'. {advice}")
        wanted = hints.sheet and [hints.sheet]
        grids = pd.read_excel(book, wanted, header=None, dtype=object, na_filter=False)
    except CalamineError as error:
        raise InputError(f"{name} cannot be read as a spreadsheet: {error}.") from None
    sheets, opening = {}, ""
    for title, grid in grids.items():
        check_width(name, grid.shape[1])
        rows = [[str(cell).strip() for cell in row] for row in grid.to_numpy().tolist()]
        opening = opening or next((",".join(row) for row in rows if any(row)), "")
        if (heading := find_header(rows[:HEAD_ROWS], hints)).score:
            width, below = len(heading.names), rows[heading.first :]
            columns = [pa.array([row[i] for row in below], pa.string()) for i in range(width)]
            body = body_of([columns], width, heading.first + 1)
            sheets[title] = Sheet(f"{name}, sheet {title}", heading.titles, heading.names, body)
    # A sheet of notes may look a little like a table.
    found = {title: s for title, s in sheets.items() if hints.score(s.header) >= 1} or sheets
    if not found:
        raise no_header(name, opening, hints)
    if len({tuple(sheet.header) for sheet in found.values()}) > 1:
        raise InputError(f"{name} holds different tables. Set `sheet` to one of: {listing(found)}.")
    return list(found.values())


def parquet_sheet(name: str, data: bytes, check_size: Callable[[int], None]) -> Sheet:
    import pyarrow.parquet as pq

    try:
        about = pq.read_metadata(io.BytesIO(data))
        check_width(name, about.num_columns)
        groups = [about.row_group(index) for index in range(about.num_row_groups)]
        check_size(max(about.num_rows * about.num_columns, sum(g.total_byte_size for g in groups)))
        table = pq.read_table(io.BytesIO(data))
        header, columns = [], []
        for title, column in zip(table.column_names, table.columns, strict=True):
            is_index = pa.types.is_timestamp(column.type) and title.startswith("__index")
            if not (pa.types.is_nested(column.type) or pa.types.is_binary(column.type)):
                header.append("time" if is_index else title)
                columns.append(column)
        if not columns:
            raise NoTable(f"{name} is empty.")
        return Sheet(name, [], header, body_of([columns], len(columns), 1))
    except pa.ArrowException as error:
        raise InputError(f"{name} cannot be read as Parquet: {error}") from None
