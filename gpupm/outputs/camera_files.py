"""Writing a camera's files."""

import json
import logging
from pathlib import Path
from typing import Any

from ..compute.whole_files import staging
from ..estimates.model_file import save_model
from ..estimates.products import Products
from ..lazy import load
from .csv_files import write_csv
from .pictures import scene_picture

log = logging.getLogger(__name__)


def write_outputs(folder: Path, products: Products) -> None:
    """Every file, or none."""
    report = load(f"{__package__}.report_page")  # Matplotlib is slow to import; a rerun needs none
    metrics = products.metrics
    scene = scene_picture(products.views, metrics["simulated"])
    with staging(folder) as stage:
        write_csv(products.estimates, stage / "estimates.csv")
        products.features.to_parquet(stage / "features.parquet", index=False)
        (stage / "metrics.json").write_text(json.dumps(metrics, indent=2, allow_nan=False))
        scene.save(stage / "scene.png", compress_level=3)
        report.write_report(stage / "report.html", metrics, products.diagnosis, scene)
        if products.monitor:
            save_model(stage / "model.npz", products.monitor)
    if not products.monitor and (folder / "model.npz").exists():
        (folder / "model.npz").replace(folder / "model.previous.npz")
        log.warning(
            "%s: this run has no model; the last one is now model.previous.npz.", metrics["camera"]
        )


def stored_metrics(folder: Path) -> dict[str, Any]:
    return json.loads((folder / "metrics.json").read_text())
