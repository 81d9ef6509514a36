"""Liu et al.'s tables and figures that describe the features, and fit no model."""

import numpy as np
import pandas as pd

from ..job.settings import Roi
from ..models.recipes import LIU_FEATURES
from ..models.scores import levels
from .statistics import SKIES, distance_correlation, extinction, pearson


def correlations(frames: pd.DataFrame) -> pd.DataFrame:
    """Table 4, and then the sky's features against the sun, which the paper's text gives."""
    pairs = [(name, "pm25") for name in (*LIU_FEATURES, "humidity")]
    pairs += [("sky_smoothness", "solar_zenith"), ("sky_colour", "solar_zenith")]
    rows = [
        (name, other, distance_correlation(x, y), pearson(x, y))
        for name, other in pairs
        if name in frames and frames[name].notna().all()
        for x, y in [frames[[name, other]].to_numpy().T]
    ]
    return pd.DataFrame(
        rows, columns=["feature", "against", "distance correlation", "Pearson correlation"]
    )


def transmission_by_distance(frames: pd.DataFrame, rois: tuple[Roi, ...]) -> pd.DataFrame | None:
    """Fig 5; None without ROIs at two distances."""
    distances = (
        pd.Series({f"transmission_{roi.name}": roi.distance_km for roi in rois}, dtype=float)
        .dropna()
        .sort_values()
    )
    if distances.nunique() < 2:
        return None
    means = frames[distances.index].groupby(levels(frames["pm25"], 4)).mean().clip(lower=0.001)
    rows = [
        (
            level,
            name.removeprefix("transmission_"),
            distances[name],
            np.log(t),
            extinction(distances.to_numpy(), row.to_numpy()),
        )
        for level, row in means.iterrows()
        for name, t in row.items()
    ]
    return pd.DataFrame(
        rows,
        columns=["PM2.5", "ROI", "distance, km", "log transmission", "apparent extinction, per km"],
    )


def features_by_level(frames: pd.DataFrame) -> pd.DataFrame:
    """Fig 6: each feature's mean in each tenth of the readings, over its largest such mean."""
    means = (
        frames[["roi_contrast", "image_contrast", "entropy", "transmission"]]
        .groupby(levels(frames["pm25"], 10))
        .mean()
    )
    return (means / means.abs().max()).rename_axis("PM2.5, µg/m³").reset_index()


def sky_summary(frames: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Fig 7's classes, and the frame nearest the middle of each. Needs sky_classes' columns."""
    groups = frames.groupby(pd.Categorical(frames["sky"], SKIES), observed=True)
    table = groups.agg(
        frames=("pm25", "size"),
        blue=("sky_colour", "mean"),
        gradient=("sky_smoothness", "mean"),
        pm25=("pm25", "mean"),
    )
    looks = frames[["blueness", "roughness"]]
    offsets = (
        ((looks - groups[["blueness", "roughness"]].transform("median")) / looks.std())
        .abs()
        .sum(axis=1)
    )
    examples = frames.loc[offsets.groupby(groups.ngroup()).idxmin()]
    table = table.add_prefix("mean ").rename(columns={"mean frames": "frames"})
    return table.rename_axis("sky").reset_index(), examples
