"""A table as a header and the text of the cells under it, whatever file it came from."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import reduce

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ..errors import InputError

MAX_COLUMNS = 2000
HEAD_ROWS = 200  # the header is among these
Row = list[str]


@dataclass(frozen=True)
class Sheet:
    name: str
    titles: list[Row]  # the rows above the header
    header: Row
    body: pd.DataFrame  # stripped text, as categories, in numbered columns; the index is the line
    separator: str = ""
    line: str = ""  # a text file's header or, if it has none, its first row, as it was written
    gridded: bool = False  # whether it is one point of a grid, and so suits one camera only


@dataclass(frozen=True)
class Hints:
    """How to find a table in a file."""

    # How much a row looks like the header: 1 or more if it names the columns that are needed.
    score: Callable[[Row], float]
    encoding: str | None = None
    sheet: str | None = None
    header: int | tuple[str, ...] | None = None  # its row's number, or names for a file with none
    headerless: Mapping[str, tuple[str, ...]] = field(
        default_factory=dict
    )  # names, by a row's pattern
    near: tuple[float, float] | None = None  # the latitude and longitude to take from a grid


def body_of(chunks: Iterable[list[pa.Array]], width: int, first_line: int) -> pd.DataFrame:
    """Chunks of columns as categories, which keep a country's table small and let each distinct
    text be parsed once. Empty rows are dropped, and the rest numbered as the user's editor does."""
    coded: list[list[pa.Array]] = [[] for _ in range(width)]
    lines = [np.zeros(0, np.int64)]
    for chunk in chunks:
        texts = [pc.utf8_trim_whitespace(cells.cast(pa.string()).fill_null("")) for cells in chunk]
        filled = reduce(pc.or_, (pc.not_equal(cells, "") for cells in texts))
        lines.append(first_line + np.flatnonzero(filled))
        first_line += len(filled)
        for parts, cells in zip(coded, texts, strict=True):
            parts += pa.table({"texts": cells.filter(filled)})[0].dictionary_encode().chunks
    columns = {}
    for index, parts in enumerate(coded):
        whole = pa.chunked_array(parts, pa.dictionary(pa.int32(), pa.string())).combine_chunks()
        categories = pd.Index(pd.array(whole.dictionary, "str"))
        columns[index] = pd.Categorical.from_codes(
            whole.indices.to_numpy(), categories, validate=False
        )
    return pd.DataFrame(columns, np.concatenate(lines))


def check_width(name: str, width: int) -> None:
    if width > MAX_COLUMNS:
        raise InputError(f"{name} has over {MAX_COLUMNS:,} columns. Is it a table of readings?")
