import os

import emulator
import pytest
from helpers import DATA, RESTLESS, run
from hypothesis import settings

from bench.common import sample_camera, sample_files
from gpupm import read_table
from gpupm.compute.backend import choose
from gpupm.sample.sample_archive import Simulation

settings.register_profile("quick", derandomize=True, deadline=None, database=None, max_examples=30)
settings.load_profile("quick")
os.environ["VANCOUVER"] = str(DATA / "vancouver")
os.environ["AQPICTURES"] = str(DATA / "aqpictures")


def pytest_runtest_setup(item):
    if item.get_closest_marker("gpu") and not choose("auto").gpu:
        pytest.skip("needs a GPU")


@pytest.fixture(scope="session")
def camera(tmp_path_factory):
    """A small simulated camera: 11 weeks, with two frames a day and one a night."""
    simulation = Simulation(days=77, frames_a_day=3, size=(192, 128))
    return sample_camera(tmp_path_factory.mktemp("camera") / "sample", simulation)


@pytest.fixture(scope="session")
def outcome(camera, tmp_path_factory):
    return run(tmp_path_factory.mktemp("run"), camera)


@pytest.fixture(scope="session")
def restless(tmp_path_factory):
    return sample_camera(tmp_path_factory.mktemp("restless") / "sample", RESTLESS)


@pytest.fixture(scope="session")
def restless_run(restless, tmp_path_factory):
    return run(tmp_path_factory.mktemp("restless-run"), restless)


@pytest.fixture
def loose(camera, tmp_path):
    """The same camera, with its frames in a folder of this test's own."""
    (tmp_path / "frames").mkdir()
    for name, data in sample_files(camera).items():
        (tmp_path / "frames" / name).write_bytes(data)
    return camera | {"images": str(tmp_path / "frames")}


@pytest.fixture(scope="session")
def emulated(tmp_path_factory):
    return emulator.build(tmp_path_factory.mktemp("kernel"))


@pytest.fixture
def read(tmp_path):
    """Reads a text as a table, in UTC unless told otherwise."""

    def read(text, **options):
        (tmp_path / "t.csv").write_text(text)
        return read_table(tmp_path / "t.csv", **{"timezone": "UTC"} | options)

    return read
