"""Many feature sets fitted on the same frames, blocked and in Liu et al.'s two halves."""

from dataclasses import dataclass, replace

import numpy as np

from ..compute.workers import Workers
from ..engines.backend import Backend
from ..model import folds, svr
from ..model.fit import PAPER_GRID, epsilon_for, unit_scaling
from ..model.recipes import Data
from ..model.svr import Grid, Problem, Searcher
from ..model.validate import Split

LEAVE_ONE_OUT = 300
BEST = 0  # as a number of components or features: however many score best inside the training rows
Columns = tuple[str, ...]
Cell = tuple[float, float]


@dataclass(frozen=True)
class Trial:
    columns: Columns
    family: Columns  # the features on which its C and γ are searched, once for each split
    cell: Cell | None = None  # in place of that search
    components: int | None = None  # of PCA
    selected: int | None = None  # features left by sequential backward selection
    only: str | None = None  # a column of the data that says which frames take part


@dataclass(frozen=True)
class Tuning:
    """All chosen inside one split's training rows."""

    cell: Cell
    subsets: dict[int, list[int]]  # by size, or BEST: the family's columns that selection keeps
    components: int  # the best number


@dataclass(frozen=True)
class Bench:
    """The frames. In the study, `random_fold` is one of two halves."""

    backend: Backend
    data: Data

    @property
    def splits(self) -> list[Split]:
        blocked = [Split("blocked", int(fold)) for fold in np.unique(self.data.columns["fold"])]
        return [*blocked, Split("random", 0), Split("random", 1)]

    def scaled(self, columns: Columns, split: Split, train: np.ndarray) -> np.ndarray:
        raw = self.data.matrix(columns, split.psp_set)
        shift, scale = unit_scaling(raw[train])
        return (raw - shift) * scale


@dataclass(frozen=True)
class Trials:
    estimates: dict[Trial, dict[str, np.ndarray]]  # by scheme; NaN for a frame that took no part
    tunings: dict[tuple[Columns, Split], Tuning]


def run_trials(bench: Bench, trials: list[Trial], workers: Workers, label: str) -> Trials:
    trials = list(dict.fromkeys(trials))
    reduced = {
        trial.family
        for trial in trials
        if trial.components is not None or trial.selected is not None
    }
    keys = [
        (family, split)
        for family in dict.fromkeys(t.family for t in trials)
        for split in bench.splits
    ]
    tunings = dict(
        zip(keys, workers.map(_tune, keys, bench, reduced, label=f"{label}: search"), strict=True)
    )
    estimates = workers.map(_estimate, trials, bench, tunings, label=f"{label}: experiments")
    return Trials(dict(zip(trials, estimates, strict=True)), tunings)


def principal_components(x: np.ndarray, train: np.ndarray) -> np.ndarray:
    centred = x - x[train].mean(axis=0)
    return centred @ np.linalg.svd(centred[train], full_matrices=False)[2].T


def _tune(bench: Bench, reduced: set[Columns], key: tuple[Columns, Split]) -> Tuning:
    family, split = key
    train = ~split.holds_out(bench.data.columns)
    x, y = bench.scaled(family, split, train), bench.data.columns["pm25"][train]
    inner = np.unique(bench.data.columns["fold"][train], return_inverse=True)[1]
    if split.scheme == "random":
        inner = np.random.default_rng(0).permutation(len(y)) % folds.FOLDS
    problem = Problem(x[train], np.tile(y, (inner.max() + 1, 1)), inner, epsilon_for(y))
    found = Searcher(bench.backend)(problem, PAPER_GRID)
    if family not in reduced:
        return Tuning((found.c, found.gamma), {}, len(family))

    def error(inputs: np.ndarray) -> float:
        return svr.screen(bench.backend, replace(problem, x=inputs[train]), Grid.only(found)).item()

    kept = list(range(len(family)))
    steps = [(error(x), kept)]
    while len(kept) > 1:
        steps.append(
            min(
                (error(x[:, fewer]), fewer)
                for fewer in (kept[:i] + kept[i + 1 :] for i in range(len(kept)))
            )
        )
        kept = steps[-1][1]
    rotated = principal_components(x, train)
    components = min(range(1, len(family) + 1), key=lambda count: error(rotated[:, :count]))
    return Tuning(
        (found.c, found.gamma), {len(s): s for _, s in steps} | {BEST: min(steps)[1]}, components
    )


def _estimate(
    bench: Bench, tunings: dict[tuple[Columns, Split], Tuning], trial: Trial
) -> dict[str, np.ndarray]:
    y = bench.data.columns["pm25"]
    part = bench.data.columns[trial.only] if trial.only else np.ones(len(y), bool)
    estimates = {scheme: np.full(len(y), np.nan) for scheme in ("blocked", "random")}
    for split in bench.splits:
        held, tuning = split.holds_out(bench.data.columns), tunings[trial.family, split]
        train, test = part & ~held, part & held
        if not test.any() or not train.any():
            continue
        x = bench.scaled(trial.columns, split, train)
        if trial.components is not None:
            x = principal_components(x, train)[:, : trial.components or tuning.components]
        if trial.selected is not None:
            x = x[:, tuning.subsets[trial.selected]]
        machine = svr.fit(
            bench.backend, x[train], y[train], *(trial.cell or tuning.cell), epsilon_for(y[train])
        )
        estimates[split.scheme][test] = machine.predict(x[test]).clip(0)
    return estimates


def leave_one_out(
    bench: Bench, columns: Columns, cell: Cell, workers: Workers, label: str
) -> np.ndarray:
    """Estimates for an even sample of the frames, each by a model of all the others; else NaN.

    As in the paper, features are scaled once. A frame that is no support vector of the whole model
    then needs no fit: the solution is the same without it.
    """
    count, y = len(bench.data), bench.data.columns["pm25"]
    x = bench.scaled(columns, Split("random"), np.ones(count, bool))
    rows = np.unique(np.linspace(0, count - 1, min(count, LEAVE_ONE_OUT)).round().astype(int))
    whole = workers.call(svr.fit, bench.backend, x, y, *cell, epsilon_for(y))
    estimates = np.full(count, np.nan)
    estimates[rows] = whole.predict(x[rows])
    support = [row for row in rows.tolist() if (whole.vectors == x[row]).all(axis=1).any()]
    estimates[support] = workers.map(
        _without_one, support, bench.backend, x, y, cell, label=f"{label}: leave one out"
    )
    return estimates.clip(0)


def _without_one(backend: Backend, x: np.ndarray, y: np.ndarray, cell: Cell, row: int) -> float:
    machine = svr.fit(backend, np.delete(x, row, axis=0), np.delete(y, row), *cell, epsilon_for(y))
    return machine.predict(x[[row]]).item()
