"""One camera's study: study.html, and each of its tables under study/."""

import logging
from pathlib import Path

import numpy as np
import pandas as pd
from PIL import Image

from ..compute.files import staging
from ..engines.sums import DCP_BIT, SOBEL_BIT
from ..errors import InputError
from ..inputs.camera import labelled
from ..inputs.settings import Camera
from ..model.recipes import RECIPES
from ..model.validate import training_data
from ..pipeline import Context, extract, look
from ..report import charts, pictures
from ..report.outputs import Outcome
from ..report.page import Figure, Section, write_page
from ..report.result import Result
from ..report.tables import write_csv
from . import descriptions
from .experiments import Findings, run_experiments
from .statistics import sky_classes
from .trials import LEAVE_ONE_OUT, Bench

log = logging.getLogger(__name__)

# Each section's title, its text, and its tables by the names of their files.
SECTIONS = {
    "Liu et al., Table 1 and Fig 9: the whole recipe": (
        f"Leave-one-out scores an even sample of up to {LEAVE_ONE_OUT} frames. The F-test is the "
        "paper's: it "
        "takes hours to be independent, and they are not, so its p is far too small.",
        ["liu_table1"],
    ),
    "Liu et al., Table 2: clear against cloudy": (
        "Each is fitted and scored on its own frames. Clear means a blue sky in Fig 7's classes, "
        "and cloudy the rest.",
        ["liu_table2"],
    ),
    "Liu et al., Table 3: with and without humidity": ("", ["liu_table3"]),
    "Liu et al., Table 4: correlations": ("", ["liu_table4"]),
    "Liu et al., Table 5 and Fig 10: fewer features": (
        "The components, the selection and the best number of each are found inside the training "
        "rows.",
        ["liu_table5", "liu_table5_features", "liu_fig10", "liu_selection"],
    ),
    "Liu et al., Figs 2 and 4: the readings and the regions": ("", []),
    "Liu et al., Fig 5: transmission against distance": (
        "By Beer and Lambert's law the lines are straight, and steeper in haze.",
        ["liu_fig5"],
    ),
    "Liu et al., Fig 6: features against PM2.5": ("", ["liu_fig6"]),
    "Liu et al., Fig 7: the sky": (
        "Classes come from the sky's colour and smoothness, relative to this camera's own range.",
        ["liu_fig7"],
    ),
    "PSP paper: the sensitive pixels": (
        "These are the final masks. Blocked scores use masks learned without their fold.",
        [],
    ),
    "PSP paper, Table 1: single features": ("", ["psp_table1"]),
    "PSP paper, Table 2: combinations": ("", ["psp_table2"]),
}


def study_camera(camera: Camera, context: Context) -> Outcome:
    if not camera.pm25:
        raise InputError("pm25: a study needs readings. Add the camera's `pm25` table.")
    result, measured, cache = extract(camera, context, *look(camera, context))
    frames, data, weather = training_data(result.frames, result.psp, cache)
    weather = [name for name in weather if name in RECIPES["psp"].weather]
    whole = frames[weather].notna().all(axis=1).to_numpy()  # every trial is on the same frames
    frames, data = frames[whole], data[whole]
    data.columns["random_fold"] = (
        np.random.default_rng(context.settings.seed).permutation(len(data)) % 2
    )
    if "sky_colour" in frames:
        frames = frames.join(sky_classes(frames))
        blue = frames["sky"].isin(["clear", "partly cloudy"]).to_numpy()
        data.columns.update(is_clear=blue, is_cloudy=~blue)
    findings = run_experiments(
        Bench(context.workers.backend, data), weather, context.workers, camera.name
    )
    folder = context.output / camera.folder
    context.workers.here(_write, folder, result, frames, findings)
    log.info("%s: the study is in %s", camera.name, folder / "study.html")
    return Outcome(camera.name, folder, decoded=measured.decoded)


def _write(folder: Path, result: Result, frames: pd.DataFrame, findings: Findings) -> None:
    tables = findings.tables | {
        "liu_table4": descriptions.correlations(frames),
        "liu_fig6": descriptions.features_by_level(frames),
    }
    missing, examples = dict(findings.missing), frames[:0]
    if (by_distance := descriptions.transmission_by_distance(frames, result.camera.rois)) is None:
        missing["Liu et al., Fig 5"] = "it needs two `rois` with different `distance_km`"
    else:
        tables["liu_fig5"] = by_distance
    if "sky" in frames:
        tables["liu_fig7"], examples = descriptions.sky_summary(frames)
    tables["not_run"] = pd.DataFrame(missing.items(), columns=["experiment", "reason"])
    figures = _figures(result, frames, examples, tables, findings)
    sections = [_opening(result, frames, tables)]
    for title, (text, names) in SECTIONS.items():
        shown = [tables[name] for name in names if name in tables]
        drawn = [figure for part, found in figures.items() if part in title for figure in found]
        if shown or drawn:
            sections.append(Section(title, [text] * bool(text), shown, drawn))
    with staging(folder) as stage:
        (stage / "study").mkdir()
        for name, table in tables.items():
            write_csv(table, stage / "study" / f"{name}.csv")
        write_page(
            stage / "study.html",
            result.camera.name,
            "The experiments of both papers",
            result.simulated,
            sections,
        )
    for name in {name for _, names in SECTIONS.values() for name in names} - tables.keys():
        (folder / "study" / f"{name}.csv").unlink(missing_ok=True)  # an earlier study's


def _opening(result: Result, frames: pd.DataFrame, tables: dict[str, pd.DataFrame]) -> Section:
    first = tables["liu_table1"].groupby("validation")["R²"].first()
    text = [
        f"Every experiment uses the same {len(frames):,} frames, of the "
        f"{labelled(result.frames).sum():,} with a reading. "
        "2-fold is the papers' kind of score: frames are shuffled, so neighbouring hours fall on "
        "both sides. Blocked "
        f"holds out whole {result.block}s, and is the one to trust. RMSE is in µg/m³. Each table "
        "is also a CSV file in study/."
    ]
    skipped = [tables["not_run"].rename(columns={"experiment": "not run"})] * bool(
        len(tables["not_run"])
    )
    return Section(
        "How to read this",
        text,
        skipped,
        cards={f"R² of Liu et al.'s recipe, {k}": f"{v:.2f}" for k, v in first.items()},
    )


def _figures(
    result: Result,
    frames: pd.DataFrame,
    examples: pd.DataFrame,
    tables: dict[str, pd.DataFrame],
    findings: Findings,
) -> dict[str, list[Figure]]:
    """By some words of their section's title."""

    def curves(name: str, score: str) -> str:
        table = tables[name].set_index(tables[name].columns[0]).filter(like=score)
        return charts.lines(table.rename(columns=lambda column: column.split()[0]), score)

    scene, y = result.scene, frames["pm25"].to_numpy()
    bits, pixels = scene.regions.sets[0], pictures.read_frames(examples, scene)
    masks = {"Sobel-PSP": bits & SOBEL_BIT, "DCP-PSP": bits & DCP_BIT, "Union-PSP": bits}
    figures = {
        "Fig 9": [
            Figure(charts.scatter(y, findings.estimates[s]), title)
            for s, title in (("random", "2-fold"), ("blocked", "Blocked"))
        ],
        "Fig 10": [
            Figure(curves(name, score), f"{title}: {score}")
            for name, title in (("liu_fig10", "PCA-SVR"), ("liu_selection", "Backward selection"))
            for score in ("RMSE", "R²")
        ],
        "Figs 2": [
            Figure(charts.histogram({"readings": frames["pm25"]}), "The readings."),
            Figure(
                pictures.data_url(
                    pictures.scene_picture(scene.with_sets(()), result.typical, result.simulated)
                ),
                "Crop, sky and ROIs.",
            ),
        ],
        "Fig 6": [
            Figure(
                charts.lines(tables["liu_fig6"].set_index("PM2.5, µg/m³"), "share of its largest"),
                "Means in each tenth of the readings.",
            )
        ],
        "Fig 7": [
            Figure(pictures.data_url(Image.fromarray(pixels[f.Index]), 480), f"{f.sky}: {f.file}")
            for f in examples.itertuples()
            if f.Index in pixels
        ],
        "sensitive pixels": [
            Figure(
                pictures.data_url(
                    pictures.tinted(scene, result.typical, [(mask > 0, pictures.SOBEL, 0.7)])
                ),
                name,
                "small",
            )
            for name, mask in masks.items()
        ],
    }
    if "liu_fig5" in tables:
        table = tables["liu_fig5"].pivot_table("log transmission", "distance, km", "PM2.5")
        figures["Fig 5"] = [
            Figure(
                charts.lines(table.rename(columns="{:.0f} µg/m³".format), "log transmission"),
                "By quarter of the readings.",
            )
        ]
    return figures
