"""A simulated camera's troubles, frame by frame: the truth that tests compare with."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from . import mishaps


@dataclass(frozen=True)
class Troubles:
    """None by default. A place in the archive is a share of its frames."""

    drift: float = 0  # of the frame, to the right by the end; it sinks by half as much
    zoomed_from: float = 1  # where it is zoomed by a tenth, for good
    presets: int = 1  # the scenes that it cycles through
    frozen: tuple[float, float] = (0, 0)  # while it sends one picture, with the clock still running
    white_balance: float = 0  # the σ of the swing between red and blue, in logs
    infrared_nights: bool = False

    def script(self, count: int, seed: int) -> pd.DataFrame:
        """For each frame. `shows` is the frame whose picture it has."""
        frame = np.arange(count)
        place = frame / count
        frozen = (place >= self.frozen[0]) & (place < self.frozen[1])
        columns = {
            "preset": frame % self.presets,
            "zoom": np.where(place >= self.zoomed_from, 1.1, 1),
            "shift_x": self.drift * place,
            "shift_y": self.drift * place / 2,
            "warmth": np.random.default_rng([seed, count]).normal(0, self.white_balance, count),
            "shows": np.where(frozen, frozen.argmax(), frame),
        }
        return pd.DataFrame(columns)

    def befall(self, pixels: np.ndarray, frame: Any) -> np.ndarray:
        """`frame` has script's columns, and the sun's zenith."""
        if frame.shift_x or frame.zoom != 1:
            pixels = mishaps.moved(pixels, frame.shift_x, frame.shift_y, frame.zoom)
        if frame.warmth:
            pixels = mishaps.tinted(pixels, (np.exp(frame.warmth), 1, np.exp(-frame.warmth)))
        if self.infrared_nights and frame.solar_zenith > 90:
            pixels = mishaps.tinted(mishaps.grey(pixels), (2.5, 2.5, 2.5))
        return pixels
