"""Learning a camera's scene from a sample of its frames, without its readings, and keeping it."""

import io
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xxhash
from PIL import Image

from ..compute.files import DAMAGED, load_arrays, save_arrays
from ..compute.workers import Workers
from ..engines.backend import Backend
from ..engines.decode import decode, inspect
from ..engines.sums import KERNEL_VERSION, TILE_COLUMNS, TILE_ROWS, Box, Regions, digest
from ..errors import InputError
from ..inputs import archives
from ..inputs.camera import daytime
from ..inputs.clocks import span
from ..inputs.frames import spread
from ..inputs.paths import open_file
from ..inputs.settings import Camera
from . import guards, layout
from .scene import Scene

REFERENCES, MEAN_OF, CLOCK_SAMPLE = 100, 48, 80
MIN_SIDE = 32
PICTURE_WIDTH = 960
_THUMBNAIL = (8 * TILE_COLUMNS, 8 * TILE_ROWS)


def scene_of(
    camera: Camera, frames: pd.DataFrame, workers: Workers, cache: Path, relearn: bool = False
) -> tuple[Scene, np.ndarray]:
    """The scene and its typical frame: the kept ones, unless their settings have changed."""
    mask = _read_mask(camera)
    # `start` and `end` count only if they now exclude a frame that the scene was learned from.
    settings = camera.model_dump_json(exclude={"name", "pm25", "weather", "start", "end"})
    key, path = digest(KERNEL_VERSION, settings, mask), cache / "scene.npz"
    with suppress(*DAMAGED):
        kept = load_arrays(path)
        still_there = np.isin(kept["learned_from"], _time_keys(frames)).mean()
        if (
            not relearn
            and kept["key"] == key
            and still_there >= (1 if camera.start or camera.end else 0.01)
        ):
            return Scene.from_arrays(kept), kept["typical"]
    sample = _survey(camera, frames, workers)
    scene, typical = workers.call(_learn, workers.backend, camera, mask, sample)
    save_arrays(
        path,
        scene.to_arrays() | {"key": key, "typical": typical, "learned_from": _time_keys(sample)},
    )
    return scene, typical


def _time_keys(frames: pd.DataFrame) -> np.ndarray:
    return frames["time"].array.asi8


def _read_mask(camera: Camera) -> np.ndarray | None:
    if camera.sky in (None, "otsu", "none"):
        return None
    try:
        with open_file(str(camera.sky)) as stream:
            data = stream.read(archives.MAX_FRAME_BYTES)
    except OSError as error:
        raise InputError(
            f"sky: {camera.sky}: {error.strerror}. Give a mask, `otsu` or `none`."
        ) from None
    if (pixels := decode(data)) is None:
        raise InputError(f"sky: {camera.sky} is not an image. Give a PNG that is white for sky.")
    mask = pixels.mean(axis=2) > pixels.max() / 2
    if (image := Image.open(io.BytesIO(data))).mode in ("RGBA", "LA"):  # clear is not white
        mask &= np.asarray(image.getchannel("A")) > 127
    return mask


def _survey(camera: Camera, frames: pd.DataFrame, workers: Workers) -> pd.DataFrame:
    """Check the clock, and return a sample of daytime frames that show the camera's main view."""
    day = spread(daytime(frames), REFERENCES)
    timed = spread(frames[frames["time"].notna()], CLOCK_SAMPLE) if camera.check_clock else day[:0]
    sample = archives.in_reading_order(frames.loc[day.index.union(timed.index)])
    entries = archives.entries_of(sample)
    step = -(-len(entries) // workers.threads) or 1
    pieces = workers.map(_glance, [entries[i : i + step] for i in range(0, len(entries), step)])
    glances = pd.DataFrame(
        [g for piece in pieces for g in piece],
        sample.index,
        ["shape", "thumbnail", "blue", "bytes"],
    )
    sample = sample.join(glances).dropna(subset="blue").sort_index().drop_duplicates("bytes")
    if len(clocked := sample[sample.index.isin(timed.index)]):
        guards.check_clock(clocked["time"], clocked["blue"].to_numpy(float), camera.site)
    if day.empty:
        raise InputError(
            f"Every frame was taken at night at {camera.latitude:g}, {camera.longitude:g}; they "
            "span "
            f"{span(frames['time'])}. Check `timezone`, `latitude` and `longitude`."
        )
    sample = sample[sample.index.isin(day.index)]
    if sample.empty:
        raise InputError(
            f"images: none of {len(day)} sampled daytime frames can be decoded, such as "
            f"'{day['file'].iloc[0]}'."
        )
    return sample[guards.main_view(_signatures(sample, None))]


def _glance(entries: list[archives.Entry]) -> list[tuple]:
    """Each frame's size, a grey thumbnail, the mean blue of its top quarter, and its digest."""
    glances: list[tuple] = []
    for data in archives.read(entries):
        header = inspect(data or b"")
        size = header.size if header and header.plain_jpeg else None  # else known once decoded
        if data is None or (pixels := decode(data, size and _THUMBNAIL)) is None:
            glances.append((None, None, np.nan, None))
            continue
        grey = np.asarray(Image.fromarray(pixels).convert("L").resize(_THUMBNAIL))
        blue = pixels[: len(pixels) // 4 + 1, :, 2].mean()
        glances.append((size or pixels.shape[1::-1], grey, blue, xxhash.xxh3_64_hexdigest(data)))
    return glances


def _signatures(sample: pd.DataFrame, box: Any) -> np.ndarray:
    """Of the part of each thumbnail inside `box`, or of the whole."""
    images = (Image.fromarray(thumbnail.astype(np.float32)) for thumbnail in sample["thumbnail"])
    tiles = [image.resize((TILE_COLUMNS, TILE_ROWS), Image.Resampling.BOX, box) for image in images]
    return guards.signatures(np.array(tiles))


def _learn(
    backend: Backend, camera: Camera, mask: np.ndarray | None, sample: pd.DataFrame
) -> tuple[Scene, np.ndarray]:
    size = max(sample["shape"].mode())
    if min(size) < MIN_SIDE:
        raise InputError(
            f"images: the frames are {size[0]}x{size[1]}; {MIN_SIDE} pixels a side is the least."
        )
    chosen = archives.in_reading_order(
        spread(sample[[s == size for s in sample["shape"]]], MEAN_OF)
    )
    total, count, gradients = np.zeros((size[1], size[0], 3), np.uint16), 0, []
    for data in archives.read(archives.entries_of(chosen)):
        if (pixels := decode(data, size)) is not None:
            total += pixels
            count += 1
            gradients += [] if camera.crop else [layout.edge_gradients(pixels)]
    mean = Image.fromarray(((total + count // 2) // count).astype(np.uint8))
    if cut := camera.crop:
        crop = _pixels((cut.left, cut.top, 1 - cut.right, 1 - cut.bottom), size)
        if min(crop.shape) < TILE_COLUMNS:
            raise InputError(f"crop: it leaves {crop.shape[1]}x{crop.shape[0]} pixels. Cut less.")
    else:
        crop = layout.find_crop(gradients, size)
    view = mean.crop(crop)
    if mask is not None:
        if abs(mask.shape[1] / mask.shape[0] * size[1] / size[0] - 1) > 0.02:
            raise InputError(
                f"sky: the mask is {mask.shape[1]}x{mask.shape[0]} and the frames are "
                f"{size[0]}x{size[1]}. Draw it on a whole frame."
            )
        sky = np.array(Image.fromarray(mask).resize(size, Image.Resampling.NEAREST).crop(crop))
    elif camera.sky == "none":
        sky = np.zeros(crop.shape, bool)
    else:
        sky = (layout.otsu_sky if camera.sky else layout.find_sky)(view, crop.shape, backend)
    rois = {roi.name: _in_crop(_pixels(roi.box, size), crop, roi.name) for roi in camera.rois}
    rois = rois or {"skyline": layout.find_roi(view, sky)}
    references = _signatures(sample, tuple(np.array(crop) / (size * 2) * (_THUMBNAIL * 2)))
    mean.thumbnail((PICTURE_WIDTH, PICTURE_WIDTH))
    scene = Scene(
        Regions(size, crop, sky, tuple(rois.values())), tuple(rois), references.astype(np.float32)
    )
    return scene, np.array(mean)


def _pixels(fractions: tuple[float, ...], size: tuple[int, int]) -> Box:
    return Box(
        *(round(fraction * side) for fraction, side in zip(fractions, size * 2, strict=True))
    )


def _in_crop(box: Box, crop: Box, name: str) -> Box:
    height, width = crop.shape
    inside = Box(*np.clip(np.subtract(box, crop[:2] * 2), 0, (width, height) * 2).tolist())
    if min(inside.shape) <= 0:
        raise InputError(
            f"rois: '{name}' has no pixel inside the crop, {tuple(crop)}. Move its `box`, or set "
            "`crop`."
        )
    return inside
