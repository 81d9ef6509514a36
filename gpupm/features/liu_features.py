"""Liu et al.'s features. docs/method.md defines them."""

import numpy as np
import pandas as pd

from ..engines.sums import GRADIENT_ONE
from .batch import Batch
from .brightness import airlight, entropy_and_contrast


def liu_features(batch: Batch) -> pd.DataFrame:
    """Transmission is their equation 4, t = 1 - dark / airlight."""
    sums, regions = batch.sums, batch.view.regions
    light = airlight(sums, regions)
    areas = np.array([np.prod(roi.shape) for roi in regions.rois])
    grey, squares, dark = np.moveaxis(sums.rois / areas[:, None], 2, 0)
    transmissions = 1 - dark / np.maximum(light, 1)[:, None]
    entropy, contrast = entropy_and_contrast(sums.histogram)
    features = {"airlight": light, "transmission": transmissions[:, 0]}
    features |= {
        f"transmission_{name}": transmissions[:, i] for i, name in enumerate(batch.view.roi_names)
    }
    features["roi_contrast"] = np.sqrt(np.maximum(squares - grey**2, 0))[:, 0]
    features |= {"image_contrast": contrast, "entropy": entropy}
    if regions.sky_pixels:
        features["sky_smoothness"] = sums.sky[:, 2] / (GRADIENT_ONE * regions.sky_pixels)
        features["sky_colour"] = sums.sky[:, 1] / regions.sky_pixels
    return batch.table(features)
