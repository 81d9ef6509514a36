"""A table of named features: the only thing that passes from pictures to models."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np
import pandas as pd

from ..compute.workers import Workers
from ..engines.sums import MAX_SETS
from ..errors import RunError
from ..feature_names import PSP_NAMES, WEATHER_PREFIX, versioned, weather_names
from ..frames.given_frames import IN_MEMORY
from ..frames.statuses import daytime, first_status, usable
from ..views import guards
from .batch import Batch, Family
from .chunks import assign_chunks
from .extractor import Extractor
from .families import HELD, STREAMED

STREAM_ROWS = 2048
# A function of a table that has every feature, for a batch of frames. It gives a row for each.
OnFeatures = Callable[[pd.DataFrame], pd.DataFrame]


@dataclass(frozen=True)
class FeatureTable:
    frames: pd.DataFrame  # every frame, with its status and the columns in `names`
    names: list[str]  # what measuring added
    extractor: Extractor
    workers: Workers
    decoded: int  # frames that were not served from the cache
    unread: int  # frames whose bytes could not be fetched; the next run tries them again

    @classmethod
    def measure(
        cls,
        frames: pd.DataFrame,
        extractor: Extractor,
        workers: Workers,
        families: Sequence[Family] = HELD,
        label: str = "",
    ) -> Self:
        """One pass over the daytime frames. It settles their statuses, and adds the families."""
        day = assign_chunks(daytime(frames))
        found = extractor.map([_findings, *families], day, workers, label=label).sort_index()
        digests, decoded = found.pop("digest").to_numpy(), found.pop("decoded").to_numpy()
        is_file = (day["method"] != IN_MEMORY).sort_index().to_numpy()
        verdicts = {name: found.pop(name).to_numpy() for name in ("unreadable", "other_scene")}
        verdicts["duplicate"] = (digests != 0) & (digests == np.append(np.uint64(0), digests[:-1]))
        status = frames["status"].array.copy()
        rows = frames.index.get_indexer(found.index)
        status[rows] = first_status(verdicts, frames["status"].iloc[rows])
        chunks = day["chunk"].reindex(frames.index, fill_value=-1)
        features = found[~verdicts["unreadable"]].reindex(frames.index)
        frames = pd.concat([frames.assign(status=status, chunk=chunks), features], axis=1)
        unread = int((is_file & (digests == 0)).sum())
        return cls(frames, list(features), extractor, workers, int(decoded.sum()), unread)

    def rows(self, index: pd.Index) -> pd.DataFrame:
        """Every feature, for a few frames."""
        return self._stream(pd.DataFrame, self.frames.loc[index], "").loc[index]

    def map(self, function: OnFeatures, label: str = "") -> pd.DataFrame:
        """`function` of every usable frame's features, which are never all in memory."""
        return self._stream(function, self.frames[usable(self.frames)], label).sort_index()

    def _stream(self, function: OnFeatures, frames: pd.DataFrame, label: str) -> pd.DataFrame:
        # All of these are in the cache, so even a compressed tar's chunks can go to any task.
        frames = frames.assign(stream=frames["chunk"]).sort_values("chunk", kind="stable")
        family = partial(_from_cache, on_features(function, STREAMED))
        return self.extractor.map([family], frames, self.workers, STREAM_ROWS, label)


def on_features(function: OnFeatures, families: Sequence[Family] = HELD + STREAMED) -> Family:
    """A family whose columns are `function` of other families', and of the frames' own."""
    return partial(_apply, function, families)


def _apply(function: OnFeatures, families: Sequence[Family], batch: Batch) -> pd.DataFrame:
    return function(pd.concat([batch.frames, *(family(batch) for family in families)], axis=1))


def _from_cache(family: Family, batch: Batch) -> pd.DataFrame:
    if batch.decoded.any():
        raise RunError("The cache was changed during the run. Run the job again.")
    return family(batch)


def _findings(batch: Batch) -> pd.DataFrame:
    sums, view = batch.sums, batch.view
    findings = {
        "unreadable": guards.unreadable(sums, view.regions),
        "other_scene": guards.other_scene(sums, view.regions, view.references),
        "digest": batch.digests,
        "decoded": batch.decoded,
    }
    return batch.table(findings)


def published(table: FeatureTable) -> pd.DataFrame:
    """The features as users get them: PSP's final version, and their predictors' own names."""
    frames = table.frames
    hidden = {versioned(name, version) for name in PSP_NAMES for version in range(1, MAX_SETS)}
    names = [name for name in table.names if name not in hidden]
    psp = [name for name in names if name in PSP_NAMES]
    others = [name for name in names if name not in PSP_NAMES]
    shown = frames[["time", "file", *others, "solar_zenith", *weather_names(frames), *psp]]
    own = {name: name.removeprefix(WEATHER_PREFIX) for name in weather_names(frames)}
    return shown.rename(columns={name: short for name, short in own.items() if short not in shown})
