"""Reading a job file, and making its paths absolute."""

import os
import re
from pathlib import Path
from typing import Any

from ..errors import InputError
from ..parsing.paths import is_address, is_url, split_chain
from .camera_list import read_cameras
from .defaults import with_defaults
from .sections import lowered_keys, validate
from .settings import Camera, Computing, Job, Table
from .yaml_text import read_yaml


def load_job(
    path: str | os.PathLike, output: str | os.PathLike | None = None, **compute: Any
) -> Job:
    """The job, with every path absolute. `output` and `compute` override the file's."""
    path = Path(path)
    data = lowered_keys(read_yaml(path))
    if isinstance(data, dict):
        if output is not None:
            data["output"] = os.path.abspath(output)
        cameras = data.get("cameras")
        if isinstance(cameras, str):
            cameras = read_cameras(_resolve(cameras, path, "cameras"))
        if cameras is not None:
            cameras = cameras if isinstance(cameras, list) else [cameras]
            data["cameras"] = [with_defaults(data.get("defaults"), camera) for camera in cameras]
    job = validate(Job, data, str(path))
    settings = job.compute.model_dump()
    if scheduler := job.compute.scheduler:
        expanded = _expand(scheduler, path, "scheduler")
        settings["scheduler"] = (
            expanded if is_address(expanded) else _resolve(scheduler, path, "scheduler")
        )
    settings |= {key: value for key, value in compute.items() if value is not None}
    if is_url(job.output):
        raise InputError(f"{path}: output: give a folder on a mounted disk, not a URL.")
    return job.model_copy(
        update={
            "output": job.output if output else _resolve(job.output, path, "output"),
            "sample": job.sample and _resolve(job.sample, path, "sample"),
            "cameras": tuple(_with_paths(camera, path) for camera in job.cameras),
            "compute": validate(Computing, settings, "option"),
        }
    )


def _expand(text: str, job: Path, key: str, name: str = "{name}") -> str:
    def value(match: re.Match) -> str:
        if match[1] is None:
            return name
        if not os.environ.get(match[1]):
            raise InputError(
                f"{job}: {key}: ${{{match[1]}}} is not set. Set it, or write the path."
            )
        # A variable is set in the shell, so a relative path in it starts where the shell is.
        found = os.environ[match[1]]
        return os.path.abspath(found) if match.start() == 0 and os.path.exists(found) else found

    return re.sub(r"\$\{(\w+)\}|\{name\}", value, os.path.expanduser(text))


def _resolve(text: str, job: Path, key: str, name: str = "{name}") -> str:
    text = _expand(text, job, key, name)
    if (archive := split_chain(text)[0]) != text and not is_url(archive):
        return text.removesuffix(archive) + os.path.abspath(job.parent / archive)
    return text if is_url(text) else os.path.abspath(job.parent / text.replace("\\", os.sep))


def _with_paths(camera: Camera, job: Path) -> Camera:
    def paths(texts: tuple[str, ...], key: str) -> tuple[str, ...]:
        return tuple(_resolve(text, job, key, camera.name) for text in texts)

    def table(spec: Table, key: str) -> Table:
        return spec.model_copy(update={"path": paths(spec.path, f"{key}.path")})

    sky = camera.sky
    if sky:
        sky = sky.lower() if sky.lower() in ("otsu", "none") else paths((sky,), "sky")[0]
    return camera.model_copy(
        update={
            "images": paths(camera.images, "images"),
            "pm25": camera.pm25 and table(camera.pm25, "pm25"),
            "weather": tuple(table(spec, "weather") for spec in camera.weather),
            "sky": sky,
        }
    )
