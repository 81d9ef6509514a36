"""model.npz: plain arrays and one JSON text. docs/outputs.md describes the format."""

import json
import os
from collections.abc import Mapping
from dataclasses import asdict, fields, replace
from pathlib import Path
from typing import Any

import numpy as np

from .. import __version__
from ..compute.whole_files import DAMAGED, load_arrays, save_arrays
from ..errors import InputError
from ..feature_names import gauge_named
from ..features.tile_gauges import gauge_names
from ..job.settings import computing
from ..job.site import Site
from ..models.fit import Fit
from ..models.haze_trend import Trend
from ..models.svr import Svr
from ..parsing.clocks import zone
from ..readings.given_tables import KnownTables
from ..views.view import View
from .monitor import About, Monitor

FORMAT_VERSION = 1
Arrays = dict[str, np.ndarray]
_FIT = ("shift", "scale", "highest", "interval", "axes", "seen", "reach")


def load_model(
    path: str | os.PathLike,
    *,
    device: str | None = None,
    workers: int | str | None = None,
    scheduler: str | None = None,
) -> Monitor:
    """Open a run's model.npz. The options are those of a job's `compute` section."""
    compute, path = computing(device, workers, scheduler), Path(path)
    if not path.is_file():
        raise InputError(f"{path} is not a file. Give the model.npz that a run wrote.")
    try:
        arrays = load_arrays(path)
        if (version := int(arrays["format_version"])) <= FORMAT_VERSION:
            return replace(_monitor(arrays), compute=compute)
    except DAMAGED as error:
        raise InputError(
            f"{path} is damaged, or is not a gpupm model ({error}). "
            "Copy it again, or run its job again."
        ) from None
    raise InputError(
        f"{path} has model format {version}, from a newer gpupm. "
        f"This one ({__version__}) reads up to format {FORMAT_VERSION}. Upgrade gpupm."
    )


def save_model(path: Path, monitor: Monitor) -> None:
    metadata = {
        "gpupm": __version__,
        "about": asdict(monitor.about) | asdict(monitor.tables),
        "site": asdict(monitor.site),
        "fits": len(monitor.fits),
    }
    arrays: dict[str, Any] = {"format_version": FORMAT_VERSION, "metadata": json.dumps(metadata)}
    arrays |= _prefixed("scene", monitor.view.to_arrays())
    for index, fit in enumerate(monitor.fits):
        arrays |= _prefixed(f"fit{index}", _fit_arrays(fit))
    save_arrays(path, arrays)


def _fit_arrays(fit: Fit) -> dict[str, Any]:
    """The gauges go unnamed, since a trend takes all that its view has."""
    arrays = {name: getattr(fit, name) for name in _FIT}
    arrays["columns"] = [name for name in fit.columns if not (fit.trend and gauge_named(name))]
    return (
        arrays
        | _prefixed("svr", vars(fit.svr))
        | _prefixed("trend", vars(fit.trend) if fit.trend else {})
    )


def _monitor(arrays: Arrays) -> Monitor:
    metadata = json.loads(str(arrays["metadata"]))
    about, site = metadata["about"], Site(**metadata["site"])
    zone(site.timezone)
    tables = KnownTables(**{item.name: about.pop(item.name) for item in fields(KnownTables)})
    view = View.from_arrays(_under("scene", arrays))
    fits = tuple(_fit(_under(f"fit{index}", arrays), view) for index in range(metadata["fits"]))
    if not fits or any(len(fit.shift) != len(fit.columns) for fit in fits):
        raise ValueError("its inputs do not fit its scene")
    return Monitor(About(**about), site, tables, view, fits)


def _fit(arrays: Arrays, view: View) -> Fit:
    columns, trend = tuple(map(str, arrays["columns"])), None
    if stored := _under("trend", arrays):
        columns, trend = gauge_names(view.regions) + columns, Trend(**_numbers(stored))
    own = _numbers({name: arrays[name] for name in _FIT})
    return Fit(columns=columns, svr=Svr(**_numbers(_under("svr", arrays))), trend=trend, **own)


def _numbers(arrays: Arrays) -> dict[str, Any]:
    checked = {name: np.asarray_chkfinite(array, float) for name, array in arrays.items()}
    return {name: array if array.ndim else float(array) for name, array in checked.items()}


def _prefixed(prefix: str, arrays: Mapping[str, Any]) -> dict[str, Any]:
    return {f"{prefix}.{name}": array for name, array in arrays.items()}


def _under(prefix: str, arrays: Arrays) -> Arrays:
    inside = (name for name in arrays if name.startswith(f"{prefix}."))
    return {name.removeprefix(f"{prefix}."): arrays[name] for name in inside}
