"""Stopping a run whose table of readings is on the wrong clock."""

import pandas as pd

from ..errors import InputError
from ..models.scores import LONG_READING
from ..models.table_clock import HOURS, better_offset
from ..parsing.clocks import microseconds, utc_times
from ..readings.join import join_readings
from ..readings.station_table import Readings


def hours_late(training: pd.DataFrame, readings: pd.DataFrame) -> int | None:
    if (training["reading_end"] - training["reading_start"]).median() > LONG_READING:
        return None
    moments = microseconds(training["time"])[:, None] + HOURS * 3600 * 10**6
    shifted = join_readings(pd.Series(utc_times(moments.ravel())), readings)["pm25"]
    return better_offset(training, shifted.to_numpy().reshape(moments.shape))


def require_right_clock(training: pd.DataFrame, readings: Readings) -> None:
    if (late := hours_late(training, readings.table)) is None:
        return
    advice = "The table states its own clock, so check the camera's `timezone`."
    if readings.offset_h is not None:
        best, less, more = (f"UTC{readings.offset_h + late + slack:+g}" for slack in (0, -1, 1))
        advice = (
            f"Its `timezone` should be {best}, or perhaps {less} or {more}; "
            "or the camera's is wrong."
        )
    raise InputError(
        f"pm25: the readings fit the pictures clearly better {abs(late)} hours "
        f"{'earlier' if late > 0 else 'later'} than the table puts them. {advice} "
        "If both are right, set `check_clock: false`."
    )
