"""The command line. Each command imports its own code, so that --help is instant."""

import atexit
import gc
import sys
import traceback
from pathlib import Path
from typing import Annotated

import typer

from .. import __version__
from ..console import say, terminal
from ..errors import InputError, explain

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)

JobFile = Annotated[Path, typer.Argument(metavar="JOB", help="The job file.")]
Output = Annotated[Path | None, typer.Option(metavar="FOLDER", help="Where results go.")]
Device = Annotated[str | None, typer.Option(metavar="auto|cpu|gpu", help="What computes.")]
WorkerCount = Annotated[str | None, typer.Option(metavar="N|auto", help="CPU threads, or GPUs.")]
Scheduler = Annotated[str | None, typer.Option(metavar="ADDRESS|FILE", help="A Dask scheduler.")]
Relearn = Annotated[bool, typer.Option("--relearn", help="Learn the scene again.")]


def _version(asked: bool) -> None:
    if asked:
        print(f"gpupm {__version__}")
        raise typer.Exit


@app.callback()
def gpupm(
    version: Annotated[
        bool, typer.Option("--version", callback=_version, help="Show the version.")
    ] = False,
) -> None:
    """Turn a fixed outdoor camera into a PM2.5 monitor."""


@app.command()
def run(
    job: JobFile,
    output: Output = None,
    device: Device = None,
    workers: WorkerCount = None,
    scheduler: Scheduler = None,
    relearn: Relearn = False,
) -> None:
    """Make estimates, scores, a model and a report."""
    from .run_job import run_job

    run_job(
        job, output=output, device=device, workers=workers, scheduler=scheduler, relearn=relearn
    )


@app.command()
def init(
    folder: Annotated[
        str, typer.Argument(metavar="FOLDER", help="The frames: a folder, zip, tar or URL.")
    ],
) -> None:
    """Print a commented job file for a folder of frames."""
    from .init_job import draft_job

    sys.stdout.buffer.write(draft_job(folder).encode())


@app.command()
def check(
    job: JobFile,
    output: Output = None,
    device: Device = None,
    workers: WorkerCount = None,
    scheduler: Scheduler = None,
    relearn: Relearn = False,
) -> None:
    """Show in seconds how a job's frames and tables are read."""
    from .check_job import check_camera
    from .run_job import each_camera

    each_camera(
        check_camera, job, output, relearn, device=device, workers=workers, scheduler=scheduler
    )


@app.command()
def study(
    job: JobFile,
    output: Output = None,
    device: Device = None,
    workers: WorkerCount = None,
    scheduler: Scheduler = None,
    relearn: Relearn = False,
) -> None:
    """Run both papers' experiments on a job's cameras."""
    from .run_job import each_camera
    from .study_job import study_camera

    each_camera(
        study_camera, job, output, relearn, device=device, workers=workers, scheduler=scheduler
    )


@app.command()
def predict(
    model: Annotated[Path, typer.Argument(metavar="MODEL", help="A run's model.npz.")],
    images: Annotated[
        list[str], typer.Argument(metavar="IMAGES...", help="Files, folders, zips, tars or URLs.")
    ],
    weather: Annotated[
        list[str] | None, typer.Option(metavar="FILE", help="A weather table; may be repeated.")
    ] = None,
    pm25: Annotated[
        str | None, typer.Option(metavar="FILE", help="Readings to score the model against.")
    ] = None,
    table: Annotated[
        list[str] | None,
        typer.Option(metavar="KEY=VALUE", help="Override a table option, as in dayfirst=true."),
    ] = None,
    time: Annotated[
        str | None, typer.Option(metavar="TIME|now|mtime", help="When the one frame was taken.")
    ] = None,
    output: Annotated[
        Path | None, typer.Option(metavar="CSV", help="Write here, not to standard output.")
    ] = None,
    append: Annotated[
        bool, typer.Option("--append", help="Add only the frames that --output lacks.")
    ] = False,
    device: Device = None,
    workers: WorkerCount = None,
    scheduler: Scheduler = None,
) -> None:
    """Estimate PM2.5 for new frames."""
    from ..estimates.model_file import load_model
    from ..readings.gather import Given
    from .predict_files import frame_time, predict_files, typed

    monitor = load_model(model, device=device, workers=workers, scheduler=scheduler)
    options = {key: typed(text) for key, _, text in (each.partition("=") for each in table or [])}
    files = [typed(text) for text in weather or []]
    given = Given(images, frame_time(time, images[0]), files, pm25, options)
    predict_files(monitor, given, output, append, model)


def main(arguments: list[str] | None = None) -> None:
    """Exit with 0 when done, 2 if the user's input is wrong, and 1 for anything else."""
    # Imports and long listings make millions of objects and no cycles: collecting is a fifth of a
    # short command's time, and collecting at exit as much again.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    command = typer.main.get_command(app)
    try:
        with terminal():
            command.main(arguments, "gpupm")
    except SystemExit as stop:
        if stop.code != 130:  # Typer's status for Ctrl-C
            raise
        say(str(explain(KeyboardInterrupt())))
        sys.exit(1)
    except Exception as error:
        message = explain(error)
        say(f"Error: {message}" if message else traceback.format_exc())
        sys.exit(2 if isinstance(error, InputError) else 1)
