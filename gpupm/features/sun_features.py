"""The light and the time of year, which need no picture."""

import numpy as np
import pandas as pd

from ..feature_names import SEASON, SUN
from ..parsing.clocks import microseconds
from .batch import Batch


def sun_features(batch: Batch) -> pd.DataFrame:
    frames = batch.frames
    zenith, azimuth = np.radians([frames["solar_zenith"], frames["solar_azimuth"]])
    direction = (np.sin(zenith) * np.sin(azimuth), np.sin(zenith) * np.cos(azimuth), np.cos(zenith))
    year = 2 * np.pi * microseconds(frames["time"]) / (365.2422 * 86400e6)
    year[frames["time"].isna()] = np.nan
    return batch.table(np.column_stack([*direction, np.sin(year), np.cos(year)]), SUN + SEASON)
