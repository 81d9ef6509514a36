"""A 90 % interval that widens with the level, and with the distance from the training frames."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from .haze_trend import OFFSET
from .svr import squared_distances

# The shares of readings below each end. To read too low is the worse mistake.
SHARES = (0.07, 0.97)
_BANDS, _FEWEST = (0.95, 0.75), 40  # shares of the rows at which a band may begin; its least size
# As sun_up: the end of civil twilight, and a sun so far past it that no picture looks like dusk.
_DUSK_ENDS, _DARK = np.cos(np.radians([96, 99]))


@dataclass(frozen=True)
class Interval:
    levels: np.ndarray  # some estimates
    ends: np.ndarray  # at each, the two that are added to log(estimate + OFFSET)
    seen: np.ndarray  # where the training frames lie
    after_dusk: np.ndarray  # which of them were taken after civil twilight
    reach: float  # a frame farther than this, squared, from all of them is unfamiliar
    widening: float  # one over the squared distance at which it begins to widen

    @classmethod
    def of(
        cls,
        seen: np.ndarray,
        sun_up: np.ndarray,
        y: np.ndarray,
        held_out: np.ndarray,
        folds: np.ndarray,
    ) -> Self:
        """Conformal quantiles of the errors of each training row's estimate by the other folds."""
        apart = np.where(folds[:, None] != folds, squared_distances(seen, seen), np.inf).min(axis=1)
        usual, reach = np.quantile(apart, [0.5, 0.99]) + 1e-9
        errors = np.log((y + OFFSET) / (held_out.clip(0) + OFFSET)) / _stretch(apart / usual)
        bands = _bands(held_out)
        low, high = np.array([np.quantile(errors[b], SHARES, method="weibull") for b in bands]).T
        levels = np.array([np.median(held_out[band]) for band in bands])
        ends = np.column_stack([np.minimum(low, 0), np.maximum(high, 0)])
        return cls(levels, ends, seen, sun_up < _DUSK_ENDS, float(reach), float(1 / usual))

    def around(
        self, estimate: np.ndarray, places: np.ndarray, sun_up: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each frame's two ends, to be added in logs; and which frames are unfamiliar."""
        apart = squared_distances(places, self.seen)
        distances = apart.min(axis=1)
        ends = np.column_stack([np.interp(estimate, self.levels, end) for end in self.ends.T])
        stretch = _stretch(np.minimum(distances, self.reach) * self.widening)
        unfamiliar, dark = distances > self.reach, sun_up < _DARK
        # A picture of the dark that is far more like dusk than like the night is stale or misdated.
        from_night = apart[dark].min(axis=1, where=self.after_dusk != 0, initial=np.inf)
        unfamiliar[dark] |= from_night > 2 * distances[dark]
        return ends * stretch[:, None], unfamiliar


def _stretch(distances: np.ndarray) -> np.ndarray:
    """Part of an error is the monitor's and the air's, and part grows as frames get stranger."""
    return np.maximum(distances, 1) ** 0.25


def _bands(estimates: np.ndarray) -> list[np.ndarray]:
    """Rows in bands, from the lowest estimates up. The bad hours get their own where there are
    enough, since their errors are unlike the others'."""
    order, cuts = np.argsort(estimates, kind="stable"), [len(estimates)]
    for share in _BANDS:
        if cuts[0] - (cut := int(share * len(order))) >= _FEWEST:
            cuts.insert(0, cut)
    return np.split(order, cuts[:-1])
