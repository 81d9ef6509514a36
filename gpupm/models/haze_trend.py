"""What is particular to HazeRegressor: the gauges' trend, and its bounded link.

By the haze equation, a tile divided by the airlight is 1 - t (1 - J / A). So as haze thickens, all
gauges move in a straight line to 1, the white-out. The trend is linear in the gauges and is held to
rise along that line. The SVR sees only the line's direction, the sun and the weather, none of which
the haze changes: it corrects for the light, and cannot undo the rise.
"""

from collections import Counter
from dataclasses import dataclass
from typing import Self

import numpy as np

from ..feature_names import Gauge
from ..lazy import load

OFFSET = 5.0  # µg/m³: the target is log(PM2.5 + OFFSET)
BOUND = 3.0  # no estimate reaches this many times the highest training reading
PENALTIES = 10.0 ** np.arange(-4, 1.1, 0.5)  # for each row, on inputs whose variances sum to 1
# Each side input's weight in the ridge's prior, against 1 for all the gauges together.
SIDE_WEIGHT, HUMIDITY_WEIGHT = 0.15, 0.5
COMPONENTS = 8


def with_growth(raw: np.ndarray, names: tuple[str, ...]) -> np.ndarray:
    """Particles swell with humidity, and scatter as (1 - RH)^-γ, which is linear in this form."""
    if "humidity" not in names:
        return raw
    x, column = raw.copy(), names.index("humidity")
    x[:, column] = -np.log(1 - x[:, column].clip(0, 95) / 100)
    return x


def prior(gauges: list[Gauge], others: tuple[str, ...]) -> np.ndarray:
    """Each input's weight: the gauges', and then the others'."""
    # Over level ground, distance falls as one over the angle below the horizon. Far tiles see more
    # air, and less of the foliage, snow and shadows that change with the season.
    above, below_skyline = Counter[tuple[str, int]](), np.zeros(len(gauges))
    for index in np.argsort([gauge.row for gauge in gauges]):
        kind, _, column = gauges[index]
        below_skyline[index] = above[kind, column]
        above[kind, column] += 1
    nearness = 1 / (1 + below_skyline / 2)
    side = [HUMIDITY_WEIGHT if name == "humidity" else SIDE_WEIGHT for name in others]
    weights = np.append(nearness / (np.linalg.norm(nearness) or 1), side)
    return weights / np.linalg.norm(weights)


def ridges(
    x: np.ndarray, z: np.ndarray, white: np.ndarray, penalties: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Weights (inputs, penalties) and intercepts, such that a white-out reads as dirtier than any
    training frame. `white` is where the gauges, which come first, are at a white-out."""
    centre = x.mean(axis=0)
    x = x - centre
    towards = np.zeros(x.shape[1])
    towards[: len(white)] = white - centre[: len(white)]
    sides = np.column_stack([x.T @ (z - z.mean()), towards])
    lam = len(x) * penalties
    # (X'X + λ)^-1 applied to both sides, for every λ, from the smaller of the two Gram matrices.
    if len(x) < x.shape[1]:
        spectrum, basis = np.linalg.eigh(x @ x.T)
        basis = x.T @ basis
        free, push = (
            (side[:, None] - basis @ ((basis.T @ side)[:, None] / (spectrum[:, None] + lam))) / lam
            for side in sides.T
        )
    else:
        spectrum, basis = np.linalg.eigh(x.T @ x)
        free, push = (
            basis @ ((basis.T @ side)[:, None] / (spectrum[:, None] + lam)) for side in sides.T
        )
    shortfall = np.maximum(z.max() - z.mean() - towards @ free, 0)
    weights = free + push * shortfall / np.maximum(towards @ push, 1e-12)
    return weights, z.mean() - centre @ weights


def principal_axes(x: np.ndarray, most: int = COMPONENTS) -> np.ndarray:
    """The leading directions of variance, as columns."""
    if not x.any():
        return np.zeros((x.shape[1], 0))
    if len(x) >= x.shape[1]:
        analysis = load("sklearn.decomposition").PCA(
            min(most, x.shape[1]), svd_solver="covariance_eigh"
        )
        with np.errstate(invalid="ignore"):  # its shares of variance, if there is none
            return analysis.fit(x).components_.T
    # PCA has no solver for the rows' Gram matrix. On 160 frames of 450 gauges its best exact one
    # takes 5.6 ms and this 1.6, which is a twentieth of a whole Milan job.
    x = x - x.mean(axis=0)
    axes = x.T @ np.linalg.eigh(x @ x.T)[1][:, : -most - 1 : -1]
    return axes / np.maximum(np.linalg.norm(axes, axis=0), 1e-12)


@dataclass(frozen=True)
class Trend:
    """All on scaled inputs: gauges, then side inputs."""

    weights: np.ndarray
    intercept: float
    white: np.ndarray
    axes: np.ndarray  # of the direction to the white-out, scaled to a variance of 1 in all

    @classmethod
    def fit(
        cls, x: np.ndarray, z: np.ndarray, white: np.ndarray, folds: np.ndarray
    ) -> tuple[Self, np.ndarray]:
        """Also gives, for each fold, what a trend fitted without that fold says of every row."""
        fits = [
            ridges(x[folds != k], z[folds != k], white, PENALTIES) for k in range(folds.max() + 1)
        ]
        trends = np.stack([x @ weights + intercepts for weights, intercepts in fits])
        best = ((trends[folds, np.arange(len(x))] - z[:, None]) ** 2).mean(axis=0).argmin()
        weights, intercept = ridges(x, z, white, PENALTIES[[best]])
        directions = _directions(x, white)
        axes = principal_axes(directions)
        axes = axes / max(np.sqrt((directions @ axes).var(axis=0).sum()), 1e-9)
        return cls(weights[:, 0], float(intercept[0]), white, axes), trends[..., best]

    def light(self, x: np.ndarray) -> np.ndarray:
        """The SVR's inputs."""
        return np.hstack([_directions(x, self.white) @ self.axes, 3 * x[:, len(self.white) :]])


def _directions(x: np.ndarray, white: np.ndarray) -> np.ndarray:
    lines = white - x[:, : len(white)]
    return lines / np.maximum(np.linalg.norm(lines, axis=1, keepdims=True), 1e-9)


def concentration(z: np.ndarray, highest: float) -> np.ndarray:
    """From log(PM2.5 + OFFSET). Above the highest reading it rises, ever less, to the bound."""
    top, room = highest + OFFSET, max((BOUND - 1) * highest, 1e-9)
    beyond = np.maximum(z - np.log(top), 0)
    return np.maximum(np.exp(z - beyond) - OFFSET - room * np.expm1(-beyond * top / room), 0)
