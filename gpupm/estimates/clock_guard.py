"""Stopping a run whose table of readings is on the wrong clock."""

import pandas as pd

from ..errors import InputError
from ..models.scores import LONG_READING
from ..models.table_clock import HOURS, better_offset
from ..parsing.clocks import microseconds, utc_times
from ..readings.join import join_readings
from ..readings.station_table import Readings


def require_right_clock(training: pd.DataFrame, readings: Readings) -> None:
    if (training["reading_end"] - training["reading_start"]).median() > LONG_READING:
        return
    moments = microseconds(training["time"])[:, None] + HOURS * 3600 * 10**6
    shifted = join_readings(pd.Series(utc_times(moments.ravel())), readings.table)["pm25"]
    if (late := better_offset(training, shifted.to_numpy().reshape(moments.shape))) is None:
        return
    advice = "The table states its own clock, so check the camera's `timezone`."
    if readings.offset_h is not None:
        fits = (f"UTC{readings.offset_h + late + slack:+g}" for slack in (0, -1, 1))
        advice = (
            "Its `timezone` should be {}, or perhaps {} or {}; or the camera's is wrong.".format(
                *fits
            )
        )
    raise InputError(
        f"pm25: the readings fit the pictures clearly better {abs(late)} hours "
        f"{'earlier' if late > 0 else 'later'} than the table puts them. {advice} "
        "If both are right, set `check_clock: false`."
    )
