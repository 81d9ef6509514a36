"""A camera's views, kept from one run to the next until the archive outgrows them."""

from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd

from ..compute.digests import code_digest, digest
from ..compute.whole_files import DAMAGED, load_arrays, save_arrays
from ..compute.workers import Workers
from ..frames.statuses import daytime
from ..job.settings import Camera
from ..parsing.clocks import microseconds
from .grouping import FEWEST
from .learn_view import read_mask
from .learn_views import learn_views, with_late_views
from .view import View, early_views, views_from_arrays, views_to_arrays

# Learning again decodes again, so it waits for this much growth. In all, an archive that grows a
# day at a time is then decoded at most five times.
GROWTH = 1.25


@dataclass(frozen=True)
class KeptViews:
    views: tuple[View, ...]
    path: Path | None = None
    key: str = ""
    learned_from: np.ndarray | None = None  # the times of the early views' sample
    past: int = 0  # how many daytime frames that was drawn from
    # When the late views were learned: the frames that the early ones were unsure of, and how many
    # of those the late ones were unsure of too.
    strays: int = 0
    unplaced: int = 0

    @classmethod
    def of(
        cls,
        camera: Camera,
        frames: pd.DataFrame,
        past: pd.DataFrame,
        workers: Workers,
        cache: Path,
        relearn: bool = False,
    ) -> Self:
        """`past` has the frames that the early views may be learned from."""
        # `start` and `end` count only if they now exclude a frame that the views were learned from.
        settings = camera.model_dump_json(exclude={"name", "pm25", "weather", "start", "end"})
        code = code_digest("views/*.py", "engines/*.py", "frames/sampling.py")
        skips_nights = bool((frames["time"].notna() & ~frames["to_decode"]).any())
        key, path = digest(code, settings, read_mask(camera), skips_nights), cache / "scene.npz"
        with suppress(*DAMAGED):
            kept = cls._load(path)
            if not relearn and kept.key == key and kept._still_suits(past, camera):
                return kept
        views, times = learn_views(frames, past, camera, camera.site, workers)
        return cls(views, path, key, microseconds(times), len(daytime(past))).saved()

    @classmethod
    def _load(cls, path: Path) -> Self:
        kept = load_arrays(path)
        counts = map(int, kept["counts"])
        return cls(views_from_arrays(kept), path, str(kept["key"]), kept["learned_from"], *counts)

    def _still_suits(self, past: pd.DataFrame, camera: Camera) -> bool:
        assert self.learned_from is not None
        times = microseconds(past["time"].dropna())
        still_there = np.isin(self.learned_from, times).mean()
        return bool(
            still_there >= (1 if camera.start or camera.end else 0.01)
            and self.learned_from.max() <= times.max()
            and len(daytime(past)) < GROWTH * self.past
        )

    def saved(self) -> Self:
        if self.path:
            counts = [self.past, self.strays, self.unplaced]
            about = {"key": self.key, "learned_from": self.learned_from, "counts": counts}
            save_arrays(self.path, views_to_arrays(self.views, pictures=True) | about)
        return self

    def grown(self, strays: pd.DataFrame, width: int, workers: Workers) -> Self:
        """With late views for the strays, if there are many more of them than the last time.
        Their `unplaced` says which the late views that there are do not serve."""
        more = len(strays) >= GROWTH * self.strays + FEWEST
        if not more and strays["unplaced"].sum() < 1.1 * self.unplaced + FEWEST:
            return self
        return replace(self, views=with_late_views(early_views(self.views), strays, width, workers))

    def settled(self, strays: pd.DataFrame) -> Self:
        """Once the frames have been measured with what `grown` gave."""
        return replace(self, strays=len(strays), unplaced=int(strays["unplaced"].sum())).saved()
