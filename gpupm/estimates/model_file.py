"""model.npz: plain arrays and one JSON text. docs/outputs.md describes the format."""

import json
import os
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from pydantic import TypeAdapter

from .. import __version__
from ..compute.whole_files import DAMAGED, load_arrays, prefixed, save_arrays, under
from ..errors import InputError
from ..feature_names import gauge_named
from ..features.tile_gauges import gauge_names
from ..job.sections import validate
from ..job.settings import Camera, computing
from ..models.fit import Fit
from ..models.haze_trend import Trend
from ..models.svr import Svr
from ..readings.known_tables import KnownTables
from ..views.view import View, views_from_arrays, views_to_arrays
from .monitor import About, Monitor

FORMAT_VERSION = 2
T = TypeVar("T")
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
            return replace(
                _monitor(_from_format_1(arrays) if version == 1 else arrays), compute=compute
            )
    except (*DAMAGED, AttributeError, OverflowError) as error:
        cause = str(error).partition("\n")[0]
        raise InputError(
            f"{path} is damaged, or is not a gpupm model ({cause}). "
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
        "fits": [len(monitor.fits.get(view.number, ())) for view in monitor.views],
    }
    arrays: dict[str, Any] = {"format_version": FORMAT_VERSION, "metadata": json.dumps(metadata)}
    arrays |= views_to_arrays(monitor.views)
    for place, view in enumerate(monitor.views):
        for index, fit in enumerate(monitor.fits.get(view.number, ())):
            arrays |= prefixed(f"view{place}.fit{index}", _fit_arrays(fit))
    save_arrays(path, arrays)


def _from_format_1(arrays: Arrays) -> Arrays:
    """One view with no landmarks, so that nothing is aligned, at the frames' own size."""
    metadata = json.loads(str(arrays["metadata"]))
    metadata |= {"about": metadata["about"] | {"night": False}, "fits": [metadata["fits"]]}
    fits = {name: array for name, array in arrays.items() if name.startswith("fit")}
    view = under("scene", arrays) | fits | {"number": np.array(1)}
    return prefixed("view0", view) | {
        "metadata": np.array(json.dumps(metadata)),
        "views": np.array(1),
    }


def _fit_arrays(fit: Fit) -> dict[str, Any]:
    """The gauges go unnamed, since a trend takes all that its view has."""
    arrays = {name: getattr(fit, name) for name in _FIT}
    arrays["columns"] = [name for name in fit.columns if not (fit.trend and gauge_named(name))]
    return (
        arrays
        | prefixed("svr", vars(fit.svr))
        | prefixed("trend", vars(fit.trend) if fit.trend else {})
    )


def _monitor(arrays: Arrays) -> Monitor:
    metadata = json.loads(str(arrays["metadata"]))
    about, views = metadata["about"], views_from_arrays(arrays)
    site = validate(Camera, metadata["site"] | {"name": "any", "images": "any"}, "").site
    fits = {
        view.number: tuple(_fit(under(f"view{place}.fit{i}", arrays), view) for i in range(count))
        for place, (view, count) in enumerate(zip(views, metadata["fits"], strict=True))
        if count > 0
    }
    if not fits or not all(_is_whole(fit) for own in fits.values() for fit in own):
        raise ValueError("its arrays do not fit each other, or its scene")
    return Monitor(_checked(About, about), site, _checked(KnownTables, about), views, fits)


def _checked(kind: type[T], values: dict[str, Any]) -> T:
    return TypeAdapter(kind).validate_python(values)


def _is_whole(fit: Fit) -> bool:
    inputs, svr, trend = len(fit.columns), fit.svr, fit.trend
    axes, points = fit.axes.shape[-1], fit.axes.shape[-1]
    shapes: list[tuple[Any, tuple[int, ...]]] = []
    if trend:
        gauges, components = sum(map(bool, map(gauge_named, fit.columns))), trend.axes.shape[-1]
        points = components + inputs - gauges
        shapes += [(trend.weights, (inputs,)), (trend.intercept, ())]
        shapes += [(trend.white, (gauges,)), (trend.axes, (gauges, components))]
    shapes += [(fit.shift, (inputs,)), (fit.scale, (inputs,)), (fit.axes, (inputs, axes))]
    shapes += [(fit.interval, (2,)), (fit.seen, (len(np.asarray(fit.seen)) or 1, axes + 1))]
    shapes += [(svr.vectors, (np.size(svr.weights), points)), (svr.weights, (len(svr.vectors),))]
    shapes += [(number, ()) for number in (fit.highest, fit.reach, svr.intercept, svr.c, svr.gamma)]
    return (
        all(np.shape(array) == shape for array, shape in shapes) and min(fit.highest, svr.gamma) > 0
    )


def _fit(arrays: Arrays, view: View) -> Fit:
    columns, trend = tuple(map(str, arrays["columns"])), None
    if stored := under("trend", arrays):
        columns, trend = gauge_names(view.regions) + columns, Trend(**_numbers(stored))
    own = _numbers({name: arrays[name] for name in _FIT})
    return Fit(columns=columns, svr=Svr(**_numbers(under("svr", arrays))), trend=trend, **own)


def _numbers(arrays: Arrays) -> dict[str, Any]:
    checked = {name: np.asarray_chkfinite(array, float) for name, array in arrays.items()}
    return {name: array if array.ndim else float(array) for name, array in checked.items()}
