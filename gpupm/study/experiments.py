"""Running the plan, and scoring it as the papers' tables do."""

from collections import Counter
from typing import Any

import pandas as pd

from ..compute.workers import Workers
from ..models.scores import r_squared, rmse
from ..models.splits import BLOCKED
from .leave_one_out import leave_one_out
from .plans import Plan, Rows
from .statistics import f_test
from .variants import BEST, HALVES, Columns, Tried, Variant, try_variants

SCHEME_TITLES = {"random": "2-fold", "blocked": "blocked"}
_F_TESTED = ("liu_table2", "liu_table3")


def run_experiments(
    frames: pd.DataFrame, plan: Plan, workers: Workers, label: str
) -> tuple[dict[str, pd.DataFrame], pd.DataFrame]:
    """The tables by name, and the whole recipe's estimates by scheme."""
    variants = (variant for rows in plan.tables.values() for _, variant in rows)
    tried, y, liu = (
        try_variants(frames, variants, workers, label),
        frames["pm25"],
        plan.base.columns,
    )
    tables = {name: _table(rows, tried, y, name in _F_TESTED) for name, rows in plan.tables.items()}
    one_out = leave_one_out(frames, liu, tried.tunings[liu, HALVES[0]].cell, workers, label)
    tables["liu_table1"] = _first_table(plan, tried, one_out, y)
    tables["liu_table5_features"] = _features_kept(liu, tried)
    return tables, tried.estimates[plan.base]


def _table(rows: Rows, tried: Tried, y: pd.Series, f_tested: bool) -> pd.DataFrame:
    """A row for each variant, with its schemes side by side."""
    table = []
    for labels, variant in rows:
        row: dict[str, Any] = dict(labels)
        for scheme, title in SCHEME_TITLES.items():
            row |= scores(y, tried.estimates[variant][scheme], f"{title} ")
        table.append(row | _f_test(row["2-fold R²"], row["n"], variant) if f_tested else row)
    return pd.DataFrame(table)


def _first_table(plan: Plan, tried: Tried, one_out: pd.Series, y: pd.Series) -> pd.DataFrame:
    """A row for each variant and kind of validation."""
    cases = [
        ({**labels, "validation": title}, tried.estimates[variant][scheme])
        for labels, variant in plan.tables["liu_table1"]
        for scheme, title in SCHEME_TITLES.items()
    ]
    cases.insert(1, ({**cases[0][0], "validation": "leave-one-out"}, one_out))
    rows: list[dict[str, Any]] = [labels | scores(y, estimate) for labels, estimate in cases]
    return pd.DataFrame([row | _f_test(row["R²"], row["n"], plan.base) for row in rows])


def _features_kept(family: Columns, tried: Tried) -> pd.DataFrame:
    tunings = [
        tried.tunings[family, split] for split in BLOCKED if (family, split) in tried.tunings
    ]
    kept = Counter(name for tuning in tunings for name in tuning.subsets[BEST])
    counts = [kept[name] for name in family]
    return pd.DataFrame({"feature": family, "blocked folds whose selection kept it": counts})


def scores(y: pd.Series, estimate: pd.Series, prefix: str = "") -> dict[str, float]:
    measured, estimated = (values[estimate.notna()].to_numpy() for values in (y, estimate))
    return {
        "n": len(measured),
        f"{prefix}RMSE": rmse(measured, estimated),
        f"{prefix}R²": r_squared(measured, estimated),
    }


def _f_test(r2: float, rows: int, variant: Variant) -> dict[str, float]:
    f, p = f_test(r2, rows, len(variant.columns))
    return {"F (the paper's)": f, "p (the paper's)": p}
