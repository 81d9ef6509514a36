"""Times that a camera wrote, and that cannot be when its frames were taken."""

import numpy as np
import pandas as pd

MOST_AT_ONE_TIME = 6  # a burst, or names that give only the minute
_EARLIEST = pd.Timestamp("1990", tz="UTC")
_RESTART = pd.Timestamp("1999-12-31 10:00", tz="UTC")  # when 2000 began, on the earliest clock
_AN_ARCHIVE = 50  # frames


def without_false_times(frames: pd.DataFrame) -> tuple[pd.Series, list[str]]:
    """The frames' `time`, NaT where it is false; and notes for the user."""
    times, notes = frames["time"], []
    for false, why in (
        (_from_a_reset_clock(times), "are dated by a clock that was reset"),
        (_crowded(frames), f"share their time with {MOST_AT_ONE_TIME} others or more"),
    ):
        if false.any():
            example = frames["file"].iloc[false.argmax()]
            notes.append(f"{false.sum():,} frames {why}, and so have no time, such as '{example}'.")
            times = times.mask(false)
    return times, notes


def _from_a_reset_clock(times: pd.Series) -> np.ndarray:
    """A clock that loses power starts again at 1970, 1980 or 2000, and runs on from there."""
    false = (times < _EARLIEST).to_numpy()
    since = times[times >= _RESTART].sort_values()
    if len(since) and since.iloc[0] < _RESTART + pd.Timedelta(days=32):
        run = since[(since.diff() > pd.Timedelta(days=365)).cumsum() == 0]
        # It is real only if it is the whole archive, and does not begin as the year does.
        begins_late = since.iloc[0] >= _RESTART + pd.Timedelta(days=2.5)
        if not (len(run) == len(since) >= _AN_ARCHIVE and begins_late):
            return false | times.between(run.iloc[0], run.iloc[-1]).to_numpy()
    return false


def _crowded(frames: pd.DataFrame) -> np.ndarray:
    """As when a clock has stopped, or a program has stamped every file at once."""
    if len(frames) <= MOST_AT_ONE_TIME:
        return np.zeros(len(frames), bool)
    shared = frames.loc[frames["time"].duplicated(keep=False), ["time", "file"]].drop_duplicates()
    counts = shared["time"].value_counts()
    return frames["time"].isin(counts.index[counts > MOST_AT_ONE_TIME]).to_numpy()
