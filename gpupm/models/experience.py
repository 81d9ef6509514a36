"""What a fit's training frames covered, and so which frames it can be believed on."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from ..feature_names import HAZE_INDEX, SEASON, SUN, is_weather
from ..frames.statuses import at_night
from .haze_trend import OFFSET, with_growth

LEAST_GAIN = 0.05  # the share of the error without pictures that they must remove
SEASON_DAYS = (60, 30)  # of the year from the nearest training frame: by day, and by night
WEATHER_MARGIN = 0.5  # of the range that was seen, beyond either end
HUMIDITIES = np.arange(0.0, 101, 10)
YEAR_DAYS = 365
CONTEXT = (HAZE_INDEX, "humidity", *SEASON)  # what it needs to know of a frame
Columns = Mapping[str, np.ndarray]
_LUCK = 2.5  # over the number of days, an R² that chance seldom gives in held-out ones
_LEAST_ADDED, _HAZIEST, _HAZIEST_IF_WATER = 0.05, 0.975, 0.9


@dataclass(frozen=True)
class Experience:
    has_skill: bool
    days: np.ndarray  # for each day of the year, whether it is within SEASON_DAYS
    weather: np.ndarray  # the least and the greatest that is believed, for each weather input
    haziest: np.ndarray  # the haze index that few passed: at each of HUMIDITIES, then with none
    usual: np.ndarray  # the ends of the middle 90 % of the readings

    @classmethod
    def of(cls, rows: pd.DataFrame, inputs: tuple[str, ...], held_out: np.ndarray) -> Self:
        """From the training frames of one light, and their estimates by the other folds."""
        names = list(filter(is_weather, inputs))
        weather = rows[names].to_numpy(float)
        margin = WEATHER_MARGIN * np.ptp(weather, axis=0)
        apart = np.abs(np.arange(YEAR_DAYS)[:, None] - np.unique(_days(rows)))
        return cls(
            has_skill=_has_skill(rows, (*SUN, *SEASON, *names), held_out),
            days=np.minimum(apart, YEAR_DAYS - apart).min(axis=1)
            <= SEASON_DAYS[int(at_night(rows)[0])],
            weather=np.stack([weather.min(axis=0) - margin, weather.max(axis=0) + margin]),
            haziest=_haziest(rows),
            usual=np.quantile(rows["pm25"], [0.05, 0.95]),
        )

    def excess_haze(self, frames: Columns) -> np.ndarray:
        """How far each frame's haze index is past what was seen at its humidity; 0 if it is not."""
        humidity = _humidity(frames)
        limit = np.interp(humidity, HUMIDITIES, self.haziest[:-1])
        limit[np.isnan(humidity)] = self.haziest[-1]
        return np.fmax(frames[HAZE_INDEX] - limit, 0)

    def is_new_season(self, frames: Columns) -> np.ndarray:
        return self.days[_days(frames)] == 0

    def is_new_weather(self, weather: np.ndarray) -> np.ndarray:
        return ((weather < self.weather[0]) | (weather > self.weather[1])).any(axis=1)


def _days(frames: Columns) -> np.ndarray:
    turn = np.nan_to_num(np.arctan2(*(np.asarray(frames[name]) for name in SEASON))) / (2 * np.pi)
    return np.floor(turn * YEAR_DAYS).astype(int) % YEAR_DAYS


def _humidity(frames: Columns) -> np.ndarray:
    return np.broadcast_to(
        np.asarray(frames.get("humidity", np.nan), float), len(frames[HAZE_INDEX])
    )


def _haziest(rows: pd.DataFrame) -> np.ndarray:
    """Rain and mist make a picture as hazy as smoke does, but only in damp air. So each humidity is
    judged by the frames that were no damper, or by the driest fifth."""
    if (rows := rows[rows[HAZE_INDEX].notna()]).empty:
        return np.full(len(HUMIDITIES) + 1, 1e9)
    index, humidity = rows[HAZE_INDEX].to_numpy(float), _humidity(rows)
    blind = np.quantile(index, _share_believed_blind(rows), method="weibull")
    if np.isnan(humidity).all():
        return np.full(len(HUMIDITIES) + 1, blind)
    humidity = np.nan_to_num(humidity, nan=100)
    driest = np.quantile(humidity, min(max(0.2, 30 / len(index)), 1))
    groups = [index[humidity <= max(most, driest)] for most in HUMIDITIES]
    limits = [np.quantile(each, _HAZIEST, method="weibull") for each in groups]
    return np.append(np.maximum.accumulate(limits), blind)


def _share_believed_blind(rows: pd.DataFrame) -> float:
    """Where the haze by day has said little of the readings, it was water. With no humidity to tell
    that from smoke, the haziest tenth of such frames cannot vouch for a new one."""
    pair = np.stack([rows[HAZE_INDEX], np.log(rows["pm25"] + OFFSET)])
    if at_night(rows)[0] or not np.ptp(pair, axis=1).all():
        return _HAZIEST
    return float(np.interp(np.corrcoef(pair)[0, 1], (0.3, 0.5), (_HAZIEST_IF_WATER, _HAZIEST)))


def _has_skill(rows: pd.DataFrame, blind: tuple[str, ...], held_out: np.ndarray) -> bool:
    """Whether the estimates beat the mean by more than luck would in so many days, and add to what
    the sun, the season and the weather say."""
    z = np.log(rows["pm25"].to_numpy() + OFFSET)
    ours = np.log(held_out.clip(0) + OFFSET) - z
    judged = held_out <= max(rows["pm25"].max(), held_out.min())  # the rest would not be `ok`
    ours = ours[judged] - ours[judged].mean()  # an estimate is a mean, above the median in logs
    *others, mean = _blind_errors(rows, blind, z)[:, judged]
    theirs = min((*others, mean), key=_squared)
    return (
        _squared(ours) < (1 - LEAST_GAIN) ** 2 * _squared(mean)
        and _added(ours, mean) > _LUCK / rows["day"].nunique()
        and _added(ours, theirs) > _LEAST_ADDED
    )


def _added(ours: np.ndarray, theirs: np.ndarray) -> float:
    """The share of their squared error that our estimates remove, alone or averaged with theirs."""
    return 1 - min(_squared(ours), _squared((ours + theirs) / 2)) / max(_squared(theirs), 1e-12)


def _squared(errors: np.ndarray) -> float:
    return float(np.mean(errors**2))


def _blind_errors(rows: pd.DataFrame, names: tuple[str, ...], z: np.ndarray) -> np.ndarray:
    """Held out, of ridges on these columns. The last is so stiff that it gives the mean."""
    x, penalties = with_growth(rows[list(names)].to_numpy(float), names), np.array([0.01, 0.3, 1e6])
    x, folds = (x - x.mean(axis=0)) / (x.std(axis=0) + 0.003), rows["inner"].to_numpy()
    guesses = np.zeros((len(penalties), len(z)))
    for held in (folds == fold for fold in np.unique(folds)):
        centre, level = x[~held].mean(axis=0), z[~held].mean()
        own = x[~held] - centre
        grams = own.T @ own + len(own) * penalties[:, None, None] * np.eye(len(names))
        weights = np.linalg.inv(grams) @ (own.T @ (z[~held] - level))
        guesses[:, held] = weights @ (x[held] - centre).T + level
    return guesses - z
