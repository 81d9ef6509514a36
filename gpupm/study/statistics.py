"""The statistics that Liu et al. report, and their four kinds of sky."""

import numpy as np
import pandas as pd
from scipy import stats

SKIES = ("clear", "partly cloudy", "hazy", "cloudy")


def f_test(r2: float, rows: int, predictors: int) -> tuple[float, float]:
    """F and p for the null that no predictor matters. It takes the rows to be independent."""
    freedom = rows - predictors - 1
    if freedom < 1 or not r2 < 1:
        return np.nan, np.nan
    f = max(r2, 0) / predictors / ((1 - r2) / freedom)
    return f, float(stats.f.sf(f, predictors, freedom))


def distance_correlation(x: np.ndarray, y: np.ndarray) -> float:
    """Székely, Rizzo and Bakirov (2007): 0 only if x and y are independent, 1 if linear."""

    def centred(values: np.ndarray) -> np.ndarray:
        distances = np.abs(values[:, None] - values)
        means = distances.mean(axis=0)
        return distances - means - means[:, None] + means.mean()

    a, b = centred(x), centred(y)
    scale = np.sqrt(np.vdot(a, a) * np.vdot(b, b))
    return float(np.sqrt(max(np.vdot(a, b), 0) / scale)) if scale else 0.0


def pearson(x: np.ndarray, y: np.ndarray) -> float:
    return float(np.corrcoef(x, y)[0, 1]) if np.ptp(x) and np.ptp(y) else np.nan


def extinction(distances_km: np.ndarray, transmissions: np.ndarray) -> float:
    """β per km in t = t0 exp(-β d). t0 takes up what the objects themselves reflect."""
    return -float(np.polyfit(distances_km, np.log(transmissions), 1)[0])


def sky_classes(frames: pd.DataFrame) -> pd.DataFrame:
    """Each frame's `blueness`, `roughness` and `sky`.

    The paper gives no thresholds. Both features are divided by the airlight to cancel the exposure,
    and cut halfway between their 10th and 90th percentiles, since white balance differs by camera.
    """
    table = frames[["sky_colour", "sky_smoothness"]].div(frames["airlight"].clip(lower=1), axis=0)
    table.columns = ["blueness", "roughness"]
    high = table > table.quantile([0.1, 0.9]).mean()
    return table.assign(sky=np.array(SKIES)[2 * ~high["blueness"] + high["roughness"]])
