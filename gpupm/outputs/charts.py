"""How each kind of chart is drawn, from the table that is saved beside it."""

import calendar
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure

UNIT = "µg/m³"
BLUE, ORANGE, SLATE = "#1668b0", "#d9730d", "#66727e"


def new_axes(simulated: bool) -> Axes:
    # Fixed margins: a layout engine would draw everything twice.
    figure = FigureCanvasSVG(Figure((4.8, 3.3))).figure
    if simulated:
        figure.text(0.01, 0.015, "simulated", color=SLATE, fontsize=8)
    axes = figure.add_axes((0.15, 0.15, 0.81, 0.81))
    axes.locator_params(nbins=6)
    return axes


def _wall(times: pd.Series) -> np.ndarray:
    return times.dt.tz_localize(None).to_numpy()


def _date_axis(axes: Axes) -> None:
    axes.xaxis.set_major_locator(locator := AutoDateLocator(minticks=3, maxticks=7))
    axes.xaxis.set_major_formatter(ConciseDateFormatter(locator))


def _legend(axes: Axes, **options: Any) -> None:
    usual = {"loc": "upper right", "fontsize": 9, "framealpha": 0.7, "edgecolor": "none"}
    axes.legend(**usual | options)


def over_time(axes: Axes, table: pd.DataFrame) -> None:
    """A row has a `time`, and either `measured` and its `end`, or an `estimate`. That has a `low`
    and a `high` if it is `ok`."""
    readings, estimates = table.dropna(subset="measured"), table.dropna(subset="estimate")
    start, end, level = _wall(readings["time"]), _wall(readings["end"]), readings["measured"]
    # Each reading is a level step, and NaN lifts the pen where the next does not follow on.
    lift = np.where(np.append(start[1:] > end[:-1], True)[: len(start)], np.nan, level)
    steps = (
        np.column_stack([start, end, end]).ravel(),
        np.column_stack([level, level, lift]).ravel(),
    )
    axes.plot(*steps, color=SLATE, lw=0.6, label="measured")
    times = _wall(estimates["time"])
    spans = np.column_stack([estimates["low"], estimates["high"], np.full(len(times), np.nan)])
    axes.plot(times.repeat(3), spans.ravel(), color=BLUE, alpha=0.3, lw=1, label="90 % interval")
    is_ok = estimates["low"].notna().to_numpy()
    for rows, colour, label in ((is_ok, BLUE, "ok"), (~is_ok, ORANGE, "extrapolated")):
        axes.plot(times[rows], estimates["estimate"][rows], ".", color=colour, ms=3, label=label)
    _date_axis(axes)
    top = max(table[["measured", "estimate", "high"]].max(axis=None), 1)
    axes.set(ylabel=f"PM2.5, {UNIT}", ylim=(0, 1.15 * top))
    _legend(axes, ncols=4, columnspacing=0.7, handlelength=1, handletextpad=0.3, fontsize=8)


def scatter(axes: Axes, table: pd.DataFrame, line: tuple[float, float], text: str) -> None:
    """`measured` and `estimate`, with the fitted line's slope and intercept."""
    top = 1.05 * max(table[["measured", "estimate"]].max(axis=None), 1)
    axes.plot([0, top], [0, top], "--", color=SLATE, lw=1)
    axes.plot([0, top], np.polyval(line, [0, top]), color=ORANGE, lw=1.2)
    alpha = float(np.clip(15 / np.sqrt(len(table)), 0.15, 0.7))
    axes.plot(table["measured"], table["estimate"], ".", color=BLUE, mew=0, ms=6, alpha=alpha)
    axes.text(0.03, 0.98, text, va="top", fontsize=9, transform=axes.transAxes)
    axes.set(xlabel=f"measured, {UNIT}", ylabel=f"estimated, {UNIT}", xlim=(0, top), ylim=(0, top))


def histogram(axes: Axes, table: pd.DataFrame) -> None:
    """Each bin's `from` and `to`, and then one or two columns of shares."""
    edges = np.append(table["from"], table["to"].iloc[-1])
    for name, colour in zip(table.columns[2:], (BLUE, ORANGE), strict=False):
        style: Any = {"fill": colour == BLUE, "color": colour, "alpha": 0.8, "lw": 1.5}
        axes.stairs(table[name], edges, label=name, **style)
    axes.set(xlabel=f"PM2.5, {UNIT}", ylabel="share, %")
    _legend(axes)


def errors_by(axes: Axes, table: pd.DataFrame, label: str) -> None:
    """The groups, and each one's `mean`, `low` and `high`."""
    name, groups = table.columns[0], table.iloc[:, 0]
    places = np.arange(len(table)) if name == "light" else groups
    axes.axhline(0, color=SLATE, lw=1)
    axes.vlines(places, table["low"], table["high"], color=BLUE, alpha=0.3, lw=7)
    axes.plot(places, table["mean"], "o", color=BLUE, ms=5)
    if name == "hour":
        axes.set_xticks(range(groups.min() // 3 * 3, groups.max() + 2, 3))
    elif name == "month":
        axes.set_xticks(places, [calendar.month_abbr[month] for month in groups], fontsize=9)
    elif name == "light":
        axes.set_xticks(places, groups)
        axes.margins(x=0.15)
    axes.set(xlabel=label, ylabel=f"estimated - measured, {UNIT}")


def bars(axes: Axes, table: pd.DataFrame, label: str) -> None:
    """A group of bars for each row, which its first column names."""
    names, places = table.columns[1:], np.arange(len(table))
    width = 0.8 / len(names)
    for i, (name, colour) in enumerate(zip(names, (BLUE, ORANGE, "#b4bec8"), strict=False)):
        axes.bar(places + (i + 0.5) * width - 0.4, table[name], width, color=colour, label=name)
    axes.set_xticks(places, table.iloc[:, 0].str.replace(" ", "\n"))
    axes.set(ylabel=label, ylim=(0, 1.15 * axes.get_ylim()[1]))
    _legend(axes, ncols=3, loc="upper left")


def surface(axes: Axes, table: pd.DataFrame) -> None:
    """`log2 C`, `log2 gamma`, `rmse`, and which cell was `chosen`."""
    cells = table.pivot_table("rmse", "log2 C", "log2 gamma", dropna=False)
    top = min(table["rmse"].max(), 1.5 * table["rmse"].min())
    axes.set_position((0.15, 0.15, 0.66, 0.81))
    mesh = axes.pcolormesh(cells.to_numpy(), cmap="viridis_r", vmax=top)
    axes.figure.colorbar(mesh, axes.figure.add_axes((0.83, 0.15, 0.03, 0.81)))
    c, gamma = table.loc[table["chosen"], ["log2 C", "log2 gamma"]].iloc[0]
    star = cells.columns.get_loc(gamma) + 0.5, cells.index.get_loc(c) + 0.5
    axes.plot(*star, "*", color="red", ms=13)
    axes.set_xticks(np.arange(cells.shape[1]) + 0.5, map("{:g}".format, cells.columns))
    axes.set_yticks(np.arange(len(cells)) + 0.5, map("{:g}".format, cells.index))
    axes.set(xlabel="log2 γ", ylabel="log2 C")


def lines(axes: Axes, table: pd.DataFrame, label: str, doubling: bool = False) -> None:
    """A line for each column but the first, against that one."""
    x = table.iloc[:, 0]
    for name in table.columns[1:]:
        axes.plot(x, table[name], "o-", ms=4, label=name)
    if doubling:
        axes.set_xscale("log", base=2)
        axes.set_ylim(0, 1.1 * axes.get_ylim()[1])
    if x.dtype.kind == "i":
        axes.set_xticks(x, map(str, x))
    axes.set(xlabel=x.name, ylabel=label)
    _legend(axes, loc="best")


def shifts(axes: Axes, table: pd.DataFrame) -> None:
    """`day`, `shift_x` and `shift_y`."""
    for name, colour, label in (("shift_x", BLUE, "right"), ("shift_y", ORANGE, "down")):
        axes.plot(_wall(table["day"]), 100 * table[name], ".", color=colour, ms=4, label=label)
    reach = max(1, 130 * table[["shift_x", "shift_y"]].abs().max(axis=None))
    axes.set(ylabel="% of the frame", ylim=(-reach, reach))
    _date_axis(axes)
    _legend(axes, ncols=2, loc="lower left")


def haze(axes: Axes, table: pd.DataFrame) -> None:
    """`day` and `haze_index`."""
    axes.axhline(0, color=SLATE, lw=1)
    axes.plot(table["day"], table["haze_index"], ".", color=BLUE, ms=4)
    axes.set(ylabel="haze index")
    _date_axis(axes)
