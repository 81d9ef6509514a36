"""The papers' tables, as lists of variants."""

from dataclasses import dataclass, field, replace
from itertools import combinations, product

import pandas as pd

from ..feature_names import MASKS, PSP_KINDS
from ..models.recipes import RECIPES
from ..models.splits import MIN_FRAMES
from .variants import BEST, Columns, Variant

PAPERS_CELL = (2.0**8, 2.0**2)
Rows = list[tuple[dict[str, object], Variant]]  # each with the cells that label it


@dataclass
class Plan:
    base: Variant  # Liu et al.'s whole recipe
    tables: dict[str, Rows] = field(default_factory=dict)  # by the name of their CSV file
    missing: dict[str, str] = field(default_factory=dict)  # what the job lacks data for, and why


def plan_experiments(frames: pd.DataFrame) -> Plan:
    liu = RECIPES["liu2016"].inputs(frames.columns)[0]
    plan = Plan(Variant(liu, liu))
    for add in (_whole_recipe, _skies, _humidity, _fewer_features, _sensitive_pixels):
        add(plan, frames)
    return plan


def _whole_recipe(plan: Plan, frames: pd.DataFrame) -> None:
    plan.tables["liu_table1"] = [
        ({"C and γ": "searched"}, plan.base),
        ({"C and γ": "the paper's 2^8 and 2^2"}, replace(plan.base, cell=PAPERS_CELL)),
    ]


def _skies(plan: Plan, frames: pd.DataFrame) -> None:
    if "is_clear" not in frames:
        plan.missing["Liu et al., Table 2 and Fig 7"] = "the camera sees no sky"
        return
    for sky in ("clear", "cloudy"):
        part = frames.loc[frames[f"is_{sky}"], ["fold", "half"]]
        if len(part) < MIN_FRAMES or part["fold"].nunique() < 3 or part["half"].nunique() < 2:
            reason = f"it needs {MIN_FRAMES} such frames in three folds, and has {len(part)}"
            plan.missing[f"Liu et al., Table 2, {sky}"] = reason
        else:
            row: Rows = [({"sky": sky}, replace(plan.base, only=f"is_{sky}"))]
            plan.tables.setdefault("liu_table2", []).extend(row)


def _humidity(plan: Plan, frames: pd.DataFrame) -> None:
    dry = tuple(name for name in plan.base.columns if name != "humidity")
    if dry == plan.base.columns:
        reason = "no `weather` table gives humidity for 80 % of the frames with readings"
        plan.missing["Liu et al., Table 3"] = reason
    else:
        plan.tables["liu_table3"] = [
            ({"humidity": "without"}, Variant(dry, dry)),
            ({"humidity": "with"}, plan.base),
        ]


def _fewer_features(plan: Plan, frames: pd.DataFrame) -> None:
    base, counts = plan.base, range(1, len(plan.base.columns) + 1)
    plan.tables["liu_fig10"] = [({"components": n}, replace(base, components=n)) for n in counts]
    plan.tables["liu_selection"] = [({"features": n}, replace(base, selected=n)) for n in counts]
    plan.tables["liu_table5"] = [
        ({"features": "all"}, base),
        ({"features": "PCA"}, replace(base, components=BEST)),
        ({"features": "backward selection"}, replace(base, selected=BEST)),
    ]


def _sensitive_pixels(plan: Plan, frames: pd.DataFrame) -> None:
    recipe = RECIPES["psp"]
    weather = tuple(name for name in recipe.weather if name in frames)
    if lacking := ", ".join(name for name in recipe.weather if name not in weather):
        reason = "no `weather` table covers 80 % of the frames with readings"
        plan.missing[f"PSP paper, with {lacking}"] = reason

    def rows(kinds: Columns, used: Columns) -> Rows:
        """One for each mask."""
        family = (*recipe.features, *(used or recipe.instead_of_weather))
        labels = {"features": " + ".join(kinds), "weather": "with" if used else "without"}
        found: Rows = []
        for mask in MASKS:
            columns = tuple(f"{mask}_psp_{kind}" for kind in kinds)
            found.append(({**labels, "pixels": mask}, Variant(columns + used, family)))
        return found

    three = ("sobel", "dark", "dog")
    cases = product(dict.fromkeys([weather, ()]), [*combinations(three, 2), three])
    plan.tables["psp_table1"] = [row for kind in PSP_KINDS for row in rows((kind,), weather)]
    plan.tables["psp_table2"] = [row for used, kinds in cases for row in rows(kinds, used)]
