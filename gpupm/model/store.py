"""model.npz: plain arrays and one JSON text. docs/outputs.md describes the format."""

import json
from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import Any

import numpy as np

from .. import __version__
from ..compute.files import DAMAGED, load_arrays, save_arrays
from ..errors import InputError
from ..inputs.clocks import zone
from ..inputs.frames import Site
from ..scene.scene import Scene
from .fit import Estimator, Fit
from .svr import Svr
from .tiles import Trend, gauges_of

FORMAT_VERSION = 1
_PARTS = {"svr": Svr, "trend": Trend}


@dataclass(frozen=True)
class About:
    """What a model remembers of its job. Paths are left out, since models are passed around."""

    camera: str
    recipe: str
    simulated: bool
    threshold: float
    pm25_options: dict[str, Any]
    weather_options: list[dict[str, Any]]
    weather_variables: list[list[str]]  # what each of those tables gave


@dataclass(frozen=True)
class Saved:
    about: About
    site: Site
    scene: Scene
    estimator: Estimator


def save(path: Path, model: Saved) -> None:
    about = {
        "gpupm": __version__,
        "about": asdict(model.about),
        "site": asdict(model.site),
        "fits": len(model.estimator.fits),
    }
    arrays: dict[str, Any] = {"format_version": FORMAT_VERSION, "metadata": json.dumps(about)}
    arrays |= {f"scene.{name}": array for name, array in model.scene.to_arrays().items()}
    for index, fit in enumerate(model.estimator.fits):
        arrays |= _flatten(fit, f"fit{index}")
    save_arrays(path, arrays)


def _flatten(item: Any, prefix: str) -> dict[str, Any]:
    arrays: dict[str, Any] = {}
    for name, value in vars(item).items():
        if value is not None:
            arrays |= (
                _flatten(value, f"{prefix}.{name}")
                if name in _PARTS
                else {f"{prefix}.{name}": value}
            )
    return arrays


def _rebuild(kind: type, arrays: dict[str, np.ndarray], prefix: str) -> Any:
    values: dict[str, Any] = {}
    for field in fields(kind):
        key = f"{prefix}.{field.name}"
        if field.name == "trend" and f"{key}.weights" not in arrays:
            values[field.name] = None
        elif field.name in _PARTS:
            values[field.name] = _rebuild(_PARTS[field.name], arrays, key)
        elif field.name == "columns":
            values[field.name] = tuple(map(str, arrays[key]))
        else:
            numbers = np.asarray_chkfinite(arrays[key], float)
            values[field.name] = numbers if numbers.ndim else float(numbers)
    return kind(**values)


def load(path: Path) -> Saved:
    if not path.is_file():
        raise InputError(f"{path} is not a file. Give the model.npz that a run wrote.")
    try:
        arrays = load_arrays(path)
        if (version := int(arrays["format_version"])) <= FORMAT_VERSION:
            return _version_1(arrays)
    except DAMAGED as error:
        raise InputError(
            f"{path} is damaged, or is not a gpupm model ({error}). Copy it again, or run its job "
            "again."
        ) from None
    raise InputError(
        f"{path} has model format {version}, from a newer gpupm; this one ({__version__}) reads up "
        f"to format {FORMAT_VERSION}. Upgrade gpupm."
    )


def _version_1(arrays: dict[str, np.ndarray]) -> Saved:
    metadata = json.loads(str(arrays["metadata"]))
    scene = Scene.from_arrays(
        {k.removeprefix("scene."): v for k, v in arrays.items() if k.startswith("scene.")}
    )
    fits = tuple(_rebuild(Fit, arrays, f"fit{index}") for index in range(metadata["fits"]))
    site = Site(**metadata["site"])
    zone(site.timezone)
    gauges = len(gauges_of(scene.regions).prior)
    if not fits or any(
        len(fit.shift) != len(fit.columns) + gauges * bool(fit.trend) for fit in fits
    ):
        raise ValueError("its inputs do not fit its scene")
    return Saved(About(**metadata["about"]), site, scene, Estimator(fits, 0))
