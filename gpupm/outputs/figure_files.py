"""A chart as plain data, its SVG, and the folder of figures."""

import base64
import io
import threading
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import pandas as pd

from ..compute.workers import Workers
from ..lazy import load
from ..parsing.paths import read_file
from .csv_files import write_csv
from .page import Figure, Section

# Text stays text, so that it can be edited; and the same numbers give the same file.
_STYLE = {
    "svg.fonttype": "none",
    "svg.hashsalt": "gpupm",
    "font.sans-serif": ["DejaVu Sans", "Verdana", "Arial"],
    "axes.spines.top": False,
    "axes.spines.right": False,
    "text.parse_math": False,
}
_drawing = threading.Lock()  # Matplotlib is not thread-safe


@dataclass(frozen=True)
class Chart:
    name: str  # of its two files
    kind: str  # the function of charts.py that draws it, which only a drawing process imports
    table: pd.DataFrame  # all the numbers that it shows
    caption: str
    options: Mapping[str, Any] = field(default_factory=dict)


def drawn(
    sections: Sequence[Section], stage: Path, simulated: bool, workers: Workers
) -> list[Section]:
    """The sections with each Chart as a Figure. Its files go to figures/ under `stage`."""
    charts = [each for section in sections for each in section.figures if isinstance(each, Chart)]
    (folder := stage / "figures").mkdir(exist_ok=True)
    figures = {}
    for chart, svg in zip(charts, workers.map(as_svg, charts, simulated), strict=True):
        (folder / f"{chart.name}.svg").write_bytes(svg)
        numbers = chart.table.select_dtypes("floating").round(4)
        write_csv(chart.table.assign(**numbers), folder / f"{chart.name}.csv")
        url = "data:image/svg+xml;base64," + base64.b64encode(svg).decode()
        figures[id(chart)] = Figure(url, chart.caption)
    return [
        replace(s, figures=[figures.get(id(each), each) for each in s.figures]) for s in sections
    ]


def as_svg(simulated: bool, chart: Chart) -> bytes:
    charts, stream = load(f"{__package__}.charts"), io.BytesIO()
    with _drawing, load("matplotlib").rc_context(_STYLE):
        axes = charts.new_axes(simulated)
        getattr(charts, chart.kind)(axes, chart.table, **chart.options)
        axes.figure.savefig(
            stream, format="svg", metadata={"Date": None, "Title": f"gpupm {chart.name}"}
        )
    return stream.getvalue()


def remove_others(folder: Path, sections: Iterable[Section], study: bool) -> None:
    """The figures of this page that an earlier run drew and this one did not."""
    names = {each.name for s in sections for each in s.figures if isinstance(each, Chart)}
    for path in (folder / "figures").glob("*.svg"):
        is_of_this_page = path.stem.startswith("study_") == study
        if is_of_this_page and path.stem not in names and _is_ours(path):
            path.unlink()
            path.with_suffix(".csv").unlink(missing_ok=True)


def _is_ours(path: Path) -> bool:
    """As we drew it, and under the name that we gave it."""
    return f"<title>gpupm {path.stem}</title>".encode() in read_file(str(path), 2000)
