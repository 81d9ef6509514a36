"""The papers' tables, as lists of trials, and their scores."""

from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np
import pandas as pd

from ..compute.workers import Workers
from ..engines.sums import MASKS
from ..model.folds import MIN_FRAMES
from ..model.recipes import RECIPES
from ..model.scores import r_squared
from ..model.validate import Split
from ..scene.features import PSP_KINDS
from .statistics import f_test
from .trials import BEST, Bench, Columns, Trial, leave_one_out, run_trials

PAPERS_CELL = (2.0**8, 2.0**2)
SCHEMES = {"random": "2-fold", "blocked": "blocked"}
Rows = list[tuple[dict[str, object], Trial]]


@dataclass(frozen=True)
class Findings:
    tables: dict[str, pd.DataFrame]  # by the name of their CSV file
    missing: dict[str, str]  # experiments that the job lacks data for, and why
    estimates: dict[str, np.ndarray]  # of Liu et al.'s whole recipe, by scheme


def run_experiments(bench: Bench, weather: list[str], workers: Workers, label: str) -> Findings:
    liu = RECIPES["liu2016"].columns(bench.data, weather)
    base, missing = Trial(liu, liu), dict[str, str]()
    plans = _liu_plans(bench, base, missing) | _psp_plans(weather, missing)
    done = run_trials(
        bench, [trial for rows in plans.values() for _, trial in rows], workers, label
    )
    y = bench.data.columns["pm25"]

    def scores(estimate: np.ndarray, prefix: str = "") -> dict[str, float]:
        known = ~np.isnan(estimate)
        rmse = float(np.sqrt(np.mean((estimate - y)[known] ** 2)))
        return {
            "n": int(known.sum()),
            f"{prefix}RMSE": rmse,
            f"{prefix}R²": r_squared(y[known], estimate[known]),
        }

    def tested(row: dict, r2: float, trial: Trial) -> dict:
        return row | dict(
            zip(
                ("F (the paper's)", "p (the paper's)"),
                f_test(r2, row["n"], len(trial.columns)),
                strict=True,
            )
        )

    def row(name: str, labels: dict, trial: Trial) -> dict:
        for scheme, title in SCHEMES.items():
            labels = labels | scores(done.estimates[trial][scheme], f"{title} ")
        return (
            tested(labels, labels["2-fold R²"], trial)
            if name in ("liu_table2", "liu_table3")
            else labels
        )

    tables = {
        name: pd.DataFrame([row(name, *each) for each in rows])
        for name, rows in plans.items()
        if rows
    }
    first: list[dict] = [
        {"C and γ": labels["C and γ"], "validation": title} | scores(done.estimates[trial][scheme])
        for labels, trial in plans["liu_table1"]
        for scheme, title in SCHEMES.items()
    ]
    cell = done.tunings[liu, Split("random", 0)].cell
    first.insert(
        1,
        {"C and γ": "searched", "validation": "leave-one-out"}
        | scores(leave_one_out(bench, liu, cell, workers, label)),
    )
    tables["liu_table1"] = pd.DataFrame([tested(each, each["R²"], base) for each in first])
    blocked = [done.tunings[liu, split] for split in bench.splits if split.scheme == "blocked"]
    kept = [sum(i in tuning.subsets[BEST] for tuning in blocked) for i in range(len(liu))]
    tables["liu_table5_features"] = pd.DataFrame(
        {"feature": liu, "blocked folds whose selection kept it": kept}
    )
    return Findings(tables, missing, done.estimates[base])


def _liu_plans(bench: Bench, base: Trial, missing: dict[str, str]) -> dict[str, Rows]:
    columns, counts = bench.data.columns, range(1, len(base.columns) + 1)
    skies: Rows = []
    for sky in ("clear", "cloudy"):
        part = columns.get(f"is_{sky}")
        if part is None:
            missing["Liu et al., Table 2 and Fig 7"] = "the camera sees no sky"
        elif (
            part.sum() < MIN_FRAMES
            or len(set(columns["fold"][part])) < 2
            or len(set(columns["random_fold"][part])) < 2
        ):
            missing[f"Liu et al., Table 2, {sky}"] = (
                f"it needs {MIN_FRAMES} such frames in two folds, and has {part.sum()}"
            )
        else:
            skies.append(({"sky": sky}, replace(base, only=f"is_{sky}")))
    dry = tuple(name for name in base.columns if name != "humidity")
    humidity: Rows = [({"humidity": "without"}, Trial(dry, dry)), ({"humidity": "with"}, base)]
    if dry == base.columns:
        missing["Liu et al., Table 3"], humidity = (
            "no `weather` table gives humidity for 80 % of the frames with readings",
            [],
        )
    return {
        "liu_table1": [
            ({"C and γ": "searched"}, base),
            ({"C and γ": "the paper's 2^8 and 2^2"}, replace(base, cell=PAPERS_CELL)),
        ],
        "liu_table2": skies,
        "liu_table3": humidity,
        "liu_fig10": [({"components": count}, replace(base, components=count)) for count in counts],
        "liu_selection": [({"features": count}, replace(base, selected=count)) for count in counts],
        "liu_table5": [
            ({"features": "all"}, base),
            ({"features": "PCA"}, replace(base, components=BEST)),
            ({"features": "backward selection"}, replace(base, selected=BEST)),
        ],
    }


def _psp_plans(available: list[str], missing: dict[str, str]) -> dict[str, Rows]:
    weather = tuple(name for name in RECIPES["psp"].weather if name in available)
    if lacking := [name for name in RECIPES["psp"].weather if name not in weather]:
        missing[f"PSP paper, with {', '.join(lacking)}"] = (
            "no `weather` table covers 80 % of the frames with readings"
        )

    def rows(kinds: Columns, used: Columns) -> Rows:
        family = (*("union_psp_sobel", "union_psp_dark"), *(used or ("union_psp_dog",)))
        return [
            (
                {
                    "features": " + ".join(kinds),
                    "weather": "with" if used else "without",
                    "pixels": mask,
                },
                Trial((*(f"{mask}_psp_{kind}" for kind in kinds), *used), family),
            )
            for mask in MASKS
        ]

    three = ("sobel", "dark", "dog")
    sets = [*combinations(three, 2), three]
    return {
        "psp_table1": [row for kind in PSP_KINDS for row in rows((kind,), weather)],
        "psp_table2": [
            row
            for used in dict.fromkeys([weather, ()])
            for kinds in sets
            for row in rows(kinds, used)
        ],
    }
