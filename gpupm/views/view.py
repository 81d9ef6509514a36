"""A camera's view, and its stored form."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ..compute.digests import digest
from ..engines.decode import MAX_PIXELS, MAX_SIDE
from ..engines.sums import MAX_SETS, TILE_COLUMNS, TILE_ROWS, Box, Regions


@dataclass(frozen=True, eq=False)
class View:
    regions: Regions
    roi_names: tuple[str, ...]
    references: np.ndarray  # guards.signatures of up to 100 of the camera's own frames
    typical: np.ndarray | None = None  # their mean, for pictures; a saved model has none

    @property
    def key(self) -> str:
        """Identifies all but the sensitive pixels."""
        return digest(self.regions.key, self.references)

    def with_sets(self, sets: tuple[np.ndarray, ...]) -> Self:
        return replace(self, regions=replace(self.regions, sets=sets))

    def to_arrays(self) -> dict[str, np.ndarray]:
        regions = self.regions
        return {
            "size": np.array(regions.size),
            "crop": np.array(regions.crop),
            "sky": regions.sky,
            "rois": np.array(regions.rois),
            "roi_names": np.array(self.roi_names),
            "sets": np.array(regions.sets, np.uint8).reshape(-1, *regions.crop.shape),
            "references": self.references,
        }

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> Self:
        """The kernels trust their regions, so those from a file are checked."""
        width, height = map(int, arrays["size"])
        crop, *rois = (Box(*map(int, box)) for box in (arrays["crop"], *arrays["rois"]))
        sky, sets = arrays["sky"].astype(bool), arrays["sets"].astype(np.uint8) & 3
        names = tuple(map(str, arrays["roi_names"]))
        references = np.asarray_chkfinite(arrays["references"], np.float32)
        if not (
            width * height <= MAX_PIXELS
            and max(width, height) <= MAX_SIDE
            and len(references) > 0
            and _inside(crop, (height, width))
            and all(_inside(roi, crop.shape) for roi in rois)
            and sky.shape == sets.shape[1:] == crop.shape
            and len(sets) <= MAX_SETS
            and len(names) == len(rois) > 0
            and references.shape[1:] == ((TILE_ROWS - 1) * (TILE_COLUMNS - 1),)
        ):
            raise ValueError("its regions do not fit its frame")
        regions = Regions((width, height), crop, sky, tuple(rois), tuple(sets))
        return cls(regions, names, references, arrays.get("typical"))


def _inside(box: Box, shape: tuple[int, int]) -> bool:
    return 0 <= box.top < box.bottom <= shape[0] and 0 <= box.left < box.right <= shape[1]
