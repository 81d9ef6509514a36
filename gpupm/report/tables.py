"""estimates.csv and features.parquet."""

from collections.abc import Mapping
from pathlib import Path
from typing import IO

import numpy as np
import pandas as pd

from ..inputs.camera import WEATHER_PREFIX, first_status, weather_names
from ..inputs.clocks import iso
from ..scene.features import PSP_NAMES


def estimates_table(
    frames: pd.DataFrame, estimates: pd.DataFrame, compared: Mapping[str, pd.Series]
) -> pd.DataFrame:
    """`estimates` has `estimate`, `low`, `high` and `extrapolated` for the frames that have any."""
    values = estimates.reindex(
        index=frames.index, columns=["estimate", "low", "high", "extrapolated"]
    )
    estimate, low, high, extrapolated = values.to_numpy(float).T
    status = first_status({"extrapolated": extrapolated == 1}, frames["status"])
    fold = frames["fold"].to_numpy(np.int64) if "fold" in frames else np.full(len(frames), -1)
    return pd.DataFrame(
        {
            "time": frames["time"].array,
            "file": frames["file"].array,
            "status": status.astype("str"),
            "pm25_estimate": estimate,
            "pm25_low": low,
            "pm25_high": high,
            "pm25_measured": frames["pm25"].array,
            "fold": pd.arrays.IntegerArray(fold, (fold < 0) | np.isnan(estimate)),
            **{f"pm25_{name}": column for name, column in compared.items()},
        },
        frames.index,
    )


def as_written(table: pd.DataFrame) -> pd.DataFrame:
    """Times in ISO 8601, and text that a spreadsheet will not take for a formula."""
    table = table.copy(deep=False)
    for name in table.select_dtypes("str"):
        risky = table[name].str.contains(r"^\s*[=+\-@]|^[\t\r]")
        # ./ leaves a file's name a path to the same file.
        table[name] = table[name].mask(risky, ("./" if name == "file" else "'") + table[name])
    return table.assign(time=iso(table["time"])) if "time" in table else table


def write_csv(table: pd.DataFrame, target: Path | IO, header: bool = True) -> None:
    as_written(table).to_csv(target, index=False, header=header, lineterminator="\n")


def features_table(frames: pd.DataFrame, psp: np.ndarray) -> pd.DataFrame:
    """`psp` is every set's; the first is the final model's."""
    image = list(frames.loc[:, "airlight":].columns.drop("chunk"))
    table = frames[["time", "file", *image, "solar_zenith", *weather_names(frames)]]
    if psp.shape[1]:
        table = table.assign(**dict(zip(PSP_NAMES, psp[:, 0].T, strict=True)))
    own = {name: name.removeprefix(WEATHER_PREFIX) for name in weather_names(frames)}
    return table.rename(columns={name: short for name, short in own.items() if short not in table})
