"""Liu et al.'s leave-one-out score."""

import numpy as np
import pandas as pd

from ..compute.backend import Backend
from ..compute.workers import Workers
from ..lazy import load
from ..models import svr
from ..models.fit import matrix
from ..models.svr_search import Cell

LEAVE_ONE_OUT = 300


def leave_one_out(
    frames: pd.DataFrame, columns: tuple[str, ...], cell: Cell, workers: Workers, label: str
) -> pd.Series:
    """Estimates for an even sample of the frames, each by a model of all the others; else NaN.

    As in the paper, features are scaled once. A frame that is no support vector of the whole model
    then needs no fit: the solution is the same without it.
    """
    count, y = len(frames), frames["pm25"].to_numpy()
    x = load("sklearn.preprocessing").minmax_scale(matrix(frames, columns))
    rows = np.unique(np.linspace(0, count - 1, min(count, LEAVE_ONE_OUT)).round().astype(int))
    whole = workers.call(svr.fit, workers.backend, x, y, *cell, svr.epsilon_for(y))
    estimates = np.full(count, np.nan)
    estimates[rows] = whole.predict(x[rows])
    support = [row for row in rows.tolist() if (whole.vectors == x[row]).all(axis=1).any()]
    shared = (workers.backend, x, y, cell)
    estimates[support] = workers.map(
        _without_one, support, *shared, label=f"{label}: leave one out"
    )
    return pd.Series(estimates.clip(0), frames.index)


def _without_one(backend: Backend, x: np.ndarray, y: np.ndarray, cell: Cell, row: int) -> float:
    others = np.arange(len(y)) != row
    return (
        svr.fit(backend, x[others], y[others], *cell, svr.epsilon_for(y)).predict(x[[row]]).item()
    )
