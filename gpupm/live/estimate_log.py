"""A log of estimates that grows, for `watch` and `predict --append`.

Beside it is a hidden file of memos: what each row was made from. The log is written first, so a
kill between the two costs only the work of estimating some frames again.
"""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv

from ..compute.whole_files import exclusive, replacing
from ..errors import InputError
from ..estimates.estimate_rows import FIRST_COLUMNS, LATER_COLUMNS
from ..estimates.monitor import Monitor
from ..estimates.periods import ESTIMATES
from ..frames.statuses import to_decode
from ..outputs.csv_files import as_text, as_written, write_text_table
from ..parsing.clocks import utc_times
from ..readings.gather import joined, named_weather
from ..readings.join import join_readings
from ..readings.station_table import Readings
from .memos import Memos, made_from

_NUMBERS = (*ESTIMATES, "pm25_measured")


@dataclass
class EstimateLog:
    path: Path
    text: pd.DataFrame  # every cell as it is written, so that rows that stay stay as they are
    memos: Memos

    @classmethod
    @contextmanager
    def opened(cls, path: Path) -> Iterator[Self]:
        """For one writer at a time."""
        path = Path(os.path.realpath(path))  # so that a link and its file share a lock
        with exclusive(path, path.with_name(f".{path.name}.lock"), wait_s=60):
            yield cls(path, _read(path), Memos.load(path.with_name(f".{path.name}.memos")))

    def update(
        self,
        monitor: Monitor,
        frames: pd.DataFrame,
        readings: Readings | None,
        weather: Sequence[Readings],
        in_order: bool = False,
    ) -> pd.DataFrame:
        """Estimate those of given_frames' table that it lacks or should try again, fill in the
        readings, and save. It gives the new estimates. With `in_order`, the log is kept by time."""
        keys = _keys(as_written(frames[["time", "file"]]))
        frames, keys = frames[~keys.duplicated()], keys[~keys.duplicated()]
        logged = _keys(self.text)
        sources = made_from(frames, named_weather(frames["time"], weather))
        places = pd.Series(np.arange(len(logged)), logged)[~logged.duplicated()]
        rows = places.reindex(keys, fill_value=-1).to_numpy()
        due = (rows < 0) | self._outdated(monitor, rows, keys, sources, weather)
        before, found = self.text, pd.DataFrame(columns=FIRST_COLUMNS)
        if due.any():
            todo = joined(frames[due], [], readings, weather, monitor.site).frames
            earlier = self.memos.marks(logged.difference(keys[due], sort=False))
            table = monitor.measure(to_decode(todo, monitor.about.night), earlier)
            found = monitor.rows_of(table)
            self._put(rows[due], as_text(found).reindex(columns=before.columns, fill_value=""))
            # A file that could not be fetched has not been tried, as it is.
            tried = sources[due]["file"].where(
                (found["reason"] != "damaged") | (not table.unread), 1
            )
            self.memos.note(keys[due], sources[due].assign(file=tried), table.marks)
        if readings:
            self._fill(readings)
        if in_order:
            self.text = self.text.sort_values("time", kind="stable", ignore_index=True)
        if not (self.path.exists() and self.text.equals(before)):
            with replacing(self.path, durable=True) as draft:
                write_text_table(self.text, draft)
        if due.any():
            self.memos.save()
        return found

    def rows(self) -> pd.DataFrame:
        """With times and numbers as such."""
        numbers = {name: _parsed(self.text[name], pa.float64()) for name in _NUMBERS}
        rows = self.text.reindex(columns=[*FIRST_COLUMNS, *LATER_COLUMNS], fill_value="")
        return rows.assign(time=_times(self.text), fold=0, **numbers)

    def _outdated(
        self,
        monitor: Monitor,
        rows: np.ndarray,
        keys: pd.Index,
        sources: pd.DataFrame,
        weather: Sequence[Readings],
    ) -> np.ndarray:
        """Which frames' rows could now be better: an unreadable file has changed, or weather has
        come. A row of another model stays as that model made it."""
        known = self.text.reindex(index=rows, columns=["status", "reason", "model"])
        unreadable = ((known["status"] == "unreadable") | (known["reason"] == "damaged")).to_numpy()
        is_ours = (known["model"] == monitor.id).to_numpy()
        new_file, new_weather = self.memos.changes(keys, sources, weather)
        return (unreadable & new_file) | (is_ours & new_weather)

    def _put(self, rows: np.ndarray, text: pd.DataFrame) -> None:
        """Each row in its place, or at the end if that is -1. A reading that was there stays."""
        old = self.text["pm25_measured"].reindex(rows, fill_value="").to_numpy()
        text = text.assign(pm25_measured=text["pm25_measured"].mask(lambda new: new == "", old))
        places = np.where(rows < 0, len(self.text) + np.arange(len(rows)), rows)
        both = pd.concat([self.text.drop(rows[rows >= 0]), text.set_axis(places)])
        self.text = both.sort_index().reset_index(drop=True)

    def _fill(self, readings: Readings) -> None:
        pm25 = join_readings(_times(self.text), readings.table)["pm25"]
        changed = pm25.notna() & (pm25 != _parsed(self.text["pm25_measured"], pa.float64()))
        if changed.any():
            spelt = pm25[changed].astype("str")
            self.text = self.text.assign(
                pm25_measured=self.text["pm25_measured"].mask(changed, spelt)
            )


def _parsed(cells: pd.Series, kind: pa.DataType) -> np.ndarray:
    """Raises ValueError if a cell is neither empty nor of that kind."""
    return pa.array(cells.mask(cells == ""), pa.string()).cast(kind).to_numpy(zero_copy_only=False)


def _times(text: pd.DataFrame) -> pd.Series:
    return pd.Series(utc_times(_parsed(text["time"], pa.timestamp("us", "UTC")).view(np.int64)))


def _keys(table: pd.DataFrame) -> pd.Index:
    """A frame is known by its time and its file's own name, since latest.jpg comes back with a new
    time, and one folder can be spelled in many ways."""
    return pd.Index(table["time"] + table["file"].str.replace(r"(?s).*[/\\]", "", regex=True))


def _read(path: Path) -> pd.DataFrame:
    if not path.exists() or not path.stat().st_size:
        return pd.DataFrame(columns=[*FIRST_COLUMNS, *LATER_COLUMNS], dtype="str")
    with suppress(ValueError):
        names = pd.read_csv(path, nrows=0).columns
        as_strings = csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()))
        lines = csv.ParseOptions(newlines_in_values=True)
        text = csv.read_csv(path, parse_options=lines, convert_options=as_strings).to_pandas()
        if (
            list(text)[: len(FIRST_COLUMNS)] == FIRST_COLUMNS
            and text["time"].str.fullmatch(r"([\d-]+T[\d:]+Z)?").all()
        ):
            for name in _NUMBERS:
                _parsed(text[name], pa.float64())
            return text
    raise InputError(
        f"{path} is not a log as gpupm writes it. Move it, or choose another --output."
    )
