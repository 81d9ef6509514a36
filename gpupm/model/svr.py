"""The ε-SVR with an RBF kernel, and the search for its C and γ, on the CPU or a GPU."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..compute.workers import Workers
from ..engines.backend import Backend, to_host
from ..errors import RunError

LANDMARKS = 200
FINALISTS = 3
MANY_ROWS = 1000  # with more, the stand-in's first choice is nearly as good, and a fit is dear
MAX_ITERATIONS = 5_000_000
TOLERANCE = 0.1  # of ε. Tighter costs several times the iterations, and changes no score's digits.

# Such a cell is reported as failed.
warnings.filterwarnings("ignore", f"Solver terminated early .max_iter={MAX_ITERATIONS}")


@dataclass(frozen=True)
class Grid:
    """Exponents of two."""

    c: tuple[int, ...] = tuple(range(-1, 14, 2))
    gamma: tuple[int, ...] = tuple(range(-7, 6, 2))

    @classmethod
    def only(cls, found: "Search") -> "Grid":
        """The one cell that a search chose."""
        return cls((int(np.log2(found.c)),), (int(np.log2(found.gamma)),))


@dataclass(frozen=True)
class Svr:
    vectors: np.ndarray
    weights: np.ndarray
    intercept: float
    c: float
    gamma: float

    def predict(self, x: np.ndarray) -> np.ndarray:
        kernel = squared_distances(x, self.vectors)
        kernel *= -self.gamma
        return np.exp(kernel, out=kernel) @ self.weights + self.intercept


@dataclass(frozen=True)
class Problem:
    """Rows in folds. `targets[k]` is every row's target when fold k is held out: a residual
    depends on which rows made the trend."""

    x: np.ndarray
    targets: np.ndarray
    folds: np.ndarray  # 0, 1, ...
    epsilon: float


@dataclass(frozen=True)
class Search:
    c: float
    gamma: float
    held_out: np.ndarray  # each row's prediction from the other folds, in the winning cell
    grid: Grid
    surface: np.ndarray  # RMSE for each C and γ: the stand-in's, if the search was screened
    failed: tuple[tuple[float, float], ...]  # C and γ of the cells that could not win


def squared_distances(a: Any, b: Any) -> Any:
    distances = a @ (-2 * b.T)
    distances += (a * a).sum(axis=1)[:, None]
    distances += (b * b).sum(axis=1)
    return distances.clip(0, None, out=distances)


def solve(
    backend: Backend, kernel: Any, y: Any, c: float, epsilon: float
) -> tuple[Any, float] | None:
    """Each row's weight and the intercept; None if the solver fails or does not converge."""
    xp, estimator = backend.learning()
    weights = xp.zeros(len(y))
    if float(y.max() - y.min()) <= 2 * epsilon:  # no support vectors, which cuML cannot take
        return weights, float(y.max() + y.min()) / 2
    model = estimator(
        kernel="precomputed", C=c, epsilon=epsilon, tol=TOLERANCE * epsilon, max_iter=MAX_ITERATIONS
    )
    try:
        model.fit(kernel, y)
    except (RuntimeError, ValueError):
        return None
    if int(np.max(model.n_iter_)) >= MAX_ITERATIONS:  # cuML's fit_status_ is always 0
        return None
    weights[xp.asarray(model.support_)] = xp.asarray(model.dual_coef_).ravel()
    intercept = float(to_host(model.intercept_).ravel()[0])
    return (weights, intercept) if np.isfinite(intercept + float(weights.sum())) else None


def fit(
    backend: Backend, x: np.ndarray, y: np.ndarray, c: float, gamma: float, epsilon: float
) -> Svr:
    xp, _ = backend.learning()
    kernel = xp.exp(squared_distances(*[xp.asarray(x)] * 2) * -gamma)
    # The search fitted this cell on fewer rows. A smaller C is an easier problem.
    for softer in (c, c / 4, c / 16):
        if solution := solve(backend, kernel, xp.asarray(y), softer, epsilon):
            weights = to_host(solution[0])
            return Svr(x[weights != 0], weights[weights != 0], solution[1], softer, gamma)
    raise RunError(f"The SVR did not converge with C = {c:g} and γ = {gamma:g}.")


def screen(backend: Backend, problem: Problem, grid: Grid) -> np.ndarray:
    """Each cell's held-out RMSE by a stand-in: ridge regression on Nyström features.

    Near the fit, the SVR's loss C|r| acts as C r² / 2s, where s is the residuals' size, so the
    cell's C is a ridge penalty of s / C. The rows enter only through each fold's Gram matrix.
    """
    xp, _ = backend.learning()
    x, targets = xp.asarray(problem.x), xp.asarray(problem.targets)
    held = [xp.asarray(np.flatnonzero(problem.folds == k)) for k in range(len(targets))]
    count = min(LANDMARKS, max(len(x) // 2, min(len(x), 32)))
    marks = xp.asarray(np.linspace(0, len(x) - 1, count).astype(int))
    distances = squared_distances(x, x[marks])
    penalties = xp.asarray(
        5 * problem.epsilon / 2.0 ** np.array(grid.c)
    )  # ε is a tenth of a deviation
    squares = xp.zeros((len(grid.c), len(grid.gamma)))
    for column, exponent in enumerate(grid.gamma):
        kernel = xp.exp(distances * -(2.0**exponent))
        values, vectors = xp.linalg.eigh(kernel[marks])
        kept = values > 1e-8 * values[-1]
        features = kernel @ (vectors[:, kept] / xp.sqrt(values[kept]))
        grams = [features[rows].T @ features[rows] for rows in held]
        whole, total = sum(grams), features.sum(axis=0)
        for rows, gram, y in zip(held, grams, targets, strict=True):
            test, size = features[rows], len(x) - len(rows)
            centre, mean = (total - test.sum(axis=0)) / size, (y.sum() - y[rows].sum()) / size
            spectrum, basis = xp.linalg.eigh(whole - gram - size * xp.outer(centre, centre))
            moment = basis.T @ (features.T @ (y - mean) - test.T @ (y[rows] - mean))
            weights = basis @ (moment[:, None] / (spectrum.clip(0, None)[:, None] + penalties))
            squares[:, column] += (((test - centre) @ weights + mean - y[rows, None]) ** 2).sum(
                axis=0
            )
    return np.sqrt(to_host(squares) / len(x))


def cross_validate(
    backend: Backend, problem: Problem, cell: tuple[float, float]
) -> np.ndarray | None:
    """Each row's prediction by the true SVR on the other folds; None if any fold fails."""
    xp, _ = backend.learning()
    kernel = xp.exp(squared_distances(*[xp.asarray(problem.x)] * 2) * -cell[1])
    held_out = np.empty(len(problem.x))
    for k, y in enumerate(xp.asarray(problem.targets)):
        train, test = (
            xp.asarray(np.flatnonzero(rows)) for rows in (problem.folds != k, problem.folds == k)
        )
        columns = kernel.take(train, axis=1)
        if not (solution := solve(backend, columns[train], y[train], cell[0], problem.epsilon)):
            return None
        held_out[problem.folds == k] = to_host(columns[test] @ solution[0]) + solution[1]
    return held_out


@dataclass(frozen=True)
class Searcher:
    """Finds the cell with the least held-out RMSE.

    Given `workers`, it is exhaustive, and spreads the cells over them. Otherwise it fits only the
    stand-in's favourites, here.
    """

    backend: Backend
    workers: Workers | None = None

    def __call__(self, problem: Problem, grid: Grid) -> Search:
        cells = [(2.0**c, 2.0**gamma) for c in grid.c for gamma in grid.gamma]
        truth = problem.targets[problem.folds, np.arange(len(problem.x))]
        results: dict[tuple[float, float], np.ndarray | None] = {}
        surface = None
        if self.workers:
            results = dict(
                zip(
                    cells,
                    self.workers.map(cross_validate, cells, self.backend, problem),
                    strict=True,
                )
            )
        else:
            surface = screen(self.backend, problem, grid) if len(cells) > 1 else np.ones(1)
            finalists = 1 if len(truth) > MANY_ROWS else FINALISTS
            # Each fourfold C costs about threefold the time, so it must gain a little for a fit.
            for index in np.argsort(
                surface.ravel() * np.array(cells)[:, 0] ** 0.001, kind="stable"
            ):
                results[cells[index]] = cross_validate(self.backend, problem, cells[index])
                if sum(result is not None for result in results.values()) == finalists:
                    break
        fitted = {cell: result for cell, result in results.items() if result is not None}
        if not fitted:
            raise RunError("The SVR failed in every cell of the search.")
        errors = {cell: np.sqrt(np.mean((result - truth) ** 2)) for cell, result in fitted.items()}
        surface = (
            np.array([errors.get(cell, np.nan) for cell in cells]) if surface is None else surface
        )
        best, failed = (
            min(errors, key=errors.__getitem__),
            tuple(sorted(results.keys() - fitted.keys())),
        )
        return Search(*best, fitted[best], grid, surface.reshape(len(grid.c), -1), failed)
