"""The check that comes before any decoding, and the CPU decoder."""

import re
import struct
from typing import NamedTuple

import numpy as np
import simplejpeg
from PIL import ExifTags, Image, ImageOps

from ..frames.contents import Frame
from ..frames.still_images import PILLOW_ERRORS, open_still

MAX_PIXELS = 80_000_000  # an 8K frame has 33 million
MAX_SIDE = 32_768  # a row's 32-bit sums cannot overflow below this


class Header(NamedTuple):
    size: tuple[int, int]  # width and height, as stored
    plain_jpeg: bool  # upright, and grey or three-channel: any JPEG decoder gives the frame


def inspect(data: bytes) -> Header | None:
    """A file's header, or None if it is no image, is cut short, or is past the limits."""
    try:
        if data.startswith(b"\xff\xd8"):
            header = _inspect_jpeg(data)
        else:
            header = Header(open_still(data).size, False)
    except PILLOW_ERRORS:
        return None
    width, height = header.size
    return header if 0 < width * height <= MAX_PIXELS and max(header.size) <= MAX_SIDE else None


def _inspect_jpeg(data: bytes) -> Header:
    # Walk the segments up to the first scan, since a thumbnail has an end marker of its own.
    position, marker, size, channels, turned = 2, 0, (0, 0), 0, False
    while marker != 0xDA:
        position = data.index(b"\xff", position)
        marker, length = struct.unpack_from(">BH", data, position + 1)
        if marker in (0x00, 0xFF):  # fill bytes between segments
            position += 1
            continue
        if marker in (0xC0, 0xC1, 0xC2, 0xC9, 0xCA):
            height, width, channels = struct.unpack_from(">HHB", data, position + 5)
            size = (width, height)
        elif marker == 0xE1 and data.startswith(b"Exif", position + 4):
            exif = open_still(data).getexif()
            turned = exif.get(ExifTags.Base.Orientation) in range(2, 9)
        position += 2 + length
    data.rindex(b"\xff\xd9", position)  # ValueError: the file is cut short
    return Header(size, not turned and channels in (1, 3))


def working_size(size: tuple[int, int], most_width: int) -> tuple[int, int]:
    """Halved until it is no wider than that. An odd side is rounded up, as libjpeg does."""
    while size[0] > most_width:
        size = (size[0] + 1) // 2, (size[1] + 1) // 2
    return size


def own_size(frame: Frame, upright: bool = False) -> tuple[int, int]:
    """As it is stored or, with `upright`, as it is shown; (0, 0) if it is unreadable."""
    if isinstance(frame, bytes):
        header = inspect(frame)
        if header and (header.plain_jpeg or not upright):
            return header.size
        frame = decode(frame) if header else None
    return (0, 0) if frame is None else (frame.shape[1], frame.shape[0])


def decode(
    frame: Frame, size: tuple[int, int] | None = None, buffer: np.ndarray | None = None
) -> np.ndarray | None:
    """Upright 8-bit RGB, resized to `size` if that is given; None if the frame is unreadable.

    A JPEG that halves to that size is decoded into `buffer`, which the next call overwrites.
    """
    pixels = _decode_bytes(frame, size, buffer) if isinstance(frame, bytes) else frame
    if pixels is None or size is None or pixels.shape[1::-1] == size:
        return pixels
    image = Image.fromarray(pixels)
    if working_size(image.size, size[0]) == size:  # the mean of each square, as libjpeg gives
        return np.array(image.reduce(2 ** round(np.log2(image.width / size[0]))))
    return np.array(image.resize(size, Image.Resampling.BICUBIC))


def _decode_bytes(
    data: bytes, size: tuple[int, int] | None, buffer: np.ndarray | None
) -> np.ndarray | None:
    header = inspect(data)
    if header is None:
        return None
    if data.startswith(b"\xff\xd8"):
        # Pillow decodes damaged JPEGs silently, so even those that it must turn go through here.
        buffer = buffer if size and _scales_to(header.size, size) else None
        try:
            # Given a size, libjpeg does most of any shrinking as it decodes, for nothing.
            width, height = size or header.size
            pixels = simplejpeg.decode_jpeg(data, min_width=width, min_height=height, buffer=buffer)
            if header.plain_jpeg:
                return pixels
        except ValueError as complaint:
            if _is_damage(str(complaint), data):
                return None
    try:
        image = ImageOps.exif_transpose(open_still(data))
        if image.mode.startswith("I"):  # convert() would clip these, not scale them
            image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
        return np.array(image if image.mode == "RGB" else image.convert("RGB"))
    except PILLOW_ERRORS:
        return None


def _scales_to(stored: tuple[int, int], size: tuple[int, int]) -> bool:
    """libjpeg halves up to three times."""
    return stored[0] <= 8 * size[0] and working_size(stored, size[0]) == size


def _is_damage(complaint: str, data: bytes) -> bool:
    """Whether libjpeg's complaint means lost pixels, and not padding or an odd header."""
    if spare := re.search(r"(\d+) extraneous bytes before marker 0x(..)", complaint):
        if spare[2] != "d9":
            return "d0" <= spare[2] <= "d7"  # a restart marker: inside the scan
        # A damaged scan also ends early, but what it leaves over is data, not filler.
        end, count = data.rindex(b"\xff\xd9"), int(spare[1])
        return count > 8 and len(set(data[end - count : end])) > 2
    return "Corrupt JPEG" in complaint or "Premature end" in complaint
