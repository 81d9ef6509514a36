"""Every feature, from an engine's sums. docs/method.md defines them."""

import numpy as np

from ..engines.sums import DOG_ONE, GRADIENT_ONE, GREY, MASKS, Regions, Sums
from .scene import Scene

PSP_KINDS = ("sobel", "dark", "dog", "entropy", "contrast")
PSP_NAMES = tuple(f"{mask}_psp_{kind}" for mask in MASKS for kind in PSP_KINDS)
_LEVELS = np.arange(256.0)


def _entropy_and_contrast(histogram: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """In bits, and in grey levels, along the last axis."""
    share = histogram / np.maximum(histogram.sum(axis=-1, keepdims=True), 1)
    entropy = -(share * np.log2(np.where(share > 0, share, 1))).sum(axis=-1)
    mean = (share * _LEVELS).sum(axis=-1, keepdims=True)
    return entropy, np.sqrt((share * (_LEVELS - mean) ** 2).sum(axis=-1))


def tile_means(sums: Sums, regions: Regions) -> np.ndarray:
    return sums.tiles / np.maximum(regions.tile_pixels, 1)[..., None]


def airlight(sums: Sums, regions: Regions) -> np.ndarray:
    """The mean grey of the sky or, with no sky in view, of the brightest tile."""
    if regions.sky_pixels:
        return sums.sky[:, 0] / regions.sky_pixels
    return tile_means(sums, regions)[..., GREY].max(axis=(1, 2))


def image_features(sums: Sums, scene: Scene) -> dict[str, np.ndarray]:
    """Liu et al.'s features. Transmission is their equation 4, t = 1 - dark / airlight."""
    regions, light = scene.regions, airlight(sums, scene.regions)
    areas = np.array([np.prod(roi.shape) for roi in regions.rois])
    grey, squares, dark = np.moveaxis(sums.rois / areas[:, None], 2, 0)
    transmissions = 1 - dark / np.maximum(light, 1)[:, None]
    entropy, contrast = _entropy_and_contrast(sums.histogram)
    features = {"airlight": light, "transmission": transmissions[:, 0]}
    features |= {
        f"transmission_{name}": transmissions[:, i] for i, name in enumerate(scene.roi_names)
    }
    features["roi_contrast"] = np.sqrt(np.maximum(squares - grey**2, 0))[:, 0]
    features |= {"image_contrast": contrast, "entropy": entropy}
    if regions.sky_pixels:
        features["sky_smoothness"] = sums.sky[:, 2] / (GRADIENT_ONE * regions.sky_pixels)
        features["sky_colour"] = sums.sky[:, 1] / regions.sky_pixels
    return features


def psp_features(sums: Sums) -> np.ndarray:
    """(frames, sets, PSP_NAMES)."""
    histogram = sums.masks[..., 3:]
    means = (
        sums.masks[..., :3] / np.maximum(histogram.sum(axis=-1, keepdims=True), 1) / (1, 1, DOG_ONE)
    )
    features = np.concatenate([means, np.stack(_entropy_and_contrast(histogram), axis=-1)], axis=-1)
    return features.reshape(*sums.masks.shape[:2], len(PSP_NAMES)).astype(np.float32)
