"""Learning a camera's view from a sample of its frames, without its readings."""

import io

import numpy as np
import pandas as pd
from PIL import Image

from ..compute.backend import Backend
from ..engines.decode import decode
from ..engines.sums import TILE_COLUMNS, Box, Regions
from ..errors import InputError, RunError
from ..frames import archives
from ..frames.contents import contents
from ..frames.sampling import spread
from ..job.settings import Crop, Framing
from ..parsing.paths import read_file
from . import layout
from .survey import signatures_inside
from .view import View

MEAN_OF = 48
MIN_SIDE = 32
PICTURE_WIDTH = 960


def learn_view(backend: Backend, framing: Framing, sample: pd.DataFrame) -> View:
    """`sample` is survey()'s."""
    size = max(sample["shape"].mode())
    if min(size) < MIN_SIDE:
        raise InputError(
            f"images: the frames are {size[0]}x{size[1]}; {MIN_SIDE} pixels a side is the least."
        )
    usual = sample[[shape == size for shape in sample["shape"]]]
    mean, gradients = _mean_frame(spread(usual, MEAN_OF), size, find_edges=not framing.crop)
    crop = _given_crop(framing.crop, size) if framing.crop else layout.find_crop(gradients, size)
    sky = _sky(framing, mean, crop, backend)
    rois = {roi.name: _in_crop(_pixels(roi.box, size), crop, roi.name) for roi in framing.rois}
    rois = rois or {"skyline": layout.find_roi(mean.crop(crop), sky)}
    references = signatures_inside(sample, np.divide(crop, size * 2)).astype(np.float32)
    regions = Regions(size, crop, sky, tuple(rois.values()))
    mean.thumbnail((PICTURE_WIDTH, PICTURE_WIDTH))
    return View(regions, tuple(rois), references, np.array(mean))


def _mean_frame(
    frames: pd.DataFrame, size: tuple[int, int], find_edges: bool
) -> tuple[Image.Image, list[np.ndarray]]:
    """Also each frame's gradients near its top and bottom, if they are asked for."""
    total, count, gradients = np.zeros((size[1], size[0], 3), np.uint16), 0, []
    for frame in contents(archives.in_reading_order(frames)):
        if (pixels := decode(frame, size)) is not None:
            total += pixels
            count += 1
            gradients += [layout.edge_gradients(pixels)] if find_edges else []
    if not count:
        raise RunError("Frames that were read a moment ago cannot be read now. Run the job again.")
    return Image.fromarray(((total + count // 2) // count).astype(np.uint8)), gradients


def _given_crop(cut: Crop, size: tuple[int, int]) -> Box:
    crop = _pixels((cut.left, cut.top, 1 - cut.right, 1 - cut.bottom), size)
    if min(crop.shape) < TILE_COLUMNS:
        raise InputError(f"crop: it leaves {crop.shape[1]}x{crop.shape[0]} pixels. Cut less.")
    return crop


def _sky(framing: Framing, mean: Image.Image, crop: Box, backend: Backend) -> np.ndarray:
    if framing.sky == "none":
        return np.zeros(crop.shape, bool)
    if (mask := read_mask(framing)) is None:
        rule = layout.otsu_sky if framing.sky else layout.find_sky
        return rule(mean.crop(crop), crop.shape, backend)
    if abs(mask.shape[1] / mask.shape[0] * mean.height / mean.width - 1) > 0.02:
        raise InputError(
            f"sky: the mask is {mask.shape[1]}x{mask.shape[0]} and the frames are "
            f"{mean.width}x{mean.height}. Draw it on a whole frame."
        )
    return np.array(Image.fromarray(mask).resize(mean.size, Image.Resampling.NEAREST).crop(crop))


def read_mask(framing: Framing) -> np.ndarray | None:
    if framing.sky in (None, "otsu", "none"):
        return None
    try:
        data = read_file(str(framing.sky), archives.MAX_FRAME_BYTES)
    except OSError as error:
        raise InputError(
            f"sky: {framing.sky}: {error.strerror or error}. Give a mask, `otsu` or `none`."
        ) from None
    if (pixels := decode(data)) is None:
        raise InputError(f"sky: {framing.sky} is not an image. Give a PNG that is white for sky.")
    mask = pixels.mean(axis=2) > pixels.max() / 2
    if (image := Image.open(io.BytesIO(data))).mode in ("RGBA", "LA"):  # clear is not white
        mask &= np.asarray(image.getchannel("A")) > 127
    return mask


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
