"""`gpupm predict`: a model's estimates as CSV, written once or added to by a cron job."""

import logging
import os
import shutil
import sys
from pathlib import Path
from typing import Any

import pandas as pd

from .compute.files import exclusive, replacing
from .errors import InputError
from .estimator import Model
from .inputs.camera import daytime
from .inputs.clocks import span
from .model.folds import solar_days, weeks
from .model.scores import pairs, score
from .report.summary import number
from .report.tables import as_written, estimates_table, write_csv

log = logging.getLogger(__name__)


def predict_files(
    model: Model,
    images: list[str],
    time: str | None,
    output: Path | None,
    append: bool,
    weather: list[str] | None,
    pm25: str | None,
    table_options: dict[str, str],
) -> None:
    if append and not output:
        raise InputError("--append needs --output, the file to add to.")
    if output and (
        output.is_dir() or output.suffix.lower() in (".npz", ".jpg", ".jpeg", ".png", ".zip")
    ):
        raise InputError(f"--output {output}: give the name of a CSV file.")
    if model.saved.about.simulated:
        log.warning("This model was trained on SIMULATED data.")
    frames = model.describe(images, _time(time, images[0]), weather, pm25, table_options)
    if output and append:
        with exclusive(output, output.with_name(f".{output.name}.lock"), wait_s=60):
            table = _append(model, frames, output)
    elif output:
        with replacing(output) as draft:
            write_csv(table := model.estimate(frames), draft)
    else:
        write_csv(table := model.estimate(frames), sys.stdout.buffer)
    if pm25:
        _report_scores(model, frames, table)


def _time(text: str | None, path: str) -> Any:
    word = (text or "").lower()
    if word == "mtime" and os.path.isfile(path):
        return pd.Timestamp(int(os.path.getmtime(path)), unit="s", tz="UTC")
    return pd.Timestamp.now("UTC").floor("s") if word == "now" else text


def _append(model: Model, frames: pd.DataFrame, output: Path) -> pd.DataFrame:
    """A frame is known by its time and its file's own name, since latest.jpg comes back with a new
    time, and one folder can be spelled in many ways."""

    def keys(table: pd.DataFrame) -> pd.Series:
        return table["time"] + table["file"].str.replace(r".*[/\\]", "", regex=True)

    columns = list(estimates_table(frames[:0], pd.DataFrame(), {}))
    exists = output.exists() and output.stat().st_size > 0
    wanted = keys(as_written(frames[["time", "file"]]))
    new = ~wanted.duplicated()
    if exists:
        try:
            old = pd.read_csv(output, dtype="str", na_filter=False)
        except ValueError:
            old = pd.DataFrame()
        if (
            list(old)[: len(columns)] != columns
            or not old["time"].str.fullmatch(r"([\d-]+T[\d:]+Z)?").all()
        ):
            raise InputError(
                f"--append: {output} is not as `gpupm predict` writes it. Choose another --output."
            )
        columns = list(old)
        new &= ~wanted.isin(keys(old))
    # The daytime frame before a new one is read too, to see whether the new one repeats it.
    day = daytime(frames).index
    before = new[day].shift(-1, fill_value=False).reindex(frames.index, fill_value=False)
    table = model.estimate(frames[new | before])[new[new | before]]
    if len(table) or not exists:
        with replacing(output) as draft:
            if exists:
                shutil.copymode(output, shutil.copyfile(output, draft))
            with draft.open("a", encoding="utf-8", newline="") as stream:
                stream.write("\n" * (exists and not output.read_bytes().endswith(b"\n")))
                write_csv(table.reindex(columns=columns), stream, header=not exists)
    log.info("Added %s of %s frames to %s.", f"{len(table):,}", f"{len(frames):,}", output)
    return table


def _report_scores(model: Model, frames: pd.DataFrame, table: pd.DataFrame) -> None:
    day = solar_days(frames, model.saved.site.longitude)
    estimates = table[["pm25_estimate", "pm25_low", "pm25_high"]].rename(
        columns=lambda name: name[5:]
    )
    scores: Any = score(
        pairs(frames.assign(day=day, block=weeks(day)), estimates), model.saved.about.threshold
    )
    if not scores["n"]:
        log.warning(
            "No estimate has a reading to be scored against. The frames span %s.",
            span(frames["time"]),
        )
        return
    log.info(
        f"Against {scores['n']:,} readings: RMSE {scores['rmse']:.2f} µg/m³, MAE "
        f"{scores['mae']:.2f}, bias "
        f"{scores['bias']:+.2f}, R² {number(scores['r2'])}; {100 * scores['coverage']:.0f} % "
        "inside the interval. "
        "This is a fair test only for frames that the model was not trained on."
    )
