"""One variable's rows as one series: each interval once, and never two series as one."""

from collections import Counter
from collections.abc import Mapping

import pandas as pd

from ..errors import InputError, listing, option
from ..parsing.clocks import microseconds
from .row_times import DAY_S

FEW_CLASHES = 0.05  # of the times. So many may be slips; with more, the rows are not one series.


def refuse_mixed_series(rows: pd.DataFrame, others: Mapping[str, pd.Series], variable: str) -> None:
    """Stop if one of the `others`, the columns that nothing has used, tells two series apart."""
    if not others:
        return
    rows = rows.dropna(subset=["moment", "value"])
    rows = rows.drop_duplicates(["moment", "instrument", "value"]).sort_values(
        "moment", kind="stable"
    )
    clashing = rows.duplicated(["moment", "instrument"], keep=False)
    found = {}
    for name, cells in others.items():
        cells = cells.reindex(rows.index)
        if not 2 <= cells.nunique() <= max(2, len(rows) / 2):
            continue
        # Weather may come in several kinds of report, each at its own minutes.
        if _explains(rows, clashing, cells) or (variable == "pm25" and _interleaves(rows, cells)):
            found[name] = list(cells.value_counts().index[: cells.nunique()])
    if found:
        name = min(found, key=lambda each: len(found[each]))
        is_like_hours = all(text.isdecimal() and int(text) <= 24 for text in found[name])
        hours = f" If it holds the hour, set {option('columns', {'hour': name})} instead."
        raise InputError(
            f"column '{name}' tells several series of {variable} apart: {listing(found[name])}. "
            f"Choose one, as in {option('where', {name: found[name][0]})}." + hours * is_like_hours
        )


def _explains(rows: pd.DataFrame, clashing: pd.Series, cells: pd.Series) -> bool:
    """Whether rows that share a time differ in this column, one of whose values they mostly are."""
    if not clashing.any():
        return False
    left = rows[["moment", "instrument"]].assign(cells=cells).duplicated(keep=False)
    groups = clashing.groupby(cells, observed=True).agg(["mean", "size"])
    mostly = (groups["mean"] >= 0.5) & ((groups["size"] >= 3) | (len(groups) == 2))
    return bool(left.sum() <= 0.1 * clashing.sum() and mostly.any())


def _interleaves(rows: pd.DataFrame, cells: pd.Series) -> bool:
    """Whether each of this column's values has a regular series, at times between the others'."""
    seconds = pd.Series(microseconds(rows["moment"]) // 10**6, rows.index)
    steps = seconds.groupby(cells, observed=True).diff()
    usual = steps.groupby(cells, observed=True).transform("median")
    regular = (
        ((steps - usual).abs() <= 0.1 * usual)[steps.notna()].groupby(cells, observed=True).mean()
    )
    pooled = seconds.diff().median()
    slower = (usual >= 1.4 * pooled) & (usual < DAY_S)  # a day apart, it is only the hour's name
    return bool(len(regular) > 1 and (regular >= 0.7).all() and slower.any() and steps.count() >= 4)


def one_row_an_interval(rows: pd.DataFrame, variable: str) -> tuple[pd.DataFrame, Counter[str]]:
    """`end` and `value` by start, and what became of the rows.

    A site's instruments are averaged. Where one instrument's rows disagree, neither counts.
    """
    reasons = rows["reason"].mask(rows["start"].isna(), "clock change")
    counts = Counter({str(reason): int(n) for reason, n in reasons.value_counts().items()})
    rows = rows.dropna(subset="start")
    if not rows["start"].duplicated().any():
        series = rows.set_index("start")[["end", "value"]].sort_index()
    else:
        each = rows.groupby(["start", "instrument"]).agg(
            end=("end", "first"), value=("value", "min"), most=("value", "max")
        )
        clash = each["most"] > each["value"]
        if clash.sum() > max(2, FEW_CLASHES * len(each)) or clash.all():
            example = f"{clash.idxmax()[0]:%Y-%m-%d %H:%M} UTC"
            raise InputError(
                f"{clash.sum():,} times have different values of {variable}, such as {example}. "
                "Check that the files are of one monitor, and that the time of day was saved. "
                "If that has a column of its own, name it in `columns: {hour: NAME}`."
            )
        counts["intervals in conflict"] = int(clash.sum())
        each["value"] = each["value"].mask(clash)
        series = each.groupby(level="start").agg(end=("end", "first"), value=("value", "mean"))
    following = series.index.to_series().shift(-1)
    return series.assign(end=series["end"].mask(following < series["end"], following)), counts
