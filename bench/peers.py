"""The same sums as gpupm's kernel, composed from other libraries."""

from itertools import pairwise
from types import ModuleType
from typing import Any

import numpy as np

from gpupm.compute.backend import to_host
from gpupm.engines.sums import DOG_ONE, GRADIENT_ONE, Regions, Sums


class Gatherer:
    """Sensitive pixels by index, so that each is fetched once for all 12 masks. They are sorted by
    class within bands of 16 rows, which keeps the fetching in the cache."""

    def __init__(self, regions: Regions, xp: ModuleType = np) -> None:
        labels = regions.labels.ravel()
        pixels = np.flatnonzero(labels)
        runs = pixels // (16 * regions.labels.shape[1]) * 256 + labels[pixels]
        order = np.argsort(runs, kind="stable")
        runs, starts = np.unique(runs[order], return_index=True)
        self.regions, self.xp = regions, xp
        arrays = (pixels[order], labels[pixels[order]], starts, runs % 256)
        self.pixels, self.labels, self.starts, self.run_labels = map(xp.asarray, arrays)

    def __call__(self, histograms: Any, sobel: Any, dark: Any, dog: Any) -> np.ndarray:
        """`histograms` is (classes, 256), and the rest are a map's values at `pixels`."""
        xp, classes = self.xp, self.regions.classes
        kinds = ((sobel, xp.int32, 1), (dark, xp.int32, 1), (dog, xp.float32, DOG_ONE))
        runs = (
            xp.add.reduceat(values, self.starts, dtype=kind) * one for values, kind, one in kinds
        )
        maps = xp.stack([xp.bincount(self.run_labels, sums, classes) for sums in runs], axis=1)
        return to_host(self.regions.masks_from_classes(maps[None], histograms[None], xp)[0])


class OpenCV:
    """Buffers made once, maps only of the rows that need them, pixels taken by index."""

    def __init__(self, regions: Regions) -> None:
        import cv2

        cv2.setNumThreads(1)
        self.cv2, self.regions, self.gather = cv2, regions, Gatherer(regions)
        shape = regions.crop.shape
        self.planes = [np.empty(shape, np.uint8) for _ in range(3)]
        self.grey, self.least, self.dark = (np.empty(shape, np.uint8) for _ in range(3))
        self.gx, self.gy = (np.empty(shape, np.int16) for _ in range(2))
        self.narrow, self.wide = (np.empty(shape, np.float32) for _ in range(2))
        self.kernels = [cv2.getGaussianKernel(6 * s + 1, s, cv2.CV_32F) for s in (1, 2)]
        self.sky_rows = int(np.flatnonzero(regions.sky.any(axis=1)).max(initial=0)) + 1
        self.sky = regions.sky[: self.sky_rows].astype(np.uint8)
        self.sky_floats = [np.empty(self.sky.shape, np.float32) for _ in range(3)]
        rows = np.flatnonzero(regions.labels.any(axis=1))
        self.band = slice(max(rows[0] - 6, 0), rows[-1] + 7)
        self.taken = [np.empty(len(self.gather.pixels), kind) for kind in ("u1", "i2", "u1", "f4")]
        self.window = np.ones((15, 15), np.uint8)

    def __call__(self, frame: np.ndarray, out: Sums) -> None:
        cv2, regions, grey, dark, band = self.cv2, self.regions, self.grey, self.dark, self.band
        rgb, edge = frame[regions.crop.slices], cv2.BORDER_REPLICATE
        cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY, grey)  # within a level of gpupm's, and faster
        red, green, blue = cv2.split(rgb, self.planes)
        cv2.min(cv2.min(red, green, self.least), blue, self.least)
        cv2.erode(self.least, self.window, dark, borderType=edge)
        cv2.spatialGradient(grey, self.gx, self.gy, borderType=edge)
        for out_map, kernel in zip((self.narrow, self.wide), self.kernels, strict=True):
            cv2.sepFilter2D(grey[band], cv2.CV_32F, kernel, kernel, out_map[band], borderType=edge)
        cv2.absdiff(self.narrow[band], self.wide[band], self.wide[band])
        out.histogram[:] = cv2.calcHist([grey], [0], None, [256], [0, 256]).ravel()
        fx, fy, length = self.sky_floats
        fx[:], fy[:] = self.gx[: self.sky_rows], self.gy[: self.sky_rows]
        maps = (grey[: self.sky_rows], blue[: self.sky_rows], cv2.magnitude(fx, fy, length))
        means = [cv2.mean(each, self.sky)[0] for each in maps]
        out.sky[:] = np.multiply(means, (1, 1, GRADIENT_ONE / 8)) * regions.sky_pixels
        for sums, box in zip(out.rois, regions.rois, strict=True):
            inside = grey[box.slices]
            sums[:] = (
                cv2.sumElems(inside)[0],
                cv2.norm(inside, cv2.NORM_L2SQR),
                cv2.sumElems(dark[box.slices])[0],
            )
        rows, columns = regions.tile_edges
        for channel, plane in enumerate((red, green, blue, grey, dark)):
            bands = [
                cv2.reduce(plane[a:b], 0, cv2.REDUCE_SUM, dtype=cv2.CV_32S)
                for a, b in pairwise(rows)
            ]
            out.tiles[..., channel] = np.add.reduceat(np.vstack(bands), columns[:-1], axis=1)
        np.add(np.abs(self.gx, out=self.gx), np.abs(self.gy, out=self.gy), out=self.gx)
        greys, *taken = (
            each.take(self.gather.pixels, mode="wrap", out=into)  # the fastest mode, here
            for each, into in zip((grey, self.gx, dark, self.wide), self.taken, strict=True)
        )
        pair = [self.gather.labels[None], greys[None]]
        histograms = cv2.calcHist(pair, [0, 1], None, [256, 256], [0, 256, 0, 256])
        out.masks[:] = self.gather(histograms[: regions.classes], *taken)


class Composed:
    """scikit-image and SciPy or, given their twins, cuCIM and CuPy."""

    def __init__(
        self, regions: Regions, xp: ModuleType, ndimage: ModuleType, skimage: ModuleType
    ) -> None:
        self.regions, self.xp, self.ndimage, self.skimage = regions, xp, ndimage, skimage
        self.gather, self.sky = Gatherer(regions, xp), xp.asarray(np.flatnonzero(regions.sky))
        self.edges = [xp.asarray(edges[:-1]) for edges in regions.tile_edges]

    def __call__(self, frame: Any, out: Sums) -> None:
        xp, ndimage, regions = self.xp, self.ndimage, self.regions
        red, green, blue = (frame[regions.crop.slices][..., c].astype(xp.uint16) for c in range(3))
        grey = ((77 * red + 150 * green + 29 * blue + 128) >> 8).astype(xp.uint8)
        dark = ndimage.minimum_filter(xp.minimum(xp.minimum(red, green), blue), 15, mode="nearest")
        floats = grey.astype(xp.float32)
        gx, gy = (ndimage.sobel(floats, axis, mode="nearest") for axis in (1, 0))
        dog = abs(self.skimage.filters.difference_of_gaussians(floats, 1, 2, truncate=3))
        out.histogram[:] = to_host(xp.bincount(grey.ravel(), minlength=256))
        gradient = xp.hypot(gx.take(self.sky), gy.take(self.sky)).sum() * (GRADIENT_ONE / 8)
        out.sky[:] = to_host(
            xp.stack([grey.take(self.sky).sum(), blue.take(self.sky).sum(), gradient])
        )
        for sums, box in zip(out.rois, regions.rois, strict=True):
            inside = grey[box.slices].astype(xp.int64)
            sums[:] = to_host(
                xp.stack([inside.sum(), (inside * inside).sum(), dark[box.slices].sum()])
            )
        bands = xp.stack(
            [
                xp.add.reduceat(p, self.edges[0], axis=0, dtype=xp.int32)
                for p in (red, green, blue, grey, dark)
            ],
            axis=2,
        )
        out.tiles[:] = to_host(xp.add.reduceat(bands, self.edges[1], axis=1))
        greys, *taken = (
            each.take(self.gather.pixels) for each in (grey, abs(gx) + abs(gy), dark, dog)
        )
        bins = self.gather.labels.astype(xp.int64) * 256 + greys
        histograms = xp.bincount(bins, minlength=256 * regions.classes).reshape(-1, 256)
        out.masks[:] = self.gather(histograms, *taken)
