"""A simulated city with depth, and its picture by the haze equation."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from PIL import Image, ImageDraw

FIELD_OF_VIEW = np.radians(60)


def _rgb(*values: float) -> np.ndarray:
    """Pictures here are (channel, row, column), which NumPy broadcasts fastest."""
    return np.array(values, np.float32).reshape(3, 1, 1)


BARE, LEAFY = _rgb(0.13, 0.10, 0.07), _rgb(0.05, 0.13, 0.03)


@dataclass(frozen=True)
class City:
    depth_km: np.ndarray  # infinite in the sky
    albedo: np.ndarray
    facing: np.ndarray  # the azimuth that each surface faces, in radians
    leaves: np.ndarray  # 0 but on trees
    windows: np.ndarray
    heading: float  # the camera's azimuth, in radians
    horizon: int


def _texture(
    rng: np.random.Generator, size: tuple[int, int], columns: int, rows: int
) -> np.ndarray:
    coarse = Image.fromarray(rng.normal(size=(rows, columns)).astype(np.float32))
    return np.asarray(coarse.resize(size, Image.Resampling.BICUBIC))


def build_city(size: tuple[int, int], rng: np.random.Generator) -> City:
    """Rows of buildings from 9 km to 300 m away, painted from the back, then a park."""
    width, height = size
    horizon, heading = int(height * rng.uniform(0.38, 0.52)), rng.uniform(0, 2 * np.pi)
    y, x = np.mgrid[:height, :width]
    below = (y - horizon) / (height - horizon)
    depth = np.where(below >= 0, 0.25 / np.maximum(below, 0.025), np.inf).astype(np.float32)
    albedo = np.full((3, height, width), 0.12, np.float32)
    facing, windows = (
        np.full((height, width), heading + np.pi, np.float32),
        np.zeros((height, width), bool),
    )
    for distance in np.geomspace(9, 0.3, 12):
        base, left = horizon + int((height - horizon) * min(0.25 / distance, 1)), 0
        while left < width:
            wide = int(width * rng.uniform(0.015, 0.05) * distance**-0.4) + 2
            tall = (
                height
                * rng.uniform(0.03, 0.11)
                * distance**-0.25
                * (2.6 if distance > 1.5 and rng.random() < 0.1 else 1)
            )
            box = np.s_[max(base - int(tall), 0) : base + 1, left : left + wide]
            pitch = max(2, round(height / 110 * distance**-0.6))
            windows[box] = (x[box] // pitch % 2 == 0) & (y[box] // pitch % 2 == 0)
            colour = rng.uniform(0.12, 0.5) * rng.uniform(0.8, 1.2, 3)
            albedo[:, *box] = np.where(windows[box], 0.25, 1) * _rgb(*colour)
            depth[box], facing[box] = distance, heading + np.pi + rng.uniform(-1.1, 1.1)
            left += wide + int(wide * rng.uniform(0, 1.1))
    park = below + 0.13 * _texture(rng, size, 14, 6) > 0.72
    leaves = park * np.exp(0.4 * _texture(rng, size, width // 5, height // 5))
    depth[park], windows[park], albedo[:, park] = 0.2, False, 0
    return City(depth, albedo, facing, leaves.astype(np.float32), windows, heading, horizon)


def render(city: City, hour: Any, rng: np.random.Generator) -> np.ndarray:
    """I = J t + A (1 - t), with t = exp(-extinction * depth), as an automatic camera records it.

    `hour` has simulate_air's columns, and the sun's zenith and azimuth in degrees.
    """
    height, width = city.depth_km.shape
    zenith, azimuth = np.radians([hour.solar_zenith, hour.solar_azimuth]).tolist()
    sun_height = max(np.cos(zenith).item(), 0)
    direct = float((1 - hour.cloud) * min(4 * sun_height, 1))
    # Particles scatter forwards (Henyey and Greenstein, g = 0.6), so haze glows towards the sun.
    bearing = city.heading + FIELD_OF_VIEW * np.linspace(-0.5, 0.5, width)
    phase = 0.64 / (1.36 - 1.2 * np.sin(zenith) * np.cos(bearing - azimuth)) ** 1.5
    warmth = 1 + _rgb(0.2, 0, -0.25) * direct * (1 - sun_height) ** 3
    airlight = (0.8 + 0.12 * direct * phase.astype(np.float32)) * _rgb(0.92, 0.96, 1) * warmth

    # The sky: blue above, seen through a layer of haze, with clouds in front of the blue.
    rows = city.horizon + 1
    elevation = np.linspace(0.3, 0.02, rows, dtype=np.float32)[:, None]
    puffs = _texture(rng, (width, rows), 6, 5) + 0.4 * _texture(rng, (width, rows), 20, 16)
    cover = (1.2 * puffs + float(7 * hour.cloud - 3)).clip(0, 1)
    above = _rgb(0.22, 0.42, 0.9) * (1 - cover) + cover * (0.8 - 0.09 * puffs)
    clear = np.exp(-0.7 * float(hour.extinction) / elevation)
    sky = above * clear + airlight * (1 - clear)

    albedo = city.albedo + (BARE + (LEAFY - BARE) * float(hour.foliage)) * city.leaves
    lit = np.maximum(np.cos(city.facing - azimuth), 0) * np.sin(zenith).item() * direct
    surface = albedo * (0.5 + 0.9 * lit * warmth)
    # Blue light is scattered most.
    t = np.exp(city.depth_km * (-float(hour.extinction) * _rgb(0.85, 1, 1.2)))
    radiance = surface * t + airlight * (1 - t)
    np.copyto(radiance[:, :rows], sky, where=np.isinf(city.depth_km[:rows]))

    radiance *= rng.uniform(0.85, 1.15) * 0.38 / radiance.mean().item()
    if hour.solar_zenith > 90:  # the exposure can no longer make up for the dusk
        radiance *= max(0.02, 1 - (hour.solar_zenith - 90) / 7)
        radiance += (city.windows & (rng.random((height, width)) < 0.3)) * t * _rgb(0.7, 0.55, 0.25)
    noise = rng.standard_normal((height, width), np.float32) * 1.5
    pixels = (255 * radiance ** (1 / 2.2) + noise).clip(0, 255).astype(np.uint8)
    return np.dstack(pixels)


def captioned(pixels: np.ndarray, caption: str) -> Image.Image:
    image, (height, width) = Image.fromarray(pixels), pixels.shape[:2]
    draw = ImageDraw.Draw(image)
    draw.rectangle((0, 0, width, height // 22), fill="black")
    draw.text((4, 1), caption, fill="white", font_size=height // 30 + 1)
    return image
