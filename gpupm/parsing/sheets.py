"""From a CSV, spreadsheet or Parquet file to a header and the text of the cells under it."""

import codecs
import csv
import gzip
import io
import re
import zipfile
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ..errors import InputError, listing, nearest
from .paths import BROKEN, encoding_of, find, is_hidden, open_file

MAX_BYTES = 4 * 2**30  # unpacked; a year of the whole USA's hourly PM2.5 is about 2 GB
MAX_COLUMNS = 2000
_HEAD_BYTES, _HEAD_ROWS = 2**18, 200
_TABLE = re.compile(r"\.(csv|tsv|txt|dat|xlsx?|xlsm|ods|parquet|zip|gz)$", re.I)

# How much a row looks like the header; 0 if not at all.
HeaderScore = Callable[[list[str]], float]


@dataclass(frozen=True)
class Sheet:
    name: str
    titles: list[list[str]]  # the rows above the header
    header: list[str]
    body: pd.DataFrame  # stripped text, as categories, in numbered columns; the index is the line
    separator: str = ""


@dataclass(frozen=True)
class Hints:
    """How to find a table in a file."""

    score: HeaderScore
    encoding: str | None = None
    sheet: str | None = None


def read_sheets(patterns: Iterable[str], hints: Hints) -> Iterator[Sheet]:
    """Each table in the files that `patterns` name."""
    for pattern in patterns:
        files = find(pattern)
        files = [file for file in files if len(files) == 1 or _TABLE.search(file.name)]
        if not files:
            raise InputError(f"{pattern} holds no table (CSV, xlsx or Parquet).")
        for file in files:
            try:
                _check_size(file.path, file.size)
                with open_file(file.path) as stream:
                    yield from _sheets(file.path, stream.read(), hints)
            except BROKEN as error:
                raise InputError(
                    f"{file.path} cannot be read: {error}. Download it again."
                ) from None


def _check_size(name: str, size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(f"{name} is over {MAX_BYTES >> 30} GB unpacked. Split it, or filter it.")


def _sheets(name: str, data: bytes, hints: Hints, depth: int = 0) -> Iterator[Sheet]:
    if depth > 3:
        raise InputError(f"{name} is packed too many times over. Unpack it.")
    if data.startswith(b"\x1f\x8b"):
        unpacked, stream = io.BytesIO(), gzip.open(io.BytesIO(data))  # noqa: SIM115
        while unpacked.write(stream.read(2**24)):
            _check_size(name, unpacked.tell())
        yield from _sheets(name, unpacked.getvalue(), hints, depth + 1)
    elif data.startswith(b"PAR1"):
        yield _parquet(name, data)
    elif data.startswith(b"\xd0\xcf\x11\xe0"):
        yield from _workbook(name, data, hints)
    elif data.startswith(b"PK"):
        archive = zipfile.ZipFile(io.BytesIO(data))
        _check_size(name, sum(info.file_size for info in archive.infolist()))
        if {"[Content_Types].xml", "mimetype"} & set(archive.namelist()):
            yield from _workbook(name, data, hints)
            return
        members = [m for m in sorted(archive.namelist()) if _TABLE.search(m) and not is_hidden(m)]
        members = [m for m in members if not m.lower().endswith(".txt")] or members  # a read-me
        if not members or any(archive.getinfo(m).flag_bits & 1 for m in members):
            raise InputError(f"{name} holds no table (CSV, xlsx or Parquet), or has a password.")
        for member in members:
            yield from _sheets(f"{name}/{member}", archive.read(member), hints, depth + 1)
    else:
        yield _text(name, data, hints.encoding, hints.score)


def _text(name: str, data: bytes, encoding: str | None, score: HeaderScore) -> Sheet:
    try:
        encoding = codecs.lookup(encoding or encoding_of(data[:_HEAD_BYTES])).name
        text = data[:_HEAD_BYTES].decode(encoding, "replace").lstrip("\ufeff")
    except LookupError:
        raise InputError(
            f"{name}: `encoding` '{encoding}' is unknown. Try utf-8 or cp1252."
        ) from None
    lines = re.split(r"\r\n|\r|\n", text.replace("\0", ""))[:_HEAD_ROWS]
    # Line by line, so that a stray quote in a title cannot swallow the header.
    heads = {
        separator: [
            [
                cell.strip()
                for cell in next(
                    csv.reader([line[:100_000]], delimiter=separator, skipinitialspace=True)
                )
            ]
            for line in lines
        ]
        for separator in ",;\t| "
    }
    ranked = {s: _header(rows, score) for s, rows in heads.items()}
    # A space is the separator only if nothing else is: names hold spaces too.
    separator = max(ranked, key=lambda s: min(ranked[s][0], 1e-3) if s == " " else ranked[s][0])
    best, top = ranked[separator]
    if not best:
        raise _no_header(name, heads[","])
    header = heads[separator][top]
    width = max(map(len, heads[separator][top:])) + 1
    if width > MAX_COLUMNS:
        raise InputError(f"{name} has over {MAX_COLUMNS:,} columns. Is it a table of readings?")
    stream = io.TextIOWrapper(io.BytesIO(data), encoding, "replace")
    for _ in range(top + 1):
        stream.readline()
    try:
        chunks = pd.read_csv(
            stream,
            sep=separator,
            names=range(width),
            dtype="str",
            chunksize=25_000_000 // width,
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=True,
            index_col=False,
        )
        body = _body(([pa.array(chunk[c]) for c in chunk] for chunk in chunks), width, top + 2)
    except pd.errors.ParserError as error:
        place = re.search(r"(?:line|row) (\d+)", str(error))
        line = f", near line {int(place[1]) + top + 1}" if place else ""
        raise InputError(
            f"{name}{line}: a row has too many cells, or a quote is not closed."
        ) from None
    spill = (body.iloc[:, len(header) :] != "").any(axis=1) & (
        body[0].str.match(r"\d") | (body[len(header) - 1].str.fullmatch(r"-?\d+"))
    )
    if spill.any():
        raise InputError(
            f"{name}, line {spill.idxmax()}: more cells than the header has. If numbers have "
            "decimal commas, save the table with semicolons between the cells."
        )
    return Sheet(name, heads[separator][:top], header, body.iloc[:, : len(header)], separator)


def _workbook(name: str, data: bytes, hints: Hints) -> Iterator[Sheet]:
    from python_calamine import CalamineError

    try:
        book = pd.ExcelFile(io.BytesIO(data), engine="calamine")
        if hints.sheet and hints.sheet not in book.sheet_names:
            raise InputError(
                f"{name} has no `sheet` '{hints.sheet}'. {nearest(hints.sheet, book.sheet_names)}"
            )
        grids = pd.read_excel(
            book, hints.sheet and [hints.sheet], header=None, dtype=object, na_filter=False
        )
    except CalamineError as error:
        raise InputError(f"{name} cannot be read as a spreadsheet: {error}.") from None
    sheets = []
    for title, grid in grids.items():
        rows = [[str(cell).strip() for cell in row] for row in grid.to_numpy().tolist()]
        best, top = _header(rows[:_HEAD_ROWS], hints.score)
        if best >= 1 or (best and len(grids) == 1):
            columns = [pa.array(c[1:], pa.string()) for c in zip(*rows[top:], strict=True)]
            body = _body([columns], len(columns), top + 2)
            sheets.append(Sheet(f"{name}, sheet {title}", rows[:top], rows[top], body))
    if not sheets:
        raise _no_header(name, [])
    if any(sheet.header != sheets[0].header for sheet in sheets):
        raise InputError(f"{name} holds different tables. Set `sheet` to one of: {listing(grids)}.")
    yield from sheets


def _parquet(name: str, data: bytes) -> Sheet:
    import pyarrow.parquet as pq

    try:
        file = pq.ParquetFile(io.BytesIO(data))
        _check_size(name, 8 * file.metadata.num_rows * file.metadata.num_columns)
        table = file.read()
    except pa.ArrowException as error:
        raise InputError(f"{name} cannot be read as Parquet: {error}") from None
    header, columns = [], []
    for title, column in zip(table.column_names, table.columns, strict=True):
        if pa.types.is_timestamp(column.type):
            title = "time" if title.startswith("__index") else title
        if not (pa.types.is_nested(column.type) or pa.types.is_binary(column.type)):
            header.append(title)
            columns.append(column)
    return Sheet(name, [], header, _body([columns], len(columns), 1))


def _header(rows: list[list[str]], score: HeaderScore) -> tuple[float, int]:
    """The best row's score and place. A header has no numbers or dates, but for hours of the day.

    A row that names nothing known scores under 1, and only if a row with a date follows it.
    """
    best, place = 0.0, 0
    filled = [i for i, row in enumerate(rows) if any(row)]
    for i, following in zip(filled, [*filled[1:], None], strict=False):
        if (
            i
            and [bool(cell) for cell in rows[i - 1]] == [not cell for cell in rows[i]]
            and not rows[i - 1][0]
        ):
            rows[i][:] = [a or b for a, b in zip(rows[i - 1], rows[i], strict=True)]  # on two lines
        numbers = sum(bool(re.fullmatch(r"[-+\d.,:/ T]+", cell)) for cell in rows[i])
        if numbers in (0, 24) and not any(re.search(r"\d[-/.]\d+[-/.]\d", c) for c in rows[i]):
            dated = following and any(re.search(r"\d[-/.]\w+[-/.]\d", c) for c in rows[following])
            if (value := score(rows[i]) + 0.5 * bool(dated and len(rows[i]) > 1)) > best:
                best, place = value, i
    return best, place


def _no_header(name: str, rows: list[list[str]]) -> InputError:
    first = next((",".join(row) for row in rows if any(row)), "")
    begins = f"It begins {first[:60]!r}." if first else "It is empty." if rows else ""
    return InputError(f"{name}: found no header row that names a table's columns. {begins}")


def _body(chunks: Iterable[list[pa.Array]], width: int, first_line: int) -> pd.DataFrame:
    """Chunks of columns as categories, which keep a country's table small and let each distinct
    text be parsed once. Rows are numbered as the user's editor numbers them."""
    coded: list[list[pa.Array]] = [[] for _ in range(width)]
    for chunk in chunks:
        for parts, cells in zip(coded, chunk, strict=True):
            texts = pc.utf8_trim_whitespace(cells.cast(pa.string()).fill_null(""))
            parts += pa.table({"texts": texts})[0].dictionary_encode().chunks
    columns = {}
    for index, parts in enumerate(coded):
        whole = pa.chunked_array(parts, pa.dictionary(pa.int32(), pa.string())).combine_chunks()
        texts = pd.Index(pd.array(whole.dictionary, "str"))
        columns[index] = pd.Categorical.from_codes(whole.indices.to_numpy(), texts, validate=False)
    body = pd.DataFrame(columns)
    return body.set_axis(pd.RangeIndex(first_line, first_line + len(body)))
