"""The rows of estimates.csv."""

from collections.abc import Collection, Mapping

import numpy as np
import pandas as pd

from ..frames.statuses import judged, spelt_reasons, usable
from ..frames.sun import NIGHT_ZENITH
from ..models.fit import HAZIER, QUANTITIES, UNFAMILIAR

# Those of every release. Compared recipes come next, and then the later columns.
FIRST_COLUMNS = [
    "time",
    "file",
    "status",
    "pm25_estimate",
    "pm25_low",
    "pm25_high",
    "pm25_measured",
    "fold",
]
_LIGHTS = pd.array(["day", "night", None], "str")


def estimates_table(
    frames: pd.DataFrame,
    estimates: pd.DataFrame,
    compared: Mapping[str, pd.Series],
    modelled: Collection[int] = (),
) -> pd.DataFrame:
    """`estimates` has QUANTITIES, for any of the frames. Only a usable frame keeps them.

    `modelled` has the numbers of the views that have a model, if any has.
    """
    values = estimates.reindex(index=frames.index, columns=list(QUANTITIES)).to_numpy(float)
    estimate, low, high, extrapolated = np.where(usable(frames), values.T, np.nan)
    conditions = {
        "no_model": bool(modelled) & ~np.isin(frames["view"].to_numpy(), list(modelled)),
        "hazier": extrapolated == HAZIER,
        "unfamiliar": extrapolated == UNFAMILIAR,
    }
    verdicts = judged(conditions, frames["reason"])
    fold = frames["fold"].to_numpy(np.int64) if "fold" in frames else np.full(len(frames), -1)
    zenith = frames["solar_zenith"].to_numpy()
    light = np.where(np.isnan(zenith), -1, zenith >= NIGHT_ZENITH)
    return pd.DataFrame(
        {
            "time": frames["time"].array,
            "file": frames["file"].array,
            "status": verdicts["status"].astype("str"),
            "pm25_estimate": estimate,
            "pm25_low": low,
            "pm25_high": high,
            "pm25_measured": frames["pm25"].array,
            "fold": pd.arrays.IntegerArray(fold, (fold < 0) | np.isnan(estimate)),
            **{f"pm25_{name}": column for name, column in compared.items()},
            "reason": spelt_reasons(verdicts["reason"]),
            "light": _LIGHTS.take(light),
            "view": pd.array(frames["view"].to_numpy(), "Int64"),
            "shift_x": frames["shift_x"].array,
            "shift_y": frames["shift_y"].array,
        },
        frames.index,
    )
