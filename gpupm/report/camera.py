"""report.html: one camera's run."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from PIL import Image

from ..inputs.camera import usable
from ..inputs.clocks import span
from ..model.scores import pairs
from ..model.validate import FINAL, Validation
from ..scene.layout import dark_channel
from . import charts, summary
from .page import Figure, Section, write_page
from .pictures import data_url, read_frames
from .result import Result, readings_in_span

STATUS_MEANINGS = {
    "no_time": "no certain time in its name or EXIF",
    "night": "the sun was under 5° high",
    "unreadable": "empty, cut short, damaged or not an image",
    "duplicate": "the same bytes as the frame before",
    "fog": "humidity of 95 % or more",
    "other_scene": "not this camera's usual view",
    "extrapolated": "estimated, but unlike the training frames or above their readings",
    "ok": "a good daytime frame",
}
SCORE_NAMES = {
    "n": "cases scored",
    "rmse": "RMSE, µg/m³",
    "mae": "MAE, µg/m³",
    "bias": "bias, µg/m³",
    "r2": "R²",
    "r2_daily": "R² of daily means",
    "r2_within_day": "R² within days",
    "slope": "slope",
    "intercept": "intercept, µg/m³",
    "coverage": "share inside the 90 % interval",
    "width": "interval width, µg/m³",
}


def write_report(path: Path, result: Result, metrics: dict[str, Any], scene: Image.Image) -> None:
    frames = result.frames[usable(result.frames)]
    extremes = (
        frames.loc[[frames["transmission"].idxmax(), frames["transmission"].idxmin()]]
        if len(frames)
        else frames
    )
    worst = frames[:0]
    if validation := result.validation:
        frames = frames.join(validation.estimates[result.settings.recipe, "blocked"])
        frames["error"] = frames["estimate"] - frames["pm25"]
        scored = frames.dropna(subset="error")
        extremes = scored.loc[[scored["pm25"].idxmin(), scored["pm25"].idxmax()]]
        worst = scored.loc[
            scored["error"].abs().sort_values(ascending=False).index
        ].drop_duplicates("day")[:6]
    pixels = read_frames(pd.concat([extremes, worst]), result.scene)
    sections = [
        Section(
            "How good is this camera as a monitor?", summary.answer(metrics), cards=_cards(metrics)
        ),
        _scene(scene, extremes, pixels),
    ]
    if validation:
        sections += [
            _estimates(result, frames),
            _errors(result, scored, worst, pixels),
            _recipes(result, validation, metrics),
        ]
    sections += [_accounts(metrics), _settings(metrics)]
    subtitle = f"PM2.5 from {len(result.frames):,} frames, {span(result.frames['time'])}"
    write_page(path, result.camera.name, subtitle, result.simulated, sections)


def _cards(metrics: dict[str, Any]) -> dict[str, str]:
    if not metrics["recipes"]:
        return {}
    scores, unit = metrics["recipes"][metrics["recipe"]], metrics["validation"]["block"]
    return {
        f"µg/m³ RMSE in unseen {unit}s": f"{scores['blocked']['rmse']:.1f}",
        f"R² in unseen {unit}s": summary.number(scores["blocked"]["r2"]),
        f"R² in later {unit}s": summary.number(scores.get("forward", {}).get("r2")),
        "of readings inside the 90 % interval": f"{100 * scores['blocked']['coverage']:.0f} %",
    }


def _scene(scene: Image.Image, extremes: pd.DataFrame, pixels: dict[int, np.ndarray]) -> Section:
    figures = [
        Figure(
            data_url(scene, 960), "The typical frame, with the regions that are measured.", "wide"
        )
    ]
    for title, frame in zip(("Clearest", "Haziest"), extremes.itertuples(), strict=False):
        if frame.Index in pixels:
            dark = dark_channel(pixels[frame.Index])
            transmission = 255 * (1 - dark / max(frame.airlight, 1)).clip(0, 1)
            reading = "" if np.isnan(frame.pm25) else f", {frame.pm25:g} µg/m³"
            views = {
                f"{title}{reading}: {frame.file}": pixels[frame.Index],
                "Its dark channel, which haze brightens.": dark,
                "Its transmission, from 0 (black) to 1.": transmission,
            }
            figures += [
                Figure(data_url(Image.fromarray(v.astype(np.uint8))), c, "small")
                for c, v in views.items()
            ]
    return Section("The scene", figures=figures)


def _estimates(result: Result, frames: pd.DataFrame) -> Section:
    assert result.inputs.readings
    readings, series = (
        readings_in_span(result, result.inputs.readings),
        frames[["time", "estimate", "low", "high"]],
    )
    peak = frames.loc[frames["pm25"].idxmax(), "time"]
    first, last = peak - pd.Timedelta(days=7), peak + pd.Timedelta(days=7)
    compared = pairs(frames, frames[["estimate"]])
    spreads = {
        "at scored frames": compared["pm25"],
        "all, day and night": readings["pm25"].dropna(),
    }
    figures = [
        Figure(charts.over_time(readings, series), "The whole archive."),
        Figure(
            charts.over_time(readings[first:last], series[series["time"].between(first, last)]),
            "The two weeks around the highest reading that the camera saw.",
        ),
        Figure(
            charts.scatter(compared["pm25"].to_numpy(), compared["estimate"].to_numpy()),
            "A perfect camera would follow the line.",
        ),
        Figure(
            charts.histogram(spreads), "The readings. The model knows only the range that it saw."
        ),
    ]
    text = (
        "Wherever there is a reading, the estimate comes from a model that never saw that "
        f"{result.block}."
    )
    return Section("Measured and estimated", [text], figures=figures)


def _errors(
    result: Result, scored: pd.DataFrame, worst: pd.DataFrame, pixels: dict[int, np.ndarray]
) -> Section:
    def bins(values: pd.Series) -> pd.Series:
        return values.groupby(np.ceil(8 * values.rank(pct=True))).transform("mean")

    solar = scored["time"] + pd.Timedelta(hours=result.camera.longitude / 15)
    groups = {
        "hour by the local sun": solar.dt.hour,
        "measured PM2.5, µg/m³": bins(scored["pm25"]),
    }
    if "humidity" in scored and scored["humidity"].notna().any():
        groups["humidity, %"] = bins(scored["humidity"])
        groups["month"] = scored["time"].dt.month
    figures = [
        Figure(charts.errors_by(scored["error"], by, label), f"By {label}.")
        for label, by in groups.items()
    ]
    misses = [
        Figure(
            data_url(Image.fromarray(pixels[f.Index]), 480),
            f"Measured {f.pm25:g}, estimated {f.estimate:.0f} µg/m³: {f.file}",
            "small",
        )
        for f in worst.itertuples()
        if f.Index in pixels
    ]
    text = (
        "Dots are mean errors, and bars hold the middle 80 %. The frames are the worst misses, one "
        "a day."
    )
    text += "" if "month" in groups else " The job has no humidity to show errors by."
    return Section("Where it goes wrong", [text], figures=figures + misses)


def _recipes(result: Result, validation: Validation, metrics: dict[str, Any]) -> Section:
    recipe, table = result.settings.recipe, summary.score_table(metrics)
    rmse = (
        table.set_index("recipe").filter(like="RMSE").rename(columns=lambda name: name.split()[0])
    )
    rmse.index = [name.removeprefix("baseline: ").replace(" ", "\n") for name in rmse.index]
    detail = pd.DataFrame(
        {
            scheme: [s.get(key) for key in SCORE_NAMES]
            for scheme, s in metrics["recipes"][recipe].items()
        },
        dtype=object,
    )
    detail.insert(0, f"{recipe} in detail", list(SCORE_NAMES.values()))
    stand_in = ", by the screening stand-in" * (result.settings.search == "screened")
    text = (
        f"Blocked holds out whole {result.block}s, and is the score to quote. Forward trains on "
        "the past alone. Random shuffles "
        "frames, so neighbouring hours fall on both sides: it is the usual practice, and it "
        "flatters. "
        f"RMSE is in µg/m³. The estimates come from {recipe}."
    )
    figures = [
        Figure(
            charts.bars(rmse, "RMSE, µg/m³"), "Lower is better. The last two are the baselines."
        ),
        Figure(
            charts.surface(validation.fitted[recipe, FINAL].searches[0]),
            "The final model's search: held-out "
            f"RMSE{' of log(PM2.5 + 5)' * (recipe == 'tiles')}{stand_in}. The star is the cell "
            "chosen.",
        ),
    ]
    return Section("The recipes side by side", [text], [table, detail], figures)


def _accounts(metrics: dict[str, Any]) -> Section:
    statuses = [
        (status, n, STATUS_MEANINGS[status]) for status, n in metrics["frames"]["status"].items()
    ]
    tables = [pd.DataFrame(statuses, columns=["status", "frames", "meaning"])]
    sources = filter(None, [metrics["readings"], *metrics["weather"]["tables"]])
    if rows := [
        (name, what, n)
        for s in sources
        for name, counts in s["rows"].items()
        for what, n in counts.items()
    ]:
        tables.append(pd.DataFrame(rows, columns=["variable", "what its rows were", "rows"]))
    text = [
        f"{metrics['frames']['with_reading']:,} frames had both an estimate and a reading."
    ] * bool(metrics["recipes"])
    return Section("What became of every frame and reading", text + metrics["notes"][:20], tables)


def _settings(metrics: dict[str, Any]) -> Section:
    groups = {
        name: metrics.get(name, {}) for name in ("settings", "validation", "engine", "versions")
    } | metrics.get("models", {})
    rows = [
        (
            name,
            "; ".join(
                f"{k}: {', '.join(map(str, v)) or 'none' if isinstance(v, list) else v}"
                for k, v in group.items()
                if v is not None
            ),
        )
        for name, group in groups.items()
        if group
    ]
    return Section("Settings and versions", tables=[pd.DataFrame(rows, columns=["of", "values"])])
