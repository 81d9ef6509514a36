"""Writing a camera's files."""

import json
import logging
from pathlib import Path
from typing import Any

from PIL import Image

from ..compute.whole_files import staging
from ..compute.workers import Workers
from ..estimates.model_file import save_model
from ..estimates.products import Products
from .csv_files import write_csv
from .figure_files import drawn, remove_others
from .pictures import scene_picture
from .report_page import report_sections, write_report

log = logging.getLogger(__name__)


def write_outputs(folder: Path, products: Products, workers: Workers) -> None:
    """Every file, or none."""
    metrics, diagnosis = products.metrics, products.diagnosis
    scene = workers.here(scene_picture, products.views, metrics["simulated"], diagnosis.influence)
    with staging(folder) as stage, workers.meanwhile(_write_data, stage, products, scene.copy()):
        sections = report_sections(metrics, diagnosis, scene)
        figured = drawn(sections, stage, metrics["simulated"], workers)
        write_report(stage / "report.html", metrics, figured, diagnosis.span)
    remove_others(folder, sections, study=False)
    if not products.monitor and (folder / "model.npz").exists():
        (folder / "model.npz").replace(folder / "model.previous.npz")
        log.warning(
            "%s: this run has no model; the last one is now model.previous.npz.", metrics["camera"]
        )


def _write_data(stage: Path, products: Products, scene: Image.Image) -> None:
    write_csv(products.estimates, stage / "estimates.csv")
    write_csv(products.periods.hourly, stage / "hourly.csv")
    write_csv(products.periods.daily, stage / "daily.csv")
    products.features.to_parquet(stage / "features.parquet", index=False)
    (stage / "metrics.json").write_text(json.dumps(products.metrics, indent=2, allow_nan=False))
    if products.monitor:
        save_model(stage / "model.npz", products.monitor)
    scene.save(stage / "scene.png", compress_level=1)


def stored_metrics(folder: Path) -> dict[str, Any]:
    return json.loads((folder / "metrics.json").read_text())
