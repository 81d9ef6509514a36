"""The screened search for C and γ against GridSearchCV, on the same rows, folds and core."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import typer
from sklearn.model_selection import GridSearchCV, PredefinedSplit
from sklearn.preprocessing import minmax_scale
from sklearn.svm import SVR
from threadpoolctl import threadpool_limits

import gpupm
from gpupm.compute.backend import Backend
from gpupm.models.recipes import LIU_FEATURES
from gpupm.models.svr import TOLERANCE
from gpupm.models.svr_search import PAPER_GRID, Grid, Problem, Searcher
from gpupm.sample.sample_archive import Simulation

from .common import sample_camera, seconds, show, write_job


def simulated_problem(rows: int) -> Problem:
    """Liu et al.'s features of a simulated camera, in folds of whole weeks."""
    with tempfile.TemporaryDirectory() as scratch:
        camera = sample_camera(
            Path(scratch, "s"), Simulation(7, days=rows // 8 + 12, frames_a_day=10, size=(160, 90))
        )
        job = write_job(Path(scratch, "job.yaml"), camera | {"pm25": None})
        table = pd.read_parquet(
            gpupm.run_job(job, device="cpu")["simulated"].folder / "features.parquet"
        )
        readings = gpupm.read_table(**camera["pm25"])["pm25"]
    table["pm25"] = readings.reindex(table["time"].dt.floor("h")).to_numpy()
    table = table.dropna()[:rows]
    raw, y = table[[*LIU_FEATURES, "humidity"]].to_numpy(), table["pm25"].to_numpy()
    blocks = table["time"].dt.isocalendar().week if rows > 500 else table["time"].dt.date
    folds = pd.factorize(blocks)[0] % 5
    return Problem.plain(minmax_scale(raw), y, folds)


def grid_search(problem: Problem, grid: Grid, tolerance: float) -> GridSearchCV:
    cells = {"C": grid.c, "gamma": grid.gamma}
    machine, folds = SVR(epsilon=problem.epsilon, tol=tolerance), PredefinedSplit(problem.folds)
    search = GridSearchCV(machine, cells, scoring="neg_mean_squared_error", cv=folds, refit=False)
    return search.fit(problem.x, problem.targets[0])


def main(quick: bool = False) -> pd.DataFrame:
    problem = simulated_problem(60 if quick else 2000)
    grid, found, rows = Grid((8, 32), (0.5, 2)) if quick else PAPER_GRID, [], []
    y, sizes = problem.targets[0], np.bincount(problem.folds)
    with threadpool_limits(1):
        Searcher(Backend())(problem, Grid((1, 2), (2,)))
        ours = seconds(lambda: found.append(Searcher(Backend())(problem, grid)))
        rows.append(("screened", ours, np.sqrt(np.mean((found[0].held_out - y) ** 2))))
        for name, tolerance in (
            ("at our tolerance", TOLERANCE * problem.epsilon),
            ("default", 1e-3),
        ):
            time = seconds(
                lambda t=tolerance: found.append(grid_search(problem, grid, t).cv_results_)
            )
            errors = -np.array([found[-1][f"split{k}_test_score"] for k in range(5)])
            rows.append((f"GridSearchCV, {name}", time, np.sqrt((sizes @ errors).min() / len(y))))
    table = pd.DataFrame(rows, columns=["search", "seconds", "RMSE"])
    return show(
        f"{len(y):,} simulated rows, one core",
        table.assign(**{"x screened": table["seconds"] / ours}),
    )


if __name__ == "__main__":
    typer.run(main)
