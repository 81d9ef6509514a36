"""An even sample of frames."""

import numpy as np
import pandas as pd


def even_rows(count: int, most: int) -> np.ndarray:
    """Up to `most` of `count` rows: one from each equal stretch, not at a fixed stride, which could
    fall on the same hour of every day."""
    if count <= most or not most:
        return np.arange(min(count, most))
    edges = np.arange(most + 1) * count // most
    return edges[:-1] + (np.arange(most) * 0.618034 % 1 * np.diff(edges)).astype(int)


def spread(frames: pd.DataFrame, most: int) -> pd.DataFrame:
    return frames.iloc[even_rows(len(frames), most)]
