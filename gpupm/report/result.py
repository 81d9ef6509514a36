"""All that a run found out about one camera, and metrics.json, which sums it up."""

import platform
from dataclasses import dataclass
from importlib import metadata
from typing import Any

import numpy as np
import pandas as pd

from .. import __version__
from ..engines.backend import Backend
from ..inputs.camera import Inputs, labelled, weather_names
from ..inputs.frames import NIGHT_ZENITH, sun
from ..inputs.settings import Camera, Modelling
from ..inputs.tables.reader import Readings
from ..model.scores import LONG_READING, pairs, score
from ..model.validate import BASELINES, FINAL, SCHEMES, Validation
from ..scene.scene import Scene

_LIBRARIES = (
    "numpy",
    "pandas",
    "numba",
    "scikit-learn",
    "scikit-image",
    "simplejpeg",
    "pvlib",
    "dask",
)


@dataclass(frozen=True)
class Result:
    camera: Camera
    settings: Modelling
    backend: Backend
    simulated: bool
    inputs: Inputs  # its frames have their statuses, folds and features
    scene: Scene
    typical: np.ndarray
    psp: np.ndarray
    block: str  # what the folds are made of: week or day
    validation: Validation | None = None

    @property
    def frames(self) -> pd.DataFrame:
        return self.inputs.frames


def metrics(result: Result) -> dict[str, Any]:
    frames, regions = result.frames, result.scene.regions
    readings = result.inputs.readings
    summary: dict[str, Any] = {
        "format_version": 1,
        "camera": result.camera.name,
        "simulated": result.simulated,
        "recipe": result.settings.recipe,
        "recipes": {},
        "baselines": {},
        "frames": {
            "found": len(frames),
            "with_reading": int(labelled(frames).sum()),
            "status": {
                str(k): int(n) for k, n in frames["status"].value_counts(sort=False).items()
            },
        },
        "readings": readings
        and _table(readings) | {"polluted_at_night": _polluted_at_night(result, readings)},
        "weather": {"tables": [_table(table) for table in result.inputs.weather]},
        "scene": {
            "size": regions.size,
            "crop": regions.crop._asdict(),
            "sky_share": round(float(regions.sky.mean()), 4),
            "rois": {
                n: np.add(b, regions.crop[:2] * 2).tolist()
                for n, b in zip(result.scene.roi_names, regions.rois, strict=True)
            },
        },
        "notes": list(result.inputs.notes),
        "engine": {"device": result.backend.engine, **result.backend.stages()},
        "settings": result.settings.model_dump(mode="json") | vars(result.camera.site),
        "versions": {"gpupm": __version__, "python": platform.python_version()}
        | {name: metadata.version(name) for name in _LIBRARIES},
    }
    if validation := result.validation:
        for section, names in (("recipes", result.settings.recipes), ("baselines", BASELINES)):
            summary[section] = {name: _scores(result, validation, name) for name in names}
        left_out = [name for name in weather_names(frames) if name not in validation.weather]
        summary["weather"] |= {"used": validation.weather, "left_out": left_out}
        summary["validation"] = {
            "block": result.block,
            "blocks": frames.loc[labelled(frames), "block"].nunique(),
            "trained_on": validation.trained_on,
        }
        summary["models"] = {name: _model(validation, name) for name in result.settings.recipes}
    return summary


def _scores(result: Result, validation: Validation, name: str) -> dict[str, Any]:
    estimates = validation.estimates[name]
    return {
        scheme: score(pairs(result.frames, estimates[scheme]), result.settings.threshold)
        for scheme in SCHEMES
        if scheme in estimates
    }


def _model(validation: Validation, name: str) -> dict[str, Any]:
    fit = validation.fitted[name, FINAL].estimator.fits[0]
    searches = [
        s
        for (recipe, _), fitted in validation.fitted.items()
        if recipe == name
        for s in fitted.searches
    ]
    return {
        "inputs": ["tiles"] * bool(fit.trend) + list(fit.columns),
        "C": fit.svr.c,
        "gamma": fit.svr.gamma,
        "support_vectors": len(fit.svr.weights),
        "highest_reading": fit.highest,
        "failed_cells": sorted({cell for search in searches for cell in search.failed}),
    }


def _table(readings: Readings) -> dict[str, Any]:
    return {
        "station": readings.station,
        "distance_km": readings.distance_km,
        "rows": readings.counts,
    }


def readings_in_span(result: Result, readings: Readings) -> pd.DataFrame:
    table, times = readings.table, result.frames["time"]
    return table[(table["end"] > times.min()) & (table.index <= times.max())]


def _polluted_at_night(result: Result, readings: Readings) -> float | None:
    """Of the readings above the threshold while the camera ran, the share that it was blind to."""
    table = readings_in_span(result, readings)
    table = table[
        (table["pm25"] > result.settings.threshold) & (table["end"] - table.index <= LONG_READING)
    ]
    if table.empty:
        return None
    middles = table["end"] - (table["end"] - table.index) / 2
    return round(
        float((sun(middles, result.camera.site)["solar_zenith"] >= NIGHT_ZENITH).mean()), 4
    )
