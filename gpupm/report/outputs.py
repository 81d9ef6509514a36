"""Writing a camera's files, and the job's summary of all its cameras."""

import json
import logging
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..compute.files import replacing, staging
from ..inputs.settings import Table
from ..lazy import load
from ..model import store
from ..model.validate import FINAL, Validation
from .page import Link, Section, write_page
from .pictures import scene_picture
from .result import Result, metrics
from .tables import estimates_table, features_table, write_csv

FILES = (
    "estimates.csv",
    "features.parquet",
    "metrics.json",
    "model.npz",
    "scene.png",
    "report.html",
)
log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Outcome:
    """How one camera's run ended."""

    name: str
    folder: Path
    metrics: dict[str, Any] = field(default_factory=dict, repr=False)  # metrics.json
    decoded: int = 0  # frames that were summed in this run, and not taken from the cache
    error: str | None = None

    @property
    def estimates(self) -> pd.DataFrame:
        return pd.read_csv(
            self.folder / "estimates.csv",
            parse_dates=["time"],
            dtype={"file": "str", "fold": "Int64"},
        )


def write_outputs(folder: Path, result: Result) -> dict[str, Any]:
    """Every file, or none. Returns the metrics."""
    report = load(f"{__package__}.camera")  # Matplotlib is slow to import, and a rerun needs none
    estimates, compared = pd.DataFrame(), dict[str, pd.Series]()
    if validation := result.validation:
        estimates = validation.estimates[result.settings.recipe, "blocked"]
        compared = {
            name: validation.estimates[name, "blocked", "estimate"]
            for name in result.settings.compare
        }
    table = estimates_table(result.frames, estimates, compared)
    frames = result.frames.assign(status=table["status"].astype(result.frames["status"].dtype))
    result = replace(result, inputs=replace(result.inputs, frames=frames))
    summary, scene = metrics(result), scene_picture(result.scene, result.typical, result.simulated)
    with staging(folder) as stage:
        write_csv(table, stage / "estimates.csv")
        features_table(frames, result.psp).to_parquet(stage / "features.parquet", index=False)
        (stage / "metrics.json").write_text(json.dumps(summary, indent=2, allow_nan=False))
        scene.save(stage / "scene.png", compress_level=3)
        report.write_report(stage / "report.html", result, summary, scene)
        if validation:
            store.save(stage / "model.npz", _saved_model(result, validation))
    if not validation and (folder / "model.npz").exists():
        (folder / "model.npz").replace(folder / "model.previous.npz")
        log.warning(
            "%s: this run has no model; the last one is now model.previous.npz.", result.camera.name
        )
    return summary


def _saved_model(result: Result, validation: Validation) -> store.Saved:
    def options(table: Table | None) -> dict[str, Any]:
        return table.model_dump(exclude={"path"}, exclude_defaults=True) if table else {}

    camera, recipe = result.camera, result.settings.recipe
    about = store.About(
        camera.name,
        recipe,
        result.simulated,
        result.settings.threshold,
        options(camera.pm25),
        [options(table) for table in camera.weather],
        [list(readings.table.columns.drop("end")) for readings in result.inputs.weather],
    )
    scene = result.scene.with_sets(result.scene.regions.sets[: recipe == "psp"])
    return store.Saved(about, camera.site, scene, validation.fitted[recipe, FINAL].estimator)


def write_index(output: Path, outcomes: list[Outcome]) -> None:
    """summary.csv and index.html."""
    table = pd.DataFrame(map(_summary_row, outcomes)).astype(
        {"frames": "Int64", "n": "Int64"}
        | dict.fromkeys(("distance_km", "rmse", "r2", "forward_rmse", "forward_r2"), float)
    )
    with replacing(output / "summary.csv") as draft:
        write_csv(table, draft)
    shown = table.drop(columns=["status", "recipe"])
    shown["camera"] = [
        o.name if o.error else Link(o.name, f"{o.folder.name}/report.html") for o in outcomes
    ]
    shown.insert(
        1,
        "scene",
        ["" if o.error else Link("scene", f"{o.folder.name}/scene.png", True) for o in outcomes],
    )
    shown["simulated"] = np.where(shown["simulated"], "yes", "")
    failed = sum(bool(outcome.error) for outcome in outcomes)
    section = Section(
        "Cameras",
        [
            "RMSE (µg/m³) and R² are from held-out weeks or days; the forward scores from later "
            "ones."
        ],
        [shown],
    )
    with replacing(output / "index.html") as draft:
        write_page(
            draft,
            "gpupm",
            f"{len(outcomes) - failed} finished, {failed} failed",
            bool(table["simulated"].all()),
            [section],
        )


def _summary_row(outcome: Outcome) -> dict[str, Any]:
    found = outcome.metrics
    readings, scores = (
        found.get("readings") or {},
        found.get("recipes", {}).get(found.get("recipe"), {}),
    )
    return {
        "camera": outcome.name,
        "status": "failed" if outcome.error else "done",
        "simulated": found.get("simulated", False),
        "station": readings.get("station", ""),
        "distance_km": readings.get("distance_km"),
        "frames": found.get("frames", {}).get("found"),
        "recipe": found.get("recipe", ""),
        **{name: scores.get("blocked", {}).get(name) for name in ("n", "rmse", "r2")},
        **{f"forward_{name}": scores.get("forward", {}).get(name) for name in ("rmse", "r2")},
        "reason": outcome.error or "",
    }
