"""What measuring finds out about a frame besides its features: its view, its shift, its faults."""

import numpy as np
import pandas as pd

from ..engines.landmarks import Verdict, is_placed
from ..frames.statuses import judged
from ..views import repeats
from ..views.picture_faults import is_recognised, picture_faults
from .batch import Batch

LEAST_SIZE = 0.7  # of the working size. A smaller frame has lost the detail that haze would take.
PLACE = ["view", "shift_x", "shift_y"]  # NaN where they are not known
# `stray`: the early views are unsure of it. `unplaced`: so are the late ones.
# `foreseen`: the early views alone would have taken it, and summed it as it was.
FLAGS = ["stray", "unplaced", "foreseen"]
FINDINGS = [*PLACE, *FLAGS, "reason", "decoded", *repeats.MARKS]


def findings(batch: Batch) -> pd.DataFrame:
    sums, view, size = batch.sums, batch.view, batch.view.regions.size
    verdict, early = sums.sightings["verdict"], sums.sightings["early"]
    faults = picture_faults(sums, view)
    if view.landmarks:
        faults["too_small"] = batch.widths < LEAST_SIZE * max(size)
    by_day = (batch.frames["status"] != "night").to_numpy()
    # The layout that vouches for a doubtful frame is the day's.
    known = np.where(by_day, ~faults["unknown_view"] & ~faults["damaged"], is_placed(verdict))
    x, y = np.where(known & is_placed(verdict), (sums.sightings["shift"] / size).T.round(4), np.nan)
    columns = {
        "view": np.where(known, view.number, np.nan).astype(np.float32),
        "shift_x": x,
        "shift_y": y,
        "stray": by_day & (verdict != Verdict.FAINT) & (early != Verdict.SURE),
        "unplaced": verdict != Verdict.SURE,
        "foreseen": is_recognised(early, sums.tile_means(view.regions), view),
        "reason": judged(faults)["reason"],
        "decoded": batch.decoded,
    }
    return batch.table(columns | repeats.marks(sums, view.regions, batch.digests))
