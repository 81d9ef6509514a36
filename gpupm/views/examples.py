"""Single frames, for people to look at."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..engines.decode import decode
from ..engines.shifts import aligned
from ..frames import archives
from ..frames.contents import contents, locations
from .view import View


@dataclass(frozen=True)
class Example:
    frame: pd.Series  # its row
    pixels: np.ndarray  # aligned, and inside its view's crop


def read_examples(views: Sequence[View], *tables: pd.DataFrame) -> list[list[Example]]:
    """For each table, its frames that can still be read. An archive is gone through once."""
    rows = pd.concat([locations(table) for table in tables])
    rows = archives.in_reading_order(rows[~rows.index.duplicated()])
    pixels, places = {}, pd.concat([table[["view", "shift_x", "shift_y"]] for table in tables])
    places, numbered = places[~places.index.duplicated()], {view.number: view for view in views}
    for index, frame in zip(rows.index, contents(rows), strict=True):
        number, *shift = places.loc[index].fillna(0)
        regions = numbered[number].regions
        if (decoded := decode(frame, regions.size)) is not None:
            moved = aligned(decoded, regions.crop, np.rint(np.multiply(shift, regions.size)))
            pixels[index] = moved[regions.crop.slices]
    return [
        [Example(row, pixels[i]) for i, row in table.iterrows() if i in pixels] for table in tables
    ]
