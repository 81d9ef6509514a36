"""What a run did that its user might not expect."""

from ..feature_names import weather_names
from ..frames.statuses import usable
from ..models.evaluation import failed_cells
from ..models.validation import BASELINES
from .result import Result


def run_notes(result: Result) -> list[str]:
    if not (evaluation := result.evaluation):
        return []
    frames, notes = result.frames, []
    estimated = usable(frames)
    if left_out := ", ".join(result.weather_left_out):
        notes.append(f"Left out for covering under 80 % of the frames with readings: {left_out}.")
    if (
        lacking := frames.loc[estimated, weather_names(evaluation.training)]
        .isna()
        .any(axis=1)
        .sum()
    ):
        notes.append(
            f"{lacking:,} frames lack weather, and are estimated by a model fitted without it."
        )
    if (refused := (frames["status"] == "other_scene").sum()) > 0.1 * estimated.sum():
        notes.append(
            f"{refused:,} frames show another scene. "
            "If the camera was moved, split it with `start` and `end`."
        )
    if blank := (frames[result.table.names].isna().any(axis=1) & estimated).sum():
        notes.append(
            f"The sensitive pixels changed, so {blank:,} frames with no reading lack PSP values. "
            "--relearn fills them in."
        )
    if failed := failed_cells(evaluation, (*result.settings.recipes, *BASELINES)):
        notes.append(f"The SVR failed at (C, γ) = {failed}, so those cells could not win.")
    return notes
