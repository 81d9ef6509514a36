"""Every recipe fitted on every split, and every frame estimated by a model that never saw it."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ..compute.workers import Workers
from ..errors import InputError, RunError
from ..inputs.camera import labelled, usable, weather_names
from ..inputs.settings import Modelling
from ..scene.cache import SumsCache, cut, sums_of
from . import folds
from .fit import ESTIMATE, EXTRAPOLATED, HIGH, LOW, Estimator, Fit, Training, fit_columns
from .recipes import RECIPES, Data, covering_weather
from .svr import Grid, Search, Searcher
from .tiles import gauges_of

SCHEMES = ("blocked", "forward", "random")
BASELINES = ("mean", "weather")
ESTIMATE_BATCH = 2048


@dataclass(frozen=True)
class Split:
    """Blocked fold -1 holds out nothing that has a reading: it is the final model."""

    scheme: str
    fold: int = -1

    @property
    def psp_set(self) -> int:
        if self.scheme == "blocked" and self.fold >= 0:
            return folds.set_for_fold(self.fold)
        return folds.FORWARD_SET if self.scheme == "forward" else folds.FINAL_SET

    def holds_out(self, columns: pd.DataFrame | dict[str, np.ndarray]) -> np.ndarray:
        if self.scheme == "forward":
            return np.asarray(columns["late"] & ~np.isnan(columns["pm25"]))
        return np.asarray(columns[self.fold_column] == self.fold)

    @property
    def fold_column(self) -> str:
        return "random_fold" if self.scheme == "random" else "fold"


FINAL = Split("blocked")


@dataclass(frozen=True)
class Fitted:
    estimator: Estimator
    searches: tuple[Search, ...]


@dataclass(frozen=True)
class Validation:
    estimates: pd.DataFrame  # usable frames; columns are (recipe or baseline, scheme, quantity)
    fitted: dict[tuple[str, Split], Fitted]
    weather: list[str]  # the variables that the recipes may use
    trained_on: int


def psp_trainings(frames: pd.DataFrame) -> list[pd.DataFrame]:
    """The frames that each set of sensitive pixels may be learned from, in the sets' order."""
    have = frames[labelled(frames)]
    return [
        have,
        *(have[have["fold"].isin(group)] for group in folds.GROUPS.values()),
        have[~have["late"]],
    ]


def load_data(cache: SumsCache, frames: pd.DataFrame, psp: np.ndarray) -> Data:
    ids = frames["id"].to_numpy()
    records = cache.load(frames["chunk"].to_numpy(), ids)
    if (records["id"] != ids).any():
        raise RunError(f"{cache.folder} was changed during the run. Run the job again.")
    return Data.of(frames, psp, gauges_of(cache.regions).read(sums_of(records)))


def training_data(
    frames: pd.DataFrame, psp: np.ndarray, cache: SumsCache
) -> tuple[pd.DataFrame, Data, list[str]]:
    """The frames to fit on, their data, and the weather that covers enough of them."""
    rows = frames.loc[folds.training_rows(frames)]
    if rows["fold"].nunique() < 3:
        raise InputError(
            "pm25: the usable frames with readings fall in too few weeks to validate. Add more."
        )
    names = weather_names(frames)
    return (
        rows,
        load_data(cache, rows, psp[rows.index]),
        covering_weather(frames.loc[labelled(frames), names], names),
    )


def validate(
    frames: pd.DataFrame,
    psp: np.ndarray,
    cache: SumsCache,
    settings: Modelling,
    workers: Workers,
    label: str = "",
) -> Validation:
    _, data, weather = training_data(frames, psp, cache)
    wanted = frames[usable(frames)].sort_values("chunk", kind="stable")
    groups = [[Split("blocked", fold)] for fold in range(-1, folds.FOLDS)]
    groups.append([Split("random", fold) for fold in range(folds.FOLDS)])
    if (
        len(np.unique(data.columns["fold"][~data.columns["late"]])) > 1
        and data.columns["late"].any()
    ):
        groups.append([Split("forward")])
    lacking = wanted[weather].isna().any(axis=1).to_numpy()
    tasks = [
        # The saved model must be ready for frames without weather; the others only if they meet
        # any.
        (
            name,
            [
                (
                    split,
                    (name, split) == (settings.recipe, FINAL)
                    or lacking[split.holds_out(wanted)].any(),
                )
                for split in group
            ],
        )
        for group in reversed(groups)
        for name in (*settings.recipes, "weather")
    ]
    exhaustive = settings.search == "exhaustive"
    base = Training(
        data,
        data.columns["fold"],
        0,
        gauges_of(cache.regions).prior,
        Searcher(workers.backend, workers if exhaustive else None),
    )
    if exhaustive:  # the cells are spread over the workers instead
        results = [_fit_splits(base, weather, task) for task in tasks]
    else:
        results = workers.map(_fit_splits, tasks, base, weather, label=f"{label}: fitting")
    fitted = {key: value for result in results for key, value in result.items()}
    estimators = {key: value.estimator for key, value in fitted.items()}
    means = {
        s: float(data.columns["pm25"][~s.holds_out(data.columns)].mean()) for g in groups for s in g
    }
    inputs = wanted.drop(columns=["file", "source"])
    batches = [
        (inputs[rows], psp[inputs.index[rows]])
        for rows in cut(inputs["chunk"].to_numpy(), ESTIMATE_BATCH)
    ]
    parts = workers.map(
        _estimate, batches, cache, estimators, means, settings.recipe, label=f"{label}: estimating"
    )
    return Validation(pd.concat(parts).sort_index(), fitted, weather, len(data))


def _fit_splits(
    base: Training, weather: list[str], task: tuple[str, list[tuple[Split, bool]]]
) -> dict[tuple[str, Split], Fitted]:
    """Several splits in a task share the first one's C and γ. Only the random folds come so: tuning
    once is their usual practice, and they are not the score that is trusted."""
    name, splits = task
    recipe, grids, fitted = RECIPES[name], dict[tuple[str, ...], Grid](), {}
    for split, also_without in splits:
        data = base.data[~split.holds_out(base.data.columns)]
        training = replace(
            base, data=data, folds=data.columns[split.fold_column], psp_set=split.psp_set
        )
        fits, searches = list[Fit](), list[Search]()
        for columns in dict.fromkeys([recipe.columns(data, weather), recipe.columns(data, [])]):
            if (also_without or not fits) and (
                result := fit_columns(training, recipe, columns, grids.get(columns))
            ):
                fits.append(result[0])
                searches.append(result[1])
                grids[columns] = Grid.only(result[1])
        fitted[name, split] = Fitted(Estimator(tuple(fits), split.psp_set), tuple(searches))
    return fitted


def _estimate(
    cache: SumsCache,
    estimators: dict[tuple[str, Split], Estimator],
    means: dict[Split, float],
    recipe: str,
    batch: tuple[pd.DataFrame, np.ndarray],
) -> pd.DataFrame:
    data, out = load_data(cache, *batch), dict[tuple[str, str, str], np.ndarray]()

    def put(key: tuple[str, str, str], rows: np.ndarray, values: np.ndarray | float) -> None:
        out.setdefault(key, np.full(len(data), np.nan))[rows] = np.round(values, 3)

    for split, mean in means.items():
        rows = split.holds_out(data.columns)
        held = data[rows]
        put(("mean", split.scheme, "estimate"), rows, mean)
        for name in (name for name, its in estimators if its == split):
            prediction = estimators[name, split].predict(held, full=name == recipe)
            put((name, split.scheme, "estimate"), rows, prediction[:, ESTIMATE])
            if name == recipe:
                for quantity, column in (
                    ("low", LOW),
                    ("high", HIGH),
                    ("extrapolated", EXTRAPOLATED),
                ):
                    put((name, split.scheme, quantity), rows, prediction[:, column])
    return pd.DataFrame(out, batch[0].index).sort_index(axis=1)
