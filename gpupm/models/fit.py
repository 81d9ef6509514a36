"""What an estimator learned, as plain arrays: it can be stored, and used without scikit-learn."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property, lru_cache, partial
from typing import Any, Self

import numpy as np
import pandas as pd

from ..compute.digests import digest
from ..feature_names import is_weather, versioned
from ..frames.statuses import REASONS, at_night
from .conformal import Interval
from .experience import CONTEXT, Columns, Experience
from .haze_trend import BOUND, OFFSET, Trend, concentration, kept_rising, with_growth
from .svr import Svr
from .svr_search import Search

QUANTITIES = ("estimate", "low", "high", "doubt")  # what Fit.judge gives
DOUBTS = ("", *REASONS["extrapolated"])  # by their numbers


@dataclass(frozen=True)
class Fit:
    """For the frames of one light."""

    columns: tuple[str, ...]  # its inputs
    shift: np.ndarray  # inputs are scaled as (raw - shift) * scale
    scale: np.ndarray
    axes: np.ndarray  # distances between frames are measured along these
    svr: Svr
    highest: float  # of the training readings
    trend: Trend | None = None  # HazeRegressor's. The SVR then fits what it leaves.
    night: bool = False
    bounded: bool = True  # as a concentration is. False for a target that can be negative.
    interval: Interval | None = None
    experience: Experience | None = None  # a run's fits have it, but not those of format 1
    # These two are not stored.
    search: Search | None = None  # how its C and γ were found
    held_out: np.ndarray | None = None  # each training row's estimate by the other folds

    def scaled(self, raw: np.ndarray) -> np.ndarray:
        return ((with_growth(raw, self.columns) if self.trend else raw) - self.shift) * self.scale

    def judge(self, raw: np.ndarray, frames: Columns | None = None) -> np.ndarray:
        """A column for each of QUANTITIES. With no interval, all but the first are NaN. A fit that
        has experience needs the frames' haze index and season."""
        x, out = self.scaled(raw), np.full((len(raw), len(QUANTITIES)), np.nan)
        known, frames = self.experience if frames else None, frames or {}
        excess = known.excess_haze(frames) if known else np.zeros(len(raw))
        # At night the index also follows the city's lights: it may raise a doubt, and no more.
        out[:, 0] = estimate = self._estimate(x, excess if known and not self.night else None)
        if not self.interval:
            return out
        ends, unfamiliar = self.interval.around(estimate, self._place(x), self._sun_up(raw))
        doubts = {"hazier": (estimate > self.highest) | (excess > 0), "unfamiliar": unfamiliar}
        if not known:
            return np.column_stack([estimate, _applied(ends, estimate), _first(doubts)])
        doubts["no_skill"] = np.full(len(raw), not known.has_skill)
        doubts["season"] = known.is_new_season(frames)
        doubts["weather"] = known.is_new_weather(raw[:, self._weather])
        out[:, 3] = _first(doubts)
        # Nothing calibrates a doubted frame's interval, so it is made plainly wide.
        wide = _applied(2 * ends, estimate).clip([0, known.usual[1]], [known.usual[0], np.inf])
        out[:, 1:3] = np.where(out[:, 3:], wide, _applied(ends, estimate))
        opened = BOUND * np.maximum(estimate, self.highest) * doubts["hazier"]
        out[:, 2] = np.maximum(out[:, 2], opened)
        if self.night and not known.has_skill:
            out[:, :3] = np.nan
        return out

    def with_interval(
        self, raw: np.ndarray, y: np.ndarray, held_out: np.ndarray, folds: np.ndarray
    ) -> Self:
        interval = Interval.of(self._place(self.scaled(raw)), self._sun_up(raw), y, held_out, folds)
        return replace(self, interval=interval, held_out=held_out)

    def without_skill(self) -> Self:
        assert self.experience
        return replace(self, experience=replace(self.experience, has_skill=False))

    def _estimate(self, x: np.ndarray, excess_haze: np.ndarray | None = None) -> np.ndarray:
        if self.trend:
            z = (
                x @ self.trend.weights
                + self.trend.intercept
                + self.svr.predict(self.trend.points(x))
            )
            if excess_haze is not None:
                z = kept_rising(z, excess_haze, self.highest)
            return concentration(z, self.highest)
        estimate = self.svr.predict(x @ self.axes)
        return estimate.clip(0, BOUND * self.highest) if self.bounded else estimate

    @cached_property
    def _weather(self) -> list[int]:
        return [place for place, name in enumerate(self.columns) if is_weather(name)]

    def _sun_up(self, raw: np.ndarray) -> np.ndarray:
        is_known = self.night and "sun_up" in self.columns
        return raw[:, self.columns.index("sun_up")] if is_known else np.ones(len(raw))

    def _place(self, x: np.ndarray) -> np.ndarray:
        """Coordinates along the axes, and then how far off them a frame lies."""
        along = x @ self.axes
        off = np.maximum(np.einsum("ij,ij->i", x, x) - (along * along).sum(axis=1), 0)
        return np.column_stack([along, np.sqrt(off)])


def _applied(ends: np.ndarray, estimate: np.ndarray) -> np.ndarray:
    return np.maximum((estimate[:, None] + OFFSET) * np.exp(ends) - OFFSET, 0)


def _first(doubts: dict[str, np.ndarray]) -> np.ndarray:
    """The number of the first of DOUBTS that each frame has."""
    numbers = sorted(map(DOUBTS.index, doubts))
    return np.select([doubts[DOUBTS[number]] for number in numbers], numbers, 0)


def model_id(fits: Iterable[Fit]) -> str:
    """From a few of their numbers, which any change in training moves and rounding errors do not.
    It begins with a letter, so that no spreadsheet takes it for a number."""
    numbers = [
        (f.svr.intercept, f.shift.sum(), f.highest, f.trend and f.trend.intercept) for f in fits
    ]
    return "m" + digest([f"{number or 0:.4f}" for own in numbers for number in own])[:7]


def matrix(table: pd.DataFrame, names: Sequence[str], version: int = 0) -> np.ndarray:
    """NaN where a frame lacks an input. A feature that has versions is taken in that one."""
    chosen = _places(tuple(table.columns.tolist()), tuple(names), version)
    raw = np.full((len(table), len(names)), np.nan)
    if (present := chosen >= 0).any():
        values = table.take(chosen[present], axis=1).to_numpy(float)
        raw[:, slice(None) if present.all() else present] = values
    return raw


@lru_cache(maxsize=64)
def _places(columns: tuple[str, ...], names: tuple[str, ...], version: int) -> np.ndarray:
    places = {name: place for place, name in enumerate(columns)}
    return np.array([places.get(versioned(n, version), places.get(n, -1)) for n in names])


class Judge:
    """A table of features, which many fits may judge. Each list of inputs is taken from it once."""

    def __init__(self, table: pd.DataFrame) -> None:
        self.night = at_night(table)
        self.context = {n: table[n].to_numpy(float) for n in CONTEXT if n in table.columns}
        self.matrix = cache(partial(matrix, table))

    def __call__(self, fits: Sequence[Fit], version: int = 0, wanted: Any = True) -> np.ndarray:
        """QUANTITIES for the `wanted` rows, by the first fit for its light whose inputs a frame
        has: weather is never filled in."""
        out, todo = np.full((len(self.night), len(QUANTITIES)), np.nan), wanted
        for fit in fits:
            if (rows := todo & (self.night == fit.night)).any():
                raw = self.matrix(fit.columns, version)
                rows[rows] = ~np.isnan(raw[rows].sum(axis=1))
                context = {name: column[rows] for name, column in self.context.items()}
                out[rows] = fit.judge(raw[rows], context)
                todo = todo & ~rows
        return out.round(3)
