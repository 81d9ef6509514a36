"""Single frames, for people to look at."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..engines.decode import decode
from ..frames import archives
from ..frames.contents import contents, locations
from .view import View


@dataclass(frozen=True)
class Example:
    frame: pd.Series  # its row
    pixels: np.ndarray  # inside the view's crop


def read_examples(view: View, *tables: pd.DataFrame) -> list[list[Example]]:
    """For each table, its frames that can still be read. An archive is gone through once."""
    rows = pd.concat([locations(table) for table in tables])
    rows = archives.in_reading_order(rows[~rows.index.duplicated()])
    pixels = {}
    for index, frame in zip(rows.index, contents(rows), strict=True):
        if (decoded := decode(frame, view.regions.size)) is not None:
            pixels[index] = decoded[view.regions.crop.slices]
    return [
        [Example(row, pixels[i]) for i, row in table.iterrows() if i in pixels] for table in tables
    ]
