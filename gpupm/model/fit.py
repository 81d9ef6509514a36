"""Fitting one recipe to one set of training frames, and estimating with the result."""

from dataclasses import dataclass, replace

import numpy as np

from . import svr, tiles
from .recipes import Data, Recipe
from .svr import Grid, Problem, Search, Searcher, Svr, squared_distances
from .tiles import BOUND, OFFSET, Trend

COVERAGE = 0.9
PAPER_GRID = Grid()
# For residuals in logs. A larger C learns each day's own error, and does worse in unseen weeks.
TILES_GRID = Grid(c=(-11, -9, -7, -5), gamma=(-3, -1, 1))
ESTIMATE, LOW, HIGH, EXTRAPOLATED = range(4)  # the columns of a prediction


@dataclass(frozen=True)
class Fit:
    columns: tuple[str, ...]
    shift: np.ndarray  # inputs are scaled as (raw - shift) * scale
    scale: np.ndarray
    trend: Trend | None
    svr: Svr
    highest: float  # of the training readings
    interval: np.ndarray  # its ends, added to log(estimate + OFFSET)
    axes: np.ndarray  # distances from the training frames are measured along these
    seen: np.ndarray  # the training frames, on those axes
    reach: float  # a frame farther than this, squared, from all of them is extrapolated

    def predict(self, data: Data, psp_set: int, full: bool = True) -> np.ndarray:
        """ESTIMATE and, if `full`, the other columns; NaN for a frame that lacks an input."""
        x = (_raw(data, self.columns, psp_set, self.trend is not None) - self.shift) * self.scale
        out = np.full((len(x), 4), np.nan)
        if self.trend:
            z = (
                x @ self.trend.weights
                + self.trend.intercept
                + self.svr.predict(self.trend.light(x))
            )
            out[:, ESTIMATE] = tiles.concentration(z, self.highest)
        else:
            out[:, ESTIMATE] = self.svr.predict(x).clip(0, BOUND * self.highest)
        if full:
            out[:, LOW : HIGH + 1] = np.maximum(
                (out[:, [ESTIMATE]] + OFFSET) * np.exp(self.interval) - OFFSET, 0
            )
            far = squared_distances(_place(x, self.axes), self.seen).min(axis=1) > self.reach
            out[:, EXTRAPOLATED] = far | (out[:, ESTIMATE] > self.highest)
        out[np.isnan(x).any(axis=1)] = np.nan
        return out


def _raw(data: Data, columns: tuple[str, ...], psp_set: int, with_gauges: bool) -> np.ndarray:
    side = data.matrix(columns, psp_set)
    return tiles.inputs(data.gauges, side, columns) if with_gauges else side


def _place(x: np.ndarray, axes: np.ndarray) -> np.ndarray:
    """Coordinates along the axes, and then how far off them a frame lies."""
    along = x @ axes
    return np.column_stack(
        [along, np.sqrt(np.maximum((x * x).sum(axis=1) - (along * along).sum(axis=1), 0))]
    )


def unit_scaling(raw: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The shift and scale that take each column to [0, 1]. One that never varies is ignored."""
    spans = np.ptp(raw, axis=0)
    return raw.min(axis=0), np.divide(1, spans, out=np.zeros_like(spans), where=spans > 1e-9)


def epsilon_for(target: np.ndarray) -> float:
    return max(0.1 * float(target.std()), 1e-6)


@dataclass(frozen=True)
class Training:
    """The frames to learn from, and how. Everything that a Fit learns comes from these alone."""

    data: Data
    folds: np.ndarray  # for the search, the trend's penalty and the interval
    psp_set: int
    prior: np.ndarray  # tiles.Gauges.prior
    searcher: Searcher


def fit_columns(
    training: Training, recipe: Recipe, columns: tuple[str, ...], grid: Grid | None = None
) -> tuple[Fit, Search] | None:
    """None if the frames that have all these inputs do not span two folds."""
    raw = _raw(training.data, columns, training.psp_set, recipe.tiles)
    whole = ~np.isnan(raw).any(axis=1)
    raw, y = raw[whole], training.data.columns["pm25"][whole]
    names, folds = np.unique(training.folds[whole], return_inverse=True)
    if len(names) < 2:
        return None
    trend, trends, target = None, np.zeros((len(names), len(y))), y
    if recipe.tiles:
        # The floor keeps a tile that never changes, such as a logo's, from being blown up.
        shift, scale = (
            raw.mean(axis=0),
            tiles.prior(training.prior, columns) / (raw.std(axis=0) + 0.003),
        )
        x, target = (raw - shift) * scale, np.log(y + OFFSET)
        trend, trends = Trend.fit(x, target, ((1 - shift) * scale)[: len(training.prior)], folds)
        points, rest, axes = (
            trend.light(x),
            target - x @ trend.weights - trend.intercept,
            tiles.principal_axes(x),
        )
    else:
        shift, scale = unit_scaling(raw)
        points = x = (raw - shift) * scale
        rest, axes = y, np.eye(x.shape[1])
    problem = Problem(points, target - trends, folds, epsilon_for(target))
    found = training.searcher(problem, grid or (TILES_GRID if trend else PAPER_GRID))
    machine = svr.fit(
        training.searcher.backend, points, rest, found.c, found.gamma, problem.epsilon
    )
    held_out = found.held_out + trends[folds, np.arange(len(y))]
    if trend:
        # exp() of a mean log is a median. Duan's smearing factor makes it a mean again.
        smearing = float(np.log(np.exp(target - held_out).mean()))
        trend = replace(trend, intercept=trend.intercept + smearing)
        held_out = tiles.concentration(held_out + smearing, y.max())
    seen = _place(x, axes)
    apart = np.where(folds[:, None] != folds, squared_distances(seen, seen), np.inf).min(axis=1)
    reach = float(np.quantile(apart, 0.99)) + 1e-9
    return Fit(
        columns,
        shift,
        scale,
        trend,
        machine,
        float(y.max()),
        _interval(y, held_out),
        axes,
        seen,
        reach,
    ), found


def _interval(measured: np.ndarray, held_out: np.ndarray) -> np.ndarray:
    """Conformal quantiles of held-out errors. In logs, so the interval widens with the level."""
    errors = np.log((measured + OFFSET) / (held_out.clip(0) + OFFSET))
    low, high = np.quantile(errors, [(1 - COVERAGE) / 2, (1 + COVERAGE) / 2], method="weibull")
    return np.array([min(low, 0), max(high, 0)])


@dataclass(frozen=True)
class Estimator:
    """A recipe's fits, best first. A frame gets the first whose inputs it has: weather is never
    filled in."""

    fits: tuple[Fit, ...]
    psp_set: int

    def predict(self, data: Data, full: bool = True) -> np.ndarray:
        out = np.full((len(data), 4), np.nan)
        for fit in self.fits:
            if (todo := np.isnan(out[:, ESTIMATE])).any():
                out[todo] = fit.predict(data if todo.all() else data[todo], self.psp_set, full)
        return out
