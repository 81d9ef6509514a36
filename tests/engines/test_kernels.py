"""One set of cases, against the oracle, for the CPU kernel and the CUDA one."""

import os
import subprocess
import sys

import emulator
import numpy as np
import oracle
import pytest
import simplejpeg
from helpers import DATA, ROOT, random_regions, real
from hypothesis import given
from hypothesis import strategies as st

from gpupm.engines import cpu_engine, gpu_engine
from gpupm.engines.sums import Box, Regions


@pytest.fixture(
    scope="module", params=["cpu", "emulated", pytest.param("gpu", marks=pytest.mark.gpu)]
)
def engine(request):
    if request.param == "emulated":
        return emulator.engine(request.getfixturevalue("emulated"))
    return {"cpu": cpu_engine, "gpu": gpu_engine}[request.param]


def check(engine, frame, regions):
    totals = np.ones((2, *regions.crop.shape), np.uint32)
    sums = engine.measure([frame], 1, regions, totals)
    oracle.assert_matches(sums[0], frame, regions)
    maps = oracle.maps(frame[regions.crop.slices])
    assert (totals - 1 == [maps["sobel"], maps["dark"]]).all()
    for name, ours in cpu_engine.measure([frame], 1, regions).arrays().items():
        assert np.array_equal(ours, getattr(sums, name))  # to the last bit, on every engine


@given(
    width=st.integers(1, 150),
    height=st.integers(1, 90),
    sets=st.integers(0, 4),
    seed=st.integers(0, 999),
    levels=st.sampled_from([2, 256]),
)
def test_any_size_matches_the_oracle(engine, width, height, sets, seed, levels):
    rng = np.random.default_rng(seed)
    frame = (rng.integers(0, levels, (height, width, 3)) * (255 // (levels - 1))).astype(np.uint8)
    check(engine, frame, random_regions(width, height, rng, sets, cropped=seed % 2))


@pytest.mark.parametrize("level", [0, 255])
@pytest.mark.parametrize("shape", [(3, 5), (41, 77)])
def test_flat_frames(engine, level, shape):
    regions = random_regions(*shape[::-1], np.random.default_rng(0), cropped=False)
    check(engine, np.full((*shape, 3), level, np.uint8), regions)


@pytest.mark.parametrize("shape", [(30, 2300), (4400, 30)])
def test_a_large_frame_overflows_no_narrow_sum(engine, shape):
    """Bright stripes, one class and all sky fill the packed words and the 16-bit columns."""
    frame = np.full((*shape, 3), 255, np.uint8)
    frame[:15, ::4] = frame[:15, 1::4] = 0
    whole = Box(0, 0, *shape[::-1])
    check(
        engine,
        frame,
        Regions(shape[::-1], whole, np.ones(shape, bool), (whole,), (np.full(shape, 3, np.uint8),)),
    )


@real
@pytest.mark.parametrize(
    "name", ["milan-1080p/20250204-1200.jpg", "debilt/Meetterrein_20151009_0640.jpg"]
)
def test_real_frames(engine, name):
    frame = simplejpeg.decode_jpeg((DATA / name).read_bytes())
    check(
        engine, frame, random_regions(*frame.shape[1::-1], np.random.default_rng(1), cropped=False)
    )


def test_a_numba_without_its_private_option_gives_the_same_sums(tmp_path):
    code = """
from numba.core.cpu import CPUTargetOptions
delattr(next(c for c in CPUTargetOptions.__mro__ if "_nrt" in vars(c)), "_nrt")
import numpy as np, oracle
from helpers import picture, random_regions
from gpupm.engines import cpu_engine, cpu_kernel
assert not cpu_kernel._UNCOUNTED
regions = random_regions(96, 64, np.random.default_rng(0))
oracle.assert_matches(cpu_engine.measure([picture()], 1, regions)[0], picture(), regions)
"""
    env = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path), "PYTHONPATH": str(ROOT / "tests")}
    done = subprocess.run([sys.executable, "-c", code], cwd=ROOT, env=env, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
