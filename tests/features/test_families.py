import numpy as np
import oracle
import pandas as pd
import pytest
from helpers import picture, random_regions
from scipy import stats

from bench.features import batch_of
from gpupm.engines import cpu_engine
from gpupm.engines.sums import Box, Regions
from gpupm.features.families import HELD
from gpupm.features.psp_masks import sensitive_pixels
from gpupm.features.tile_gauges import tile_gauges
from gpupm.views.view import View


def test_features_follow_their_definitions():
    frame, regions = (
        picture(),
        random_regions(96, 64, np.random.default_rng(0), sets=1, cropped=False),
    )
    sums, m = cpu_engine.measure([frame], 1, regions), oracle.maps(frame)
    grey, sky, bits = m["grey"], regions.sky, regions.sets[0]
    first, second = (roi.slices for roi in regions.rois[:2])
    expected = {
        "airlight": grey[sky].mean(),
        "transmission": 1 - m["dark"][first].mean() / grey[sky].mean(),
        "transmission_b": 1 - m["dark"][second].mean() / grey[sky].mean(),
        "roi_contrast": grey[first].std(),
        "image_contrast": grey.std(),
        "entropy": stats.entropy(np.bincount(grey.ravel()), base=2),
        "sky_smoothness": m["gradient"][sky].mean(),
        "sky_colour": m["blue"][sky].mean(),
    }
    for name, mask in {"sobel": bits & 1 > 0, "dcp": bits & 2 > 0, "union": bits > 0}.items():
        expected |= {
            f"{name}_psp_{kind}": m[kind][mask].mean() for kind in ("sobel", "dark", "dog")
        }
        expected[f"{name}_psp_entropy"] = stats.entropy(np.bincount(grey[mask]), base=2)
        expected[f"{name}_psp_contrast"] = grey[mask].std()
    batch = batch_of(sums, View(regions, ("a", "b", "c"), np.zeros(0)))
    found = pd.concat([family(batch) for family in HELD], axis=1)
    assert {name: found[name][0] for name in expected} == pytest.approx(expected, rel=1e-3)


def test_sensitive_pixels_are_the_tenth_that_changes_most():
    ramp = np.arange(100.0).reshape(10, 10)
    bits = sensitive_pixels(np.stack([ramp, ramp]), np.zeros((2, 10, 10)))
    assert (bits == np.repeat([2, *[0] * 8, 1], 10).reshape(10, 10)).all()


def test_a_gauge_is_its_tile_over_the_sky():
    frame = np.full((160, 240, 3), (40, 50, 60), np.uint8)
    frame[:80] = 200
    regions = Regions((240, 160), Box(0, 0, 240, 160), frame[..., 0] == 200)
    gauges = tile_gauges(batch_of(cpu_engine.measure([frame], 1, regions), View(regions, (), None)))
    assert gauges.shape == (1, 2 * 8 * 24)  # the lower half
    assert dict(gauges.loc[0, ["tile_dark_12_05", "tile_blue_12_05"]]) == pytest.approx(
        {"tile_dark_12_05": 40 / 200, "tile_blue_12_05": 60 / 200}
    )
