"""Simulated hourly weather and PM2.5."""

import numpy as np
import pandas as pd
from scipy.signal import lfilter
from scipy.special import expit


def simulate_air(
    hours: pd.DatetimeIndex, latitude: float, longitude: float, rng: np.random.Generator
) -> pd.DataFrame:
    """For each hour: the weather, the `extinction` per km that the camera sees through, and the
    `pm25` that a monitor with noise of its own reports."""

    def wander(memory_hours: float) -> np.ndarray:
        keep = np.exp(-1 / memory_hours)
        steps = rng.normal(size=len(hours) + 500) * np.sqrt(1 - keep**2)
        return lfilter([1], [1, -keep], steps)[500:]

    summer = -np.sign(latitude) * np.cos(2 * np.pi * (hours.day_of_year.to_numpy() - 15) / 365)
    afternoon = np.cos(2 * np.pi * (hours.hour.to_numpy() + longitude / 15 - 14) / 24)
    moisture, breeze = wander(30), wander(14)
    humidity = (100 * expit(0.75 + 0.8 * moisture - 0.55 * afternoon + 0.2 * summer)).clip(15, 100)
    pm25 = np.exp(3.35 + 0.52 * wander(40) + 0.13 * wander(3) - 0.18 * breeze - 0.25 * summer)
    # Particles swell in damp air, and what they are made of varies from day to day.
    growth = (1 - np.minimum(humidity, 97) / 100) ** -0.4
    scattering = 0.003 * pm25 * growth * np.exp(0.13 * wander(48))
    return pd.DataFrame(
        {
            "pm25": np.maximum(pm25 * (1 + 0.06 * wander(1)) + 1.5 * wander(0.5), 0),
            "humidity": humidity,
            "temperature": 16 + 10 * summer + 4 * afternoon + 2.5 * wander(60),
            "wind_speed": np.exp(0.9 + 0.45 * breeze + 0.15 * afternoon),
            "cloud": expit(1.2 * moisture + 1.5 * wander(9) - 0.5),
            "foliage": expit(5 * summer + 1),
            "extinction": 0.025 + scattering + np.maximum(humidity - 95, 0),  # then fog forms
        },
        hours,
    )
