"""The rows of estimates.csv."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from ..frames.statuses import first_status, usable
from ..models.fit import QUANTITIES


def estimates_table(
    frames: pd.DataFrame, estimates: pd.DataFrame, compared: Mapping[str, pd.Series]
) -> pd.DataFrame:
    """`estimates` has QUANTITIES, for any of the frames. Only a usable frame keeps them."""
    values = estimates.reindex(index=frames.index, columns=list(QUANTITIES)).to_numpy(float)
    estimate, low, high, extrapolated = np.where(usable(frames), values.T, np.nan)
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
