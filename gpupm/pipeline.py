"""One camera, from its files to its outputs."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from .compute.digests import digest
from .compute.receipt import Receipt
from .compute.workers import Workers
from .errors import spell_counts
from .estimates.clock_guard import require_right_clock
from .estimates.products import products_of
from .estimates.result import Result
from .features.extractor import Extractor
from .features.feature_table import FeatureTable
from .features.psp_masks import with_masks
from .frames.statuses import labelled, usable
from .job.settings import Camera, Modelling
from .models import splits
from .models.recipes import RECIPES
from .models.validation import training_table, validate
from .output_names import FILES
from .outputs.camera_files import stored_metrics, write_outputs
from .outputs.outcome import Outcome
from .readings.gather import Inputs, gather, overlap
from .readings.station_table import Readings
from .readings.table_reader import Tables
from .sample.sample_archive import is_simulated
from .views.kept_view import view_of
from .views.view import View

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Context:
    """What a job's cameras share."""

    output: Path
    settings: Modelling
    tables: Tables
    workers: Workers
    relearn: bool = False

    def folder(self, camera: Camera) -> Path:
        return self.output / camera.folder

    def cache(self, camera: Camera) -> Path:
        return self.folder(camera) / "cache"


def run_camera(camera: Camera, context: Context) -> Outcome:
    folder, settings, workers = context.folder(camera), context.settings, context.workers
    inputs, view = look(camera, context)
    receipt = _receipt(camera, context, inputs, view)
    if receipt.is_current() and not context.relearn:
        log.info("%s: nothing has changed since the last run.", camera.name)
        return Outcome(camera.name, folder, stored_metrics(folder))
    table = measure(camera, context, inputs, view, settings.recipes)
    evaluation = None
    if inputs.readings:
        training = checked_training(camera, inputs.readings, table)
        evaluation = validate(table, training, settings, workers, camera.name)
    result = Result(camera, settings, is_simulated(camera), inputs, table, evaluation)
    products = workers.here(products_of, result)
    workers.here(write_outputs, folder, products)
    if not table.unread:
        receipt.save()
    return Outcome(camera.name, folder, products.metrics, table.decoded)


def look(camera: Camera, context: Context) -> tuple[Inputs, View]:
    """The quick part, where most mistakes in a job come to light: frames, tables, clock, view."""
    inputs = context.workers.here(gather, camera, context.tables)
    for note in inputs.notes:
        log.warning("%s: %s", camera.name, note)
    view = view_of(camera, inputs.frames, context.workers, context.cache(camera), context.relearn)
    if inputs.readings:
        splits.require_enough(
            inputs.frames, camera.longitude, overlap(inputs.frames, inputs.readings)
        )
    return inputs, view


def measure(
    camera: Camera, context: Context, inputs: Inputs, view: View, recipes: Sequence[str]
) -> FeatureTable:
    """The long part: folds, sensitive pixels if a recipe asks, and one pass over the frames."""
    frames, workers, cache = inputs.frames, context.workers, context.cache(camera)
    if inputs.readings:
        frames = splits.plan(frames, camera.longitude, context.settings.seed)
        if any(RECIPES[name].uses_psp for name in recipes):
            view = with_masks(view, splits.teachers(frames), workers, cache)
            # New masks send a cached frame back to the decoder only for a score or an estimate.
            everywhere = context.relearn or RECIPES[context.settings.recipe].uses_psp
            frames["needs_psp"] = usable(frames) if everywhere else labelled(frames)
    extractor = Extractor(view, workers.backend, cache)
    table = FeatureTable.measure(frames, extractor, workers, label=f"{camera.name}: frames")
    log.info("%s: decoded %s frames.", camera.name, f"{table.decoded:,}")
    if inputs.readings:
        counts = spell_counts(table.frames["status"].value_counts())
        splits.require_enough(table.frames, camera.longitude, f"The frames are: {counts}.")
    return table


def checked_training(camera: Camera, readings: Readings, table: FeatureTable) -> pd.DataFrame:
    """The frames to fit on, unless they show that the readings' clock is wrong."""
    training = training_table(table)
    if camera.check_clock:
        table.workers.here(require_right_clock, training, readings)
    return training


def _receipt(camera: Camera, context: Context, inputs: Inputs, view: View) -> Receipt:
    job = (camera.model_dump_json(), context.settings.model_dump_json(), context.workers.backend)
    outputs = [context.folder(camera) / name for name in FILES]
    return Receipt(context.cache(camera) / "receipt", digest(job, inputs.key, view.key), outputs)
