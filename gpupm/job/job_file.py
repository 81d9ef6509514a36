"""Reading a job file: YAML, a CSV of cameras, defaults, variables and relative paths."""

import os
import re
from pathlib import Path
from typing import Any

import yaml

from ..errors import InputError
from ..parsing.paths import encoding_of, is_address, is_url
from ..parsing.sheets import Hints, read_sheets
from .sections import validate
from .settings import Camera, Computing, Job, Table

MAX_JOB_BYTES = 16 * 2**20


class _Loader(yaml.SafeLoader):
    """Keeps scalars as text. YAML would read AMOS camera 00017603 as an octal number."""

    yaml_implicit_resolvers = {  # noqa: RUF012 (PyYAML's own attribute)
        first: [(tag, rule) for tag, rule in rules if tag.endswith(("null", "merge"))]
        for first, rules in yaml.SafeLoader.yaml_implicit_resolvers.items()
    }

    def compose_mapping_node(self, anchor: Any) -> yaml.MappingNode:
        node, seen = super().compose_mapping_node(anchor), set()
        for key, _ in node.value:
            if (name := str(key.value).lower()) in seen:
                raise yaml.MarkedYAMLError(
                    problem=f"`{name}` is given twice", problem_mark=key.start_mark
                )
            seen.add(name)
        return node


def load_job(
    path: str | os.PathLike, output: str | os.PathLike | None = None, **compute: Any
) -> Job:
    """The job, with every path absolute. `output` and `compute` override the file's."""
    path = Path(path)
    data = _lowered(_read_yaml(path))
    if isinstance(data, dict):
        if output is not None:
            data["output"] = os.path.abspath(output)
        cameras = data.get("cameras")
        if isinstance(cameras, str):
            cameras = _read_cameras(_resolve(cameras, path, "cameras"))
        if cameras is not None:
            cameras = cameras if isinstance(cameras, list) else [cameras]
            data["cameras"] = [_merged(data.get("defaults") or {}, camera) for camera in cameras]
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


def _read_yaml(path: Path) -> Any:
    try:
        if path.stat().st_size > MAX_JOB_BYTES:
            raise InputError(f"{path} is over {MAX_JOB_BYTES >> 20} MB. Is it a job file?")
        data = path.read_bytes()
        return yaml.load(_spaced(data.decode(encoding_of(data), "replace")), _Loader)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Give the path of a job file.") from None
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        raise InputError(
            f"{path}{line}: {error.problem}. Check the indentation, and put single quotes around "
            "a value that holds : # % { or \\."
        ) from None
    except (yaml.YAMLError, RecursionError):
        raise InputError(f"{path} is not a YAML job file. `gpupm init` prints one.") from None


def _spaced(text: str) -> str:
    """Editors indent with tabs, and web pages with no-break spaces; YAML takes neither."""
    return re.sub(r"(?m)(^|[:,-])[ \xa0]+", lambda m: m[0].replace("\xa0", " "), text).expandtabs(2)


def _read_cameras(path: str) -> list[dict[str, Any]]:
    """One camera a row. A column such as `pm25.station` is a key inside a section."""
    cameras = []
    for sheet in read_sheets([path], Hints(lambda row: "name" in map(str.lower, row))):
        for row in sheet.body.astype(object).itertuples(index=False):
            camera: dict[str, Any] = {}
            for column, cell in zip(sheet.header, row, strict=True):
                for key in reversed(column.split(".")):
                    cell = cell and {key: cell}
                camera = _merged(camera, cell or {})
            if camera:
                cameras.append(camera)
    return cameras


def _lowered(data: Any) -> Any:
    return {str(k).strip().lower(): v for k, v in data.items()} if isinstance(data, dict) else data


def _merged(base: Any, over: Any, depth: int = 3) -> Any:
    if not isinstance(base, dict) or not depth:
        return over
    if isinstance(over, str) and "path" in base:
        over = {"path": over}
    if not isinstance(over, dict):
        return over
    base = _lowered(base)
    return base | {k: _merged(base.get(k), v, depth - 1) for k, v in _lowered(over).items()}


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
