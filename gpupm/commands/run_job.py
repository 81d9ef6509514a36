"""Running a job file: its cameras side by side, with one's failure stopping no other."""

import logging
import os
import traceback
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from ..compute.whole_files import exclusive
from ..compute.workers import start
from ..errors import InputError, RunError, explain
from ..job.job_file import load_job
from ..job.settings import Camera
from ..outputs import verdict
from ..outputs.index_page import write_index
from ..outputs.outcome import Outcome
from ..pipeline import Context, run_camera
from ..readings.table_reader import Tables
from ..sample.sample_archive import ensure_sample

CAMERAS_AT_ONCE = 8  # bounds this process's memory; their tasks fill the workers
Step = Callable[[Camera, Context], Outcome]
log = logging.getLogger(__name__)


def run_job(
    path: str | os.PathLike,
    *,
    output: str | os.PathLike | None = None,
    device: str | None = None,
    workers: int | str | None = None,
    scheduler: str | None = None,
    relearn: bool = False,
) -> dict[str, Outcome]:
    """Run a job file, and return each camera's Outcome by its name. The options override the file.

    Raises InputError if the input is wrong. If only some cameras fail, the others finish first, and
    then RunError is raised, with every Outcome in its `outcomes`.
    """
    return each_camera(
        _run, path, output, relearn, device=device, workers=workers, scheduler=scheduler
    )


def _run(camera: Camera, context: Context) -> Outcome:
    outcome = run_camera(camera, context)
    log.info("\n%s\nReport: %s", verdict.terminal(outcome.metrics), outcome.folder / "report.html")
    return outcome


def each_camera(
    step: Step,
    path: str | os.PathLike,
    output: str | os.PathLike | None,
    relearn: bool,
    **compute: Any,
) -> dict[str, Outcome]:
    job = load_job(path, output, **compute)
    folder, errors = Path(job.output), dict[str, Exception]()

    def attempt(camera: Camera) -> Outcome:
        try:
            return step(camera, context)
        except Exception as error:
            errors[camera.name] = error
            if len(job.cameras) > 1:
                known = explain(error)
                log.warning(
                    "%s failed: %s",
                    camera.name,
                    known or "".join(traceback.format_exception(error)),
                )
            return Outcome(camera.name, folder / camera.folder, error=explain(error) or repr(error))

    with exclusive(folder, folder / ".lock"), start(job.compute) as workers:
        if job.sample:
            ensure_sample(Path(job.sample))
        workers.require_shared(folder)
        context = Context(folder, job.model, Tables(), workers, relearn)
        with ThreadPoolExecutor(min(CAMERAS_AT_ONCE, workers.threads + 1)) as pool:
            try:
                outcomes = list(pool.map(attempt, job.cameras))
            except KeyboardInterrupt:
                workers.stopping.set()
                raise
        if step is _run and (len(job.cameras) > 1 or not errors):
            write_index(folder, outcomes)
    by_name = {outcome.name: outcome for outcome in outcomes}
    if len(errors) == len(job.cameras):
        name = job.cameras[0].name
        if all(isinstance(error, InputError) for error in errors.values()):
            raise InputError(f"{path}, camera {name}: {errors[name]}") from None
        if len(errors) == 1:
            raise errors[name]
    if errors:
        raise RunError(
            f"{len(errors)} of {len(outcomes)} cameras failed, for the reasons given above.",
            by_name,
        )
    return by_name
