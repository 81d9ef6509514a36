"""What a run did that its user might not expect."""

from ..errors import spell_counts
from ..feature_names import PSP_NAMES, weather_names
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
    refused = result.rows.loc[result.rows["status"] == "other_scene", "reason"]
    if len(refused) > 0.1 * estimated.sum():
        notes.append(f"Many pictures get no estimate: {spell_counts(refused.value_counts())}.")
    bare = [view.number for view in result.views if view.number not in result.evaluations]
    notes += [f"View {n} has too few frames with readings, and so no model." for n in bare]
    if unforeseen := (frames["late"] & estimated & ~frames["foreseen"]).sum():
        notes.append(
            f"The forward test leaves out {unforeseen:,} later frames that its views do not know, "
            "as a deployed model would refuse them."
        )
    stale = frames.filter(PSP_NAMES[:1]).isna().any(axis=1) & frames["view"].isin(
        result.evaluations
    )
    if blank := (stale & estimated).sum():
        notes.append(
            f"The sensitive pixels changed, so {blank:,} frames with no reading lack PSP values. "
            "--relearn fills them in."
        )
    if failed := failed_cells(evaluation, (*result.settings.recipes, *BASELINES)):
        notes.append(f"The SVR failed at (C, γ) = {failed}, so those cells could not win.")
    return notes
