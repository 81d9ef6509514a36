"""What befalls a real camera, done to an RGB picture: for the simulated one, and for trials."""

from collections.abc import Callable

import numpy as np
from PIL import Image, ImageDraw, ImageFilter

from ..engines.sums import Box


def moved(
    pixels: np.ndarray, x: float = 0, y: float = 0, zoom: float = 1, degrees: float = 0
) -> np.ndarray:
    """Right and down by fractions of the frame. What comes into sight mirrors what was there."""
    height, width = pixels.shape[:2]
    margin = max(height, width) // 4
    padded = Image.fromarray(np.pad(pixels, ((margin,) * 2, (margin,) * 2, (0, 0)), "symmetric"))
    centre = margin + np.array([width * (0.5 - x / zoom), height * (0.5 - y / zoom)])
    half = np.array([width, height]) / (2 * zoom)
    padded = padded.rotate(degrees, Image.Resampling.BICUBIC)
    box = (*(centre - half).tolist(), *(centre + half).tolist())
    return np.array(padded.resize((width, height), Image.Resampling.LANCZOS, box))


def behind_banners(
    pixels: np.ndarray, crop: Box, change: Callable[[np.ndarray], np.ndarray]
) -> np.ndarray:
    """With only what is inside `crop` changed."""
    changed = pixels.copy()
    changed[crop.slices] = change(pixels[crop.slices])
    return changed


def blurred(pixels: np.ndarray, share: float = 0.003) -> np.ndarray:
    """Out of focus, with a σ of this share of the width."""
    blur = ImageFilter.GaussianBlur(share * pixels.shape[1])
    return np.array(Image.fromarray(pixels).filter(blur))


def rained_on(pixels: np.ndarray, rng: np.random.Generator, drops: int = 30) -> np.ndarray:
    """Each drop on the window blurs what is behind it, and adds some of the sky's light."""
    height, width = pixels.shape[:2]
    wet = Image.new("L", (width, height))
    for x, y, radius in rng.uniform((0, 0, 0.02), (1, height / width, 0.06), (drops, 3)) * width:
        ImageDraw.Draw(wet).ellipse((x - radius, y - radius, x + radius, y + radius), 255)
    behind = 0.85 * blurred(pixels, 0.01) + 0.15 * pixels[: height // 4].mean(axis=(0, 1))
    cover = np.asarray(wet.filter(ImageFilter.GaussianBlur(0.003 * width)))[..., None] / 255
    return (cover * behind + (1 - cover) * pixels).astype(np.uint8)


def broken_off(pixels: np.ndarray, at: float, colour: tuple[int, ...] | None = None) -> np.ndarray:
    """A stream that stops so far down. A decoder fills the rest, or repeats the last row."""
    row, pixels = int(at * len(pixels)), pixels.copy()
    pixels[row:] = colour or pixels[row]
    return pixels


def grey(pixels: np.ndarray) -> np.ndarray:
    return np.array(Image.fromarray(pixels).convert("L").convert("RGB"))


def tinted(pixels: np.ndarray, gains: tuple[float, float, float]) -> np.ndarray:
    return (pixels * np.array(gains, np.float32)).clip(0, 255).astype(np.uint8)


def purple(pixels: np.ndarray) -> np.ndarray:
    """As when the infrared filter sticks."""
    return tinted(pixels, (1.15, 0.9, 1.15))
