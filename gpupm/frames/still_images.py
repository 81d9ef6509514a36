"""Opening an image file with Pillow, as one of the kinds that cameras save."""

import io
import struct
from contextlib import suppress

from PIL import Image

_FORMATS = ("JPEG", "PNG", "WEBP", "TIFF", "BMP", "GIF", "AVIF", "JPEG2000", "PPM")
_ANIMATED = ("GIF", "WEBP", "PNG", "AVIF")  # a JPEG's or a TIFF's other pictures are its previews
PILLOW_ERRORS = (
    OSError,
    ValueError,
    SyntaxError,
    EOFError,
    RuntimeError,
    struct.error,
    Image.DecompressionBombError,
)


def open_still(data: bytes) -> Image.Image:
    """Raises one of PILLOW_ERRORS for anything else, such as an animation: it has no one time."""
    image = _open(data)
    if _moves(image):
        raise ValueError("it is an animation")
    return image


def is_animation(data: bytes | None) -> bool:
    with suppress(*PILLOW_ERRORS):
        return _moves(_open(data or b""))
    return False


def _open(data: bytes) -> Image.Image:
    return Image.open(io.BytesIO(data), formats=_FORMATS)


def _moves(image: Image.Image) -> bool:
    return image.format in _ANIMATED and getattr(image, "is_animated", False)
