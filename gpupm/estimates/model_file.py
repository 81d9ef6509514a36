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
from ..features.tile_gauges import tile_names
from ..job.sections import validate
from ..job.settings import Camera, computing
from ..models.stored_fit import Arrays, fit_from_arrays, fit_from_format_1, fit_to_arrays
from ..readings.known_tables import KnownTables
from ..views.view import View, views_from_arrays, views_to_arrays
from .monitor import About, Monitor

FORMAT_VERSION = 2
T = TypeVar("T")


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
    except (*DAMAGED, AttributeError, IndexError, OverflowError) as error:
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
            arrays |= prefixed(f"view{place}.fit{index}", fit_to_arrays(fit))
    save_arrays(path, arrays)


def _from_format_1(arrays: Arrays) -> Arrays:
    """One view with no landmarks, so that nothing is aligned, at the frames' own size."""
    metadata = json.loads(str(arrays["metadata"]))
    scene = under("scene", arrays) | {"number": np.array(1)}
    gauges = tile_names(View.from_arrays(scene).regions, ("dark", "blue")).tolist()
    for index in range(metadata["fits"]):
        scene |= prefixed(f"fit{index}", fit_from_format_1(under(f"fit{index}", arrays), gauges))
    metadata |= {"about": metadata["about"] | {"night": False}, "fits": [metadata["fits"]]}
    return prefixed("view0", scene) | {
        "metadata": np.array(json.dumps(metadata)),
        "views": np.array(1),
    }


def _monitor(arrays: Arrays) -> Monitor:
    metadata = json.loads(str(arrays["metadata"]))
    about, views = metadata["about"], views_from_arrays(arrays)
    site = validate(Camera, metadata["site"] | {"name": "any", "images": "any"}, "").site
    fits = {
        view.number: tuple(
            fit_from_arrays(under(f"view{place}.fit{i}", arrays)) for i in range(count)
        )
        for place, (view, count) in enumerate(zip(views, metadata["fits"], strict=True))
        if count > 0
    }
    if not fits:
        raise ValueError("it has no fit")
    return Monitor(_checked(About, about), site, _checked(KnownTables, about), views, fits)


def _checked(kind: type[T], values: dict[str, Any]) -> T:
    return TypeAdapter(kind).validate_python(values)
