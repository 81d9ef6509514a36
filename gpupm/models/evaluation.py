"""Recipes fitted on splits, and each frame estimated by a fit that never saw it."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from ..compute.workers import Workers
from ..lazy import load
from .fit import QUANTITIES, Fit, judge_frames, matrix
from .recipes import Recipe
from .splits import Split
from .svr_search import Cell

# Applies a function to every frame's features, a batch at a time, and joins what it gives.
Stream = Callable[[Callable[[pd.DataFrame], pd.DataFrame], str], pd.DataFrame]
Fits = dict[tuple[str, Split], tuple[Fit, ...]]  # by a trial's name and split; best first


@dataclass(frozen=True)
class Trial:
    name: str
    recipe: Recipe
    split: Split
    interval: bool = False
    fallback: bool = False  # whether it is also fitted without weather, for frames that lack some


@dataclass(frozen=True)
class Evaluation:
    estimates: pd.DataFrame  # its columns are (a trial's name, a scheme, one of QUANTITIES)
    fits: Fits
    training: pd.DataFrame


def evaluate(
    trials: Sequence[Trial],
    training: pd.DataFrame,
    workers: Workers,
    stream: Stream | None = None,
    label: str = "",
) -> Evaluation:
    """`training` has the features, `pm25`, and the columns that the splits name.

    The frames that are estimated are those of `stream`, or else `training`'s own.
    """
    tasks: dict[object, list[Trial]] = {}
    for index, trial in enumerate(trials):
        together = (trial.name, trial.split.scheme) if trial.split.tuned_once else index
        tasks.setdefault(together, []).append(trial)
    device = "gpu" if workers.backend.cuml else "cpu"
    if any(trial.recipe.settings.get("search") == "exhaustive" for trial in trials):
        # Such a search has cells enough to fill the workers by itself.
        results = [_fit_trials(training, device, workers, task) for task in tasks.values()]
    else:
        shared = (training, device, None)
        results = workers.map(_fit_trials, [*tasks.values()], *shared, label=f"{label}: fitting")
    fits = {key: found for result in results for key, found in result.items()}
    estimate = partial(_held_out, fits)
    estimates = stream(estimate, f"{label}: estimating") if stream else estimate(training)
    return Evaluation(estimates, fits, training)


def _fit_trials(
    training: pd.DataFrame, device: str, workers: Workers | None, trials: list[Trial]
) -> Fits:
    """Trials of one task share the first C and γ that are found for each list of inputs."""
    fitted: Fits = {}
    tuned: dict[tuple[str, ...], dict[str, float]] = {}
    for trial in trials:
        rows, fits = training[~trial.split.holds_out(training)], list[Fit]()
        for inputs in trial.recipe.inputs(training.columns.tolist()):
            if fits and not trial.fallback:
                break
            settings = {"device": device, "interval": trial.interval, **tuned.get(inputs, {})}
            if fit := _fit(trial, inputs, rows, settings, workers):
                fits.append(fit)
                tuned[inputs] = {"C": fit.svr.c, "gamma": fit.svr.gamma}
        fitted[trial.name, trial.split] = tuple(fits)
    return fitted


def _fit(
    trial: Trial,
    inputs: tuple[str, ...],
    rows: pd.DataFrame,
    settings: dict[str, Any],
    workers: Workers | None,
) -> Fit | None:
    """None if the frames that have all these inputs do not span two folds."""
    raw = matrix(rows, inputs, trial.split.version)
    whole = ~np.isnan(raw).any(axis=1)
    y, folds = (rows[name].to_numpy()[whole] for name in ("pm25", trial.split.inner))
    if len(np.unique(folds)) < 2:
        return None
    kind = getattr(load(f"{__package__}.estimators"), trial.recipe.estimator)
    estimator = kind(**{**trial.recipe.settings, **settings})
    return estimator.learn(inputs, raw[whole], y, folds, workers)


def _held_out(fits: Fits, table: pd.DataFrame) -> pd.DataFrame:
    columns: dict[tuple[str, str, str], np.ndarray] = {}
    held = {split: table[split.holds_out(table)] for split in {split for _, split in fits}}
    for (name, split), found in fits.items():
        values, rows = judge_frames(found, held[split], split.version), split.holds_out(table)
        has_interval = any(fit.interval is not None for fit in found)
        for index, quantity in enumerate(QUANTITIES if has_interval else QUANTITIES[:1]):
            column = columns.setdefault((name, split.scheme, quantity), np.full(len(table), np.nan))
            column[rows] = values[:, index]
    return pd.DataFrame(columns, table.index).sort_index(axis=1)


def failed_cells(evaluation: Evaluation, names: Collection[str]) -> list[Cell]:
    """Where the SVR failed, in any search of the trials with these names."""
    fits = [fit for (name, _), found in evaluation.fits.items() if name in names for fit in found]
    return sorted({cell for fit in fits if fit.search for cell in fit.search.failed})
