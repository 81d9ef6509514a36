"""The peer of a whole job: the script that a careful researcher would write.

It makes the same features with tuned OpenCV on all cores, and fits the same recipes on the same
splits with GridSearchCV. It is spared the report, the intervals, the guards and the saved model,
and it borrows gpupm's readers and scene rules, which neither library has.
"""

import sys
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cv2
import numpy as np
import simplejpeg
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV, PredefinedSplit
from sklearn.preprocessing import MinMaxScaler, StandardScaler
from sklearn.svm import SVR

from gpupm.compute.workers import cpu_limit, start
from gpupm.engines.sums import Sums
from gpupm.inputs import archives
from gpupm.inputs.camera import daytime, gather, weather_names
from gpupm.inputs.job import load_job
from gpupm.inputs.tables.reader import Tables
from gpupm.model import folds, tiles
from gpupm.model.fit import PAPER_GRID, TILES_GRID, epsilon_for
from gpupm.model.recipes import RECIPES, Data
from gpupm.model.scores import r_squared
from gpupm.model.svr import TOLERANCE
from gpupm.model.validate import Split, psp_trainings
from gpupm.scene.features import image_features, psp_features
from gpupm.scene.learn import scene_of
from gpupm.scene.psp import EACH_END, sensitive_pixels

from .peers import OpenCV


def extract(frames, scene):
    files = dict(zip(frames.index, archives.read(archives.entries_of(frames)), strict=True))

    def maps(index):
        rgb = simplejpeg.decode_jpeg(files[index])[scene.regions.crop.slices]
        gx, gy = cv2.spatialGradient(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY))
        red, green, blue = cv2.split(rgb)
        dark = cv2.erode(cv2.min(cv2.min(red, green), blue), np.ones((15, 15), np.uint8))
        return np.stack([np.abs(gx) + np.abs(gy), dark]).astype(np.float32)

    def learn(training):
        ranked = training.sort_values("pm25").index
        return sensitive_pixels(
            *(sum(map(maps, end)) for end in (ranked[:EACH_END], ranked[-EACH_END:]))
        )

    def measure(row):
        if not hasattr(local, "peer"):
            local.peer = OpenCV(scene.regions)
        local.peer(simplejpeg.decode_jpeg(files[frames.index[row]]), sums[row])

    with ThreadPoolExecutor(cpu_limit()) as pool:
        scene = scene.with_sets(tuple(pool.map(learn, psp_trainings(frames))))
        sums, local = Sums.zeros(len(frames), scene.regions), threading.local()
        list(pool.map(measure, range(len(frames))))
    gauges = tiles.gauges_of(scene.regions).read(sums)
    return Data.of(frames.assign(**image_features(sums, scene)), psp_features(sums), gauges)


def searched(model, cells, x, y, inner):
    search = GridSearchCV(
        model,
        cells,
        scoring="neg_mean_squared_error",
        cv=PredefinedSplit(inner),
        n_jobs=cpu_limit(),
    )
    return search.fit(x, y)


def estimate(recipe, x, y, train, inner, cells):
    """Every row's estimate by a model of the training rows, and the cell that won."""
    x = (StandardScaler() if recipe.tiles else MinMaxScaler()).fit(x[train]).transform(x)
    trend, grid = np.zeros(len(x)), TILES_GRID if recipe.tiles else PAPER_GRID
    if recipe.tiles:
        x, y = x / np.sqrt(x.shape[1]), np.log(y + tiles.OFFSET)
        trend = searched(
            Ridge(), {"alpha": train.sum() * tiles.PENALTIES}, x[train], y[train], inner
        ).predict(x)
    epsilon = epsilon_for(y[train])
    cells = cells or {"C": 2.0 ** np.array(grid.c), "gamma": 2.0 ** np.array(grid.gamma)}
    search = searched(
        SVR(epsilon=epsilon, tol=TOLERANCE * epsilon), cells, x[train], (y - trend)[train], inner
    )
    z = trend + search.predict(x)
    return np.exp(z) - tiles.OFFSET if recipe.tiles else z, {
        k: [v] for k, v in search.best_params_.items()
    }


def main(path):
    job = load_job(path, device="cpu")
    camera = job.cameras[0]
    frames = gather(camera, Tables()).frames
    with start(job.compute) as workers, tempfile.TemporaryDirectory() as scratch:
        scene, _ = scene_of(camera, frames, workers, Path(scratch))
    frames = daytime(folds.plan(frames, camera.longitude, 0)[0])
    data = extract(frames, scene)
    data = data[frames[["pm25", *weather_names(frames)]].notna().all(axis=1).to_numpy()]
    y = data.columns["pm25"]
    splits = (
        [Split("blocked", k) for k in range(-1, 5)]
        + [Split("forward")]
        + [Split("random", k) for k in range(5)]
    )
    for name, recipe in RECIPES.items():
        blocked, cells = np.zeros(len(y)), None
        for split in splits:
            x = data.matrix(recipe.columns(data, weather_names(frames)), split.psp_set)
            x = np.hstack([data.gauges, x]) if recipe.tiles else x
            held, again = split.holds_out(data.columns), split.scheme == "random" and split.fold > 0
            values, cells = estimate(
                recipe,
                x,
                y,
                ~held,
                data.columns[split.fold_column][~held],
                cells if again else None,
            )
            blocked[held] = values[held] if split.scheme == "blocked" else blocked[held]
        print(f"{name}: blocked R² {r_squared(y, blocked):.2f}")


if __name__ == "__main__":
    main(sys.argv[1])
