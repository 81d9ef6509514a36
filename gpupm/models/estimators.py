"""The two scikit-learn estimators. Each leaves a Fit in `fit_`, which makes its predictions."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn import config_context
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.preprocessing import MinMaxScaler, StandardScaler
from sklearn.utils import check_consistent_length, gen_batches
from sklearn.utils.validation import check_is_fitted, validate_data

from ..compute.backend import choose
from ..compute.workers import Workers
from ..feature_names import Gauge, gauge_named
from ..frames.sampling import even_rows
from . import svr
from .fit import Fit
from .haze_trend import OFFSET, Trend, concentration, principal_axes, prior, with_growth
from .splits import MAX_TRAINING, inner_folds
from .svr_search import PAPER_GRID, RESIDUAL_GRID, Grid, Problem, Searcher

Values = float | Sequence[float] | None
_BATCH = 4096  # rows predicted at once, which bounds the kernel's memory


@dataclass(frozen=True)
class _Training:
    """All that a Fit learns from."""

    names: tuple[str, ...]
    raw: np.ndarray
    y: np.ndarray
    folds: np.ndarray  # 0, 1, ...: for the search, the trend's penalty and the interval
    searcher: Searcher


class _Regressor(RegressorMixin, BaseEstimator):
    def __init__(
        self,
        *,
        C: Values = None,
        gamma: Values = None,
        search: str = "screened",
        interval: bool = True,
        max_rows: int = MAX_TRAINING,
        device: str = "cpu",
    ) -> None:
        self.C = C
        self.gamma = gamma
        self.search = search
        self.interval = interval
        self.max_rows = max_rows
        self.device = device

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """What is tuned is tuned on held-out `groups`: labels, or times, whose weeks are used.
        Without them, it is on five stretches of consecutive rows, which suits rows in time order.
        """
        raw, y = validate_data(self, X, y, dtype=float, y_numeric=True, ensure_min_samples=2)
        check_consistent_length(raw, groups)
        if self.search not in ("screened", "exhaustive"):
            raise ValueError(f"search must be 'screened' or 'exhaustive', not {self.search!r}.")
        numbered = [f"x{i}" for i in range(raw.shape[1])]
        names = tuple(getattr(self, "feature_names_in_", numbered))
        self.fit_ = self.learn(names, raw, y.astype(float), groups)
        self.order_ = pd.Index(names).get_indexer(list(self.fit_.columns))
        self.C_, self.gamma_ = self.fit_.svr.c, self.fit_.svr.gamma
        return self

    def learn(
        self,
        names: tuple[str, ...],
        raw: np.ndarray,
        y: np.ndarray,
        groups: Any,
        workers: Workers | None = None,
    ) -> Fit:
        """`fit`, for arrays that need no checks. An exhaustive search is spread over `workers`."""
        rows = even_rows(len(y), self.max_rows)
        raw, folds = np.ascontiguousarray(raw[rows]), inner_folds(groups, rows)
        searcher = Searcher(choose(self.device), self.search == "exhaustive", workers)
        # A search is hundreds of small fits, each of which would check its arguments again.
        with config_context(assume_finite=True, skip_parameter_validation=True):
            return self._learn(_Training(names, raw, y[rows], folds, searcher))

    def predict(self, X: Any) -> np.ndarray:
        return np.concatenate([self.fit_.predict(raw) for raw in self._batches(X)])

    def predict_interval(self, X: Any) -> np.ndarray:
        """The low and the high end of each row's 90 % interval."""
        batches = self._batches(X)
        if self.fit_.interval is None:
            raise ValueError("An interval needs interval=True, and a target that is not negative.")
        return np.concatenate([self.fit_.judge(raw)[:, 1:3] for raw in batches])

    def _learn(self, training: _Training) -> Fit:
        raise NotImplementedError

    def _batches(self, X: Any) -> Iterator[np.ndarray]:
        check_is_fitted(self)
        raw = validate_data(self, X, dtype=float, reset=False)
        return (raw[rows].take(self.order_, axis=1) for rows in gen_batches(len(raw), _BATCH))

    def _grid(self, usual: Grid) -> Grid:
        c, gamma = (
            default if given is None else tuple(map(float, np.atleast_1d(given)))
            for given, default in zip((self.C, self.gamma), usual, strict=True)
        )
        if min(*c, *gamma) <= 0:
            raise ValueError("C and gamma must be positive.")
        return Grid(c, gamma)


class ScreenedSVR(_Regressor):
    """The papers' model: an ε-SVR with an RBF kernel, on inputs that it scales to [0, 1].

    C, gamma: a value, or several to search; by default the papers' grid.
    search: `screened` fits the SVR only in the cells that a fast stand-in favours; or `exhaustive`.
    components: keep only so many principal components, as Liu et al.'s PCA-SVR does.
    interval: also learn a 90 % interval, for predict_interval.
    max_rows: train on an even sample of at most so many rows. Memory grows with its square.
    device: `gpu` or `auto` fit with cuML, if it is installed.

    If no training target is negative, estimates lie between 0 and three times the highest.
    """

    def __init__(
        self,
        *,
        C: Values = None,
        gamma: Values = None,
        search: str = "screened",
        components: int | None = None,
        interval: bool = True,
        max_rows: int = MAX_TRAINING,
        device: str = "cpu",
    ) -> None:
        super().__init__(
            C=C, gamma=gamma, search=search, interval=interval, max_rows=max_rows, device=device
        )
        self.components = components

    def _learn(self, training: _Training) -> Fit:
        raw, y, grid = training.raw, training.y, self._grid(PAPER_GRID)
        scaler = MinMaxScaler().fit(raw)
        scale = np.where(scaler.data_range_ > 1e-9, scaler.scale_, 0)  # a constant is ignored
        x = (raw - scaler.data_min_) * scale
        axes = principal_axes(x, self.components) if self.components else np.eye(x.shape[1])
        problem, bounded = Problem.plain(x @ axes, y, training.folds), bool(y.min() >= 0)
        needs_folds = len(grid.cells) > 1 or self.interval
        search = training.searcher(problem, grid) if needs_folds else None
        cell = search.cell if search else grid.cells[0]
        fit = Fit(
            columns=training.names,
            shift=scaler.data_min_,
            scale=scale,
            axes=axes,
            svr=svr.fit(training.searcher.backend, problem.x, y, *cell, problem.epsilon),
            highest=float(y.max()),
            bounded=bounded,
            search=search,
        )
        if search and self.interval and bounded:
            return fit.with_interval(raw, y, search.held_out, training.folds)
        return fit


class HazeRegressor(_Regressor):
    """The `tiles` recipe's model: a ridge trend of log(PM2.5 + 5), and an SVR on what it leaves.

    It scales its own inputs, and knows them by the column names that gpupm.extract_features gives:
    the `tile_*` gauges are weighted by their height, and held to read more as haze thickens, and
    `humidity` swells the particles. Other columns, and those of a plain array, weigh equally.

    Its settings are ScreenedSVR's, but for `components`, and its grid has a smaller C.
    """

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.positive_only = True
        return tags

    def _learn(self, training: _Training) -> Fit:
        if training.y.min() <= -OFFSET:
            raise ValueError(f"y must be a concentration, and not {training.y.min():g}.")
        training, gauges = _gauges_first(training)
        names, y, folds = training.names, training.y, training.folds
        grown, z = with_growth(training.raw, names), np.log(y + OFFSET)
        scaler = StandardScaler().fit(grown)
        # The floor keeps a tile that never changes, such as a logo's, from being blown up.
        scale = prior(gauges, names[len(gauges) :]) / (np.sqrt(scaler.var_) + 0.003)
        x, white = (grown - scaler.mean_) * scale, ((1 - scaler.mean_) * scale)[: len(gauges)]
        trend, fold_trends = Trend.fit(x, z, white, folds)
        problem = Problem(trend.light(x), z - fold_trends, folds, svr.epsilon_for(z))
        search = training.searcher(problem, self._grid(RESIDUAL_GRID))
        rest = z - x @ trend.weights - trend.intercept
        held_out = search.held_out + fold_trends[folds, np.arange(len(y))]
        # exp() of a mean log is a median. Duan's smearing factor makes it a mean again.
        smearing = float(np.log(np.exp(z - held_out).mean()))
        fit = Fit(
            columns=names,
            shift=scaler.mean_,
            scale=scale,
            axes=principal_axes(x) if self.interval else np.zeros((len(names), 0)),
            svr=svr.fit(training.searcher.backend, problem.x, rest, *search.cell, problem.epsilon),
            highest=float(y.max()),
            trend=replace(trend, intercept=trend.intercept + smearing),
            search=search,
        )
        if not self.interval:
            return fit
        return fit.with_interval(
            training.raw, y, concentration(held_out + smearing, y.max()), folds
        )


def _gauges_first(training: _Training) -> tuple[_Training, list[Gauge]]:
    """A gauge is a ratio of light. One with negative values was rescaled, and is none now."""
    named = [gauge_named(name) for name in training.names]
    is_gauge = np.array([gauge is not None for gauge in named]) & (training.raw.min(axis=0) >= 0)
    gauges = [gauge for gauge, still in zip(named, is_gauge, strict=True) if gauge and still]
    order = np.argsort(~is_gauge, kind="stable")
    names = tuple(training.names[index] for index in order)
    return replace(training, names=names, raw=training.raw.take(order, axis=1)), gauges
