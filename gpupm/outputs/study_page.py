"""One camera's study: study.html, and each of its tables under study/."""

from pathlib import Path
from typing import Any

import pandas as pd

from ..compute.whole_files import staging
from ..compute.workers import Workers
from ..engines.sums import DCP_BIT, SOBEL_BIT
from ..study.findings import Findings
from ..study.leave_one_out import LEAVE_ONE_OUT
from ..views.view import View
from . import chart_tables, pictures
from .csv_files import write_csv
from .figure_files import Chart, drawn, remove_others
from .page import Figure, Section, write_page

# Each section's title, its text, and its tables by the names of their files.
SECTIONS = {
    "Liu et al., Table 1 and Fig 9: the whole recipe": (
        f"Leave-one-out scores an even sample of up to {LEAVE_ONE_OUT} frames. "
        "The F-test is the paper's: "
        "it takes hours to be independent, and they are not, so its p is far too small.",
        ["liu_table1"],
    ),
    "Liu et al., Table 2: clear against cloudy": (
        "Each is fitted and scored on its own frames. "
        "Clear means a blue sky in Fig 7's classes, and cloudy the rest.",
        ["liu_table2"],
    ),
    "Liu et al., Table 3: with and without humidity": ("", ["liu_table3"]),
    "Liu et al., Table 4: correlations": ("", ["liu_table4"]),
    "Liu et al., Table 5 and Fig 10: fewer features": (
        "Components, selection and the best number of each are found inside the training rows.",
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
    "The tiles recipe: what each part is worth": (
        "It is fitted again without each part, and scored on the same daytime frames.",
        ["tiles_ablation"],
    ),
}


def write_study(
    folder: Path, name: str, simulated: bool, findings: Findings, workers: Workers
) -> None:
    tables, figures = findings.tables, _figures(findings, simulated)
    sections = [_opening(findings)]
    for title, (text, names) in SECTIONS.items():
        shown = [tables[table] for table in names if table in tables]
        own = [figure for part, found in figures.items() if part in title for figure in found]
        if shown or own:
            sections.append(Section(title, [text] * bool(text), shown, own))
    with staging(folder) as stage:
        (stage / "study").mkdir()
        for stem, table in tables.items():
            write_csv(table, stage / "study" / f"{stem}.csv")
        figured = drawn(sections, stage, simulated, workers)
        write_page(stage / "study.html", name, "The experiments of both papers", simulated, figured)
    remove_others(folder, sections, study=True)
    for stem in {stem for _, stems in SECTIONS.values() for stem in stems} - tables.keys():
        (folder / "study" / f"{stem}.csv").unlink(missing_ok=True)  # an earlier study's


def _opening(findings: Findings) -> Section:
    used, have = len(findings.readings), findings.with_reading
    skipped = findings.tables["not_run"]
    text = (
        f"Every experiment uses the same {used:,} frames, of {have:,} with a reading. "
        "2-fold is the papers' kind of score: "
        "frames are shuffled, so neighbouring hours fall on both sides. "
        f"Blocked holds out whole {findings.block}s, and is the one to trust. "
        "RMSE is in µg/m³. Each table is also a CSV file in study/."
    )
    first = findings.tables["liu_table1"].groupby("validation")["R²"].first()
    cards = {f"R² of Liu et al.'s recipe, {scheme}": f"{r2:.2f}" for scheme, r2 in first.items()}
    tables = [skipped.rename(columns={"experiment": "not run"})] if len(skipped) else []
    return Section("How to read this", [text], tables, cards=cards)


def _figures(findings: Findings, simulated: bool) -> dict[str, list[Any]]:
    """By some words of their section's title."""
    tables, view, y = findings.tables, findings.view, findings.readings
    regions = pictures.scene_picture([view.with_sets(())], simulated)
    by_level = Chart(
        "study_liu_fig6",
        "lines",
        tables["liu_fig6"],
        "Means in each tenth of the readings.",
        {"label": "share of its largest"},
    )
    frames = f"the {len(y):,} frames that the study uses"
    return {
        "Fig 9": [
            chart_tables.scatter(
                f"study_liu_fig9_{scheme}", y, findings.estimates[scheme], f"{title}, on {frames}."
            )
            for scheme, title in (("random", "2-fold"), ("blocked", "Blocked"))
        ],
        "Fig 10": [
            *_curves(tables["liu_fig10"], "pca", "PCA-SVR"),
            *_curves(tables["liu_selection"], "selection", "Backward selection"),
        ],
        "Figs 2": [
            chart_tables.histogram("study_liu_fig2", {"readings": y}, f"The readings of {frames}."),
            Figure(pictures.data_url(regions), "Crop, sky and ROIs."),
        ],
        "Fig 5": [_by_distance(tables["liu_fig5"])] if "liu_fig5" in tables else [],
        "Fig 6": [by_level],
        "Fig 7": [
            Figure(pictures.data_url(sky.pixels, 480), "{sky}: {file}".format_map(sky.frame))
            for sky in findings.skies
        ],
        "sensitive pixels": _masks(view),
    }


def _curves(table: pd.DataFrame, name: str, title: str) -> list[Chart]:
    charts = []
    for key, score, label in (("rmse", "RMSE", "RMSE, µg/m³"), ("r2", "R²", "R²")):
        lines = table.set_index(table.columns[0]).filter(like=score)
        lines = lines.rename(columns=lambda column: column.split()[0]).reset_index()
        caption = f"{title}: {score}"
        charts.append(
            Chart(f"study_liu_fig10_{name}_{key}", "lines", lines, caption, {"label": label})
        )
    return charts


def _by_distance(table: pd.DataFrame) -> Chart:
    lines = table.pivot_table("log transmission", "distance, km", "PM2.5")
    lines = lines.rename(columns="{:.1f} µg/m³".format).reset_index()
    caption, options = "By quarter of the readings.", {"label": "log transmission"}
    return Chart("study_liu_fig5", "lines", lines, caption, options)


def _masks(view: View) -> list[Figure]:
    bits, figures = view.regions.sets[0], []
    for name, mask in {"Sobel": bits & SOBEL_BIT, "DCP": bits & DCP_BIT, "Union": bits}.items():
        picture = pictures.tinted(view, [(mask > 0, pictures.SOBEL, 0.7)])
        figures.append(Figure(pictures.data_url(picture), f"{name}-PSP", "small"))
    return figures
