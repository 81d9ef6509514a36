import struct

import numpy as np
import pytest
from helpers import encode, picture
from PIL import Image

from gpupm.engines import cpu_engine
from gpupm.engines.decode import decode, inspect
from gpupm.engines.sums import Regions
from gpupm.views.picture_faults import picture_faults
from gpupm.views.view import View

PIXELS = picture(192, 128)
JPEG = encode(PIXELS, quality=95)


def turned(kind):
    exif = Image.Exif()
    exif[0x0112] = 6
    return encode(np.rot90(PIXELS), kind, exif=exif, quality=95)


GOOD = {
    "jpeg": JPEG,
    "progressive": encode(PIXELS, progressive=True, quality=95),
    "cmyk": encode(PIXELS, mode="CMYK", quality=95),
    "turned jpeg": turned("JPEG"),
    "turned png": turned("PNG"),
    "padded with zeros": JPEG[:-2] + bytes(300) + JPEG[-2:],
    "a few spare bytes": JPEG[:-2] + b"\1\2\3\4\5\6" + JPEG[-2:],
    "a trailer": JPEG + b"\xff\xda camera's own notes",
    "png": encode(PIXELS, "PNG"),
    "png with alpha": encode(PIXELS, "PNG", "RGBA"),
    "webp": encode(PIXELS, "WEBP", lossless=True),
    "tiff": encode(PIXELS, "TIFF"),
}
BAD = {
    "empty": b"",
    "html": b"<html>404</html>",
    "header only": JPEG[:200],
    "cut": JPEG[: len(JPEG) // 2],
    "cut, then ended": JPEG[: len(JPEG) // 2] + JPEG[-2:],
    "cut progressive": GOOD["progressive"][:-900],
    "a hole": JPEG[:1500] + JPEG[2500:],
    "cut png": GOOD["png"][:2000],
    "cut webp": GOOD["webp"][:2000],
    "cut tiff": GOOD["tiff"][:2000],
}


@pytest.mark.parametrize("name", GOOD)
def test_every_way_of_saving_gives_the_picture(name):
    assert np.abs(decode(GOOD[name]).astype(int) - PIXELS).mean() < 2


@pytest.mark.parametrize("name", BAD)
def test_damage_is_unreadable(name):
    assert decode(BAD[name]) is None


def test_grey_frames_become_rgb_at_8_bits():
    grey = PIXELS[..., 0]
    for data in (encode(grey, quality=95), encode(grey.astype(np.uint16) * 257, "PNG")):
        assert np.abs(decode(data).astype(int) - grey[..., None]).mean() < 1


def test_a_huge_frame_is_refused_by_its_header():
    start = JPEG.index(b"\xff\xc0") + 5
    assert inspect(JPEG[:start] + struct.pack(">HH", 20000, 20000) + JPEG[start + 4 :]) is None


@pytest.mark.parametrize("size", [(96, 64), (100, 70), (384, 256)])
def test_other_sizes_are_resized(size):
    assert np.abs(decode(JPEG, size).astype(int) - picture(*size)).mean() < 3


def test_a_decoders_grey_fill_is_caught_in_the_sums():
    filled, regions = PIXELS.copy(), Regions.plain((192, 128))
    filled[-16:] = 128
    sums = cpu_engine.measure([PIXELS, filled, b"", 0 * PIXELS], 4, regions)
    faults = picture_faults(sums, View(regions, (), np.zeros((1, 15 * 23))))
    assert list(faults["damaged"] | faults["filled"]) == [False, True, True, False]
