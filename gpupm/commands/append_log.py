"""`--append`: a log of estimates that a cron job adds to."""

import logging
import os
from contextlib import suppress
from pathlib import Path

import pandas as pd

from ..compute.whole_files import exclusive, replacing
from ..errors import InputError
from ..estimates.estimate_rows import FIRST_COLUMNS
from ..estimates.monitor import Monitor
from ..frames.statuses import daytime
from ..outputs.csv_files import as_written, write_csv

log = logging.getLogger(__name__)


def append_estimates(monitor: Monitor, frames: pd.DataFrame, output: Path) -> pd.DataFrame:
    """Estimate the frames that the log lacks, add their rows to it, and return those."""
    output = Path(os.path.realpath(output))  # so that a link and its file share a lock
    with exclusive(output, output.with_name(f".{output.name}.lock"), wait_s=60):
        old = _read_log(output)
        keys = _keys(as_written(frames[["time", "file"]]))
        new = ~keys.duplicated() & ~keys.isin([] if old is None else _keys(old))
        # The daytime frame before a new one is read too, to see whether the new one repeats it.
        day = daytime(frames).index
        before = new[day].shift(-1, fill_value=False).reindex(frames.index, fill_value=False)
        table = monitor.estimate(frames[new | before])[new[new | before]]
        if old is None:
            with replacing(output) as draft:
                write_csv(table, draft)
        elif len(table):
            _add_rows(output, table.reindex(columns=old.columns))
    log.info("Added %s of %s frames to %s.", f"{len(table):,}", f"{len(frames):,}", output)
    return table


def _keys(table: pd.DataFrame) -> pd.Series:
    """A frame is known by its time and its file's own name, since latest.jpg comes back with a new
    time, and one folder can be spelled in many ways."""
    return table["time"] + table["file"].str.replace(r".*[/\\]", "", regex=True)


def _read_log(path: Path) -> pd.DataFrame | None:
    if not path.exists() or not path.stat().st_size:
        return None
    with suppress(ValueError):
        old = pd.read_csv(path, dtype="str", na_filter=False)
        if (
            list(old)[: len(FIRST_COLUMNS)] == FIRST_COLUMNS
            and old["time"].str.fullmatch(r"([\d-]+T[\d:]+Z)?").all()
        ):
            return old
    raise InputError(
        f"--append: {path} is not as `gpupm predict` writes it. Choose another --output."
    )


def _add_rows(path: Path, rows: pd.DataFrame) -> None:
    with replacing(path) as draft:
        text = path.read_bytes()
        with draft.open("wb") as stream:
            stream.write(text if text.endswith(b"\n") else text + b"\n")
            write_csv(rows, stream, header=False)
