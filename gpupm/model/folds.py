"""Who is trained on and who is held out. Nothing here looks at the value of a reading."""

import numpy as np
import pandas as pd

from ..errors import InputError
from ..inputs.camera import labelled
from ..inputs.clocks import microseconds
from ..inputs.frames import spread

FOLDS = 5
MIN_WEEKS = 10  # with fewer, whole days are held out
MIN_FRAMES = 20
MAX_TRAINING = 2000

# The sets of sensitive pixels. A fold is scored on the set learned from the other group of folds.
FINAL_SET, FORWARD_SET = 0, 3
GROUPS = {1: (0, 1, 2), 2: (3, 4)}  # the folds that each set is learned from


def set_for_fold(fold: int) -> int:
    return next(index for index, folds in GROUPS.items() if fold not in folds)


def solar_days(frames: pd.DataFrame, longitude: float) -> np.ndarray:
    """Days since 1970 by the local sun, so that no day's light is split. A frame goes with the
    middle of its reading, so that no reading is split either."""
    middle = frames["reading_start"] + (frames["reading_end"] - frames["reading_start"]) / 2
    return (microseconds(middle.fillna(frames["time"])) // 10**6 + round(240 * longitude)) // 86400


def weeks(days: np.ndarray) -> np.ndarray:
    return (days + 3) // 7  # 1970 began on a Thursday, and a week begins on Monday


def deal(count: int, seed: int) -> np.ndarray:
    """Folds for consecutive blocks. Each run of five is shuffled on its own, so the folds are even
    and a new week leaves the old ones where they were."""
    rounds = [
        np.random.default_rng([seed, i]).permutation(FOLDS) for i in range(-(-count // FOLDS))
    ]
    return np.concatenate(rounds)[:count]


def plan(frames: pd.DataFrame, longitude: float, seed: int) -> tuple[pd.DataFrame, str]:
    """Add `day`, `block`, `fold` (-1 in a block with no readings), `late` (the forward test's) and
    `random_fold`. Also say whether a block is a week or a day."""
    day, has = solar_days(frames, longitude), labelled(frames).to_numpy()
    week = weeks(day)
    unit = "week" if len(np.unique(week[has])) >= MIN_WEEKS else "day"
    block = week if unit == "week" else day
    blocks = np.unique(block[has])
    folds = pd.Series(deal(len(blocks), seed), blocks).reindex(block, fill_value=-1).to_numpy()
    random = np.full(len(frames), -1, np.int8)
    # Frames of one reading stay apart here on purpose: this is the split that flatters.
    random[has] = np.random.default_rng(seed).permutation(int(has.sum())) % FOLDS
    late = block >= blocks[round(2 * len(blocks) / 3)]
    return frames.assign(
        day=day, block=block, fold=folds.astype(np.int8), late=late, random_fold=random
    ), unit


def require_enough(frames: pd.DataFrame, longitude: float, context: str) -> None:
    """Explain, if these frames cannot be validated."""
    have = frames.loc[labelled(frames), ["time", "pm25", "reading_start", "reading_end"]]
    days = len(np.unique(solar_days(have, longitude)))
    if len(have) < MIN_FRAMES or days < FOLDS:
        raise InputError(
            f"pm25: too little data to validate a model. It needs at least {MIN_FRAMES} usable "
            f"daytime frames with a reading, on {FOLDS} days ({MIN_WEEKS} weeks is better), and "
            "has "
            f"{len(have)} on {days}. {context} Add data, or check both time zones; without `pm25` "
            "the job gives the scene and features alone."
        )
    if have["pm25"].nunique() == 1:
        raise InputError(
            f"pm25: the readings never vary: every frame's is {have['pm25'].iloc[0]:g}. A model "
            "needs "
            "both clean and hazy hours. Check `columns` and the monitor."
        )


def training_rows(frames: pd.DataFrame) -> pd.Index:
    """The frames to fit on: all that have a reading, up to MAX_TRAINING.

    Past that, frames of one reading say much the same, so each reading keeps one, and if that is
    still too many they are thinned evenly over time.
    """
    rows = frames.loc[labelled(frames), ["reading_start"]]
    if len(rows) > MAX_TRAINING:
        by_reading = rows.groupby("reading_start")
        middles = rows[by_reading.cumcount() == by_reading.transform("size") // 2]
        rows = spread(middles if len(middles) >= MAX_TRAINING else rows, MAX_TRAINING)
    return rows.index
