"""One camera, from its files to its outputs."""

import logging
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from .compute.workers import Workers
from .inputs.camera import Inputs, gather, labelled, overlap, usable, weather_names
from .inputs.settings import Camera, Modelling
from .inputs.tables.reader import Tables
from .model import folds
from .model.validate import psp_trainings, validate
from .report.outputs import Outcome, write_outputs
from .report.receipt import Receipt
from .report.result import Result
from .sample.archive import is_simulated
from .scene.cache import SumsCache
from .scene.learn import scene_of
from .scene.measure import Measured, measure_frames
from .scene.psp import learn_sets
from .scene.scene import Scene

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Context:
    """What a job's cameras share."""

    output: Path
    settings: Modelling
    tables: Tables
    workers: Workers
    relearn: bool = False

    def cache(self, camera: Camera) -> Path:
        return self.output / camera.folder / "cache"


def run_camera(camera: Camera, context: Context) -> Outcome:
    folder, workers = context.output / camera.folder, context.workers
    inputs, scene, typical = look(camera, context)
    receipt = Receipt.for_run(folder, camera, context.settings, workers.backend, inputs, scene)
    if not context.relearn and (metrics := receipt.metrics_if_current()):
        log.info("%s: nothing has changed since the last run.", camera.name)
        return Outcome(camera.name, folder, metrics)
    result, measured, cache = extract(camera, context, inputs, scene, typical)
    if inputs.readings:
        validation = validate(
            result.frames, result.psp, cache, context.settings, workers, camera.name
        )
        result = _noted(replace(result, validation=validation))
    metrics = workers.here(write_outputs, folder, result)
    if not measured.unread:
        receipt.save()
    return Outcome(camera.name, folder, metrics, measured.decoded)


def look(camera: Camera, context: Context) -> tuple[Inputs, Scene, np.ndarray]:
    """The quick part, where most mistakes in a job come to light: frames, tables, clock, scene."""
    inputs = context.workers.here(gather, camera, context.tables)
    for note in inputs.notes:
        log.warning("%s: %s", camera.name, note)
    scene, typical = scene_of(
        camera, inputs.frames, context.workers, context.cache(camera), context.relearn
    )
    if inputs.readings:
        folds.require_enough(
            inputs.frames, camera.longitude, overlap(inputs.frames, inputs.readings)
        )
    return inputs, scene, typical


def extract(
    camera: Camera, context: Context, inputs: Inputs, scene: Scene, typical: np.ndarray
) -> tuple[Result, Measured, SumsCache]:
    """The long part: folds, sensitive pixels, and one pass over the frames."""
    frames, block, workers, settings = inputs.frames, "", context.workers, context.settings
    if inputs.readings:
        frames, block = folds.plan(frames, camera.longitude, settings.seed)
        scene = scene.with_sets(
            learn_sets(scene, psp_trainings(frames), workers, context.cache(camera))
        )
    cache = SumsCache(context.cache(camera), scene.regions, workers.backend.engine)
    # New masks send a cached frame back to the decoder only if a score or an estimate needs it.
    needs_psp = usable(frames) if settings.recipe == "psp" or context.relearn else labelled(frames)
    measured = measure_frames(frames, needs_psp, scene, cache, workers, f"{camera.name}: frames")
    log.info("%s: decoded %s frames.", camera.name, f"{measured.decoded:,}")
    if inputs.readings:
        counts = ", ".join(
            f"{n:,} {name}" for name, n in measured.frames["status"].value_counts().items() if n
        )
        folds.require_enough(measured.frames, camera.longitude, f"The frames are: {counts}.")
    inputs, simulated = replace(inputs, frames=measured.frames), is_simulated(camera)
    found = (inputs, scene, typical, measured.psp, block)
    return Result(camera, settings, workers.backend, simulated, *found), measured, cache


def _noted(result: Result) -> Result:
    """Tell the user what the run did that they might not expect."""
    assert result.validation
    frames, notes = result.frames, []
    if left_out := [
        name for name in weather_names(frames) if name not in result.validation.weather
    ]:
        notes.append(
            f"Left out for covering under 80 % of the frames with readings: {', '.join(left_out)}."
        )
    if lacking := frames.loc[usable(frames), result.validation.weather].isna().any(axis=1).sum():
        notes.append(
            f"{lacking:,} frames lack weather, and are estimated by a model fitted without it."
        )
    if (refused := (frames["status"] == "other_scene").sum()) > 0.1 * usable(frames).sum():
        notes.append(
            f"{refused:,} frames show another scene. If the camera was moved, split it with "
            "`start` and `end`."
        )
    if blank := np.isnan(result.psp[usable(frames), :, 0]).any(axis=1).sum():
        notes.append(
            f"The sensitive pixels changed, so {blank:,} frames with no reading may lack PSP "
            "values. --relearn fills them in."
        )
    if failed := {
        cell
        for fitted in result.validation.fitted.values()
        for s in fitted.searches
        for cell in s.failed
    }:
        notes.append(
            f"The SVR failed or did not converge at (C, γ) = {sorted(failed)}; those cells could "
            "not win."
        )
    for note in notes:
        log.warning("%s: %s", result.camera.name, note)
    return replace(result, inputs=replace(result.inputs, notes=(*result.inputs.notes, *notes)))
