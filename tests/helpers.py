"""Small things that many tests make."""

import io
import json
import os
import subprocess
import sys
import threading
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import gpupm
from bench.common import write_job
from gpupm.engines.sums import Box, Regions
from gpupm.sample.sample_archive import Simulation
from gpupm.sample.troubles import Troubles

ROOT = Path(__file__).parents[1]
DATA = Path(os.environ.get("GPUPM_DATA", ROOT.parent / "shared" / "data"))
real = pytest.mark.skipif(not DATA.is_dir(), reason="needs real data in GPUPM_DATA")
RESTLESS = Simulation(
    days=77,
    frames_a_day=5,
    size=(256, 144),
    troubles=Troubles(
        drift=0.04, presets=2, frozen=(0.5, 0.54), white_balance=0.03, infrared_nights=True
    ),
)


def utc(text):
    return pd.Timestamp(text, tz="UTC")


def encode(pixels, kind="JPEG", mode=None, **options):
    image, stream = Image.fromarray(pixels), io.BytesIO()
    (image.convert(mode) if mode else image).save(stream, kind, **options)
    return stream.getvalue()


def picture(width=96, height=64, seed=0):
    """Smooth enough to survive JPEG."""
    coarse = np.random.default_rng(seed).integers(0, 256, (6, 8, 3), np.uint8)
    return np.array(Image.fromarray(coarse).resize((width, height)))


def random_regions(width, height, rng, sets=4, cropped=True):
    def box(w, h):
        (left, right), (top, bottom) = (
            np.sort(rng.choice(n + 1, 2, False)).tolist() for n in (w, h)
        )
        return Box(left, top, right, bottom)

    crop = box(width, height) if cropped else Box(0, 0, width, height)
    h, w = crop.shape
    sky = rng.random((h, w)) < np.linspace(1.3, -0.5, h)[:, None]
    bits = [
        (rng.integers(0, 4, (h, w)) * (rng.random((h, w)) < 0.3)).astype(np.uint8)
        for _ in range(sets)
    ]
    return Regions((width, height), crop, sky, tuple(box(w, h) for _ in range(3)), tuple(bits))


def run(folder, camera, relearn=False, **sections):
    """Run one camera, with its output beside its job in `folder`."""
    folder.mkdir(exist_ok=True)
    job = write_job(folder / "job.yaml", camera, **sections)
    return gpupm.run_job(job, device="cpu", relearn=relearn)[camera["name"]]


def cli(*arguments, **options):
    line = [sys.executable, "-m", "gpupm", *map(str, arguments)]
    return subprocess.run(line, capture_output=True, text=True, cwd=ROOT, **options)


def with_readings(camera, folder, change):
    """The camera, with `change` applied to a copy of its readings."""
    table = pd.read_csv(camera["pm25"]["path"], index_col=0, parse_dates=True)
    change(table).to_csv(folder / "changed.csv")
    return camera | {"pm25": camera["pm25"] | {"path": str(folder / "changed.csv")}}


def same_results(a, b):
    assert (a / "estimates.csv").read_text() == (b / "estimates.csv").read_text()
    pd.testing.assert_frame_equal(
        *(pd.read_parquet(f / "features.parquet") for f in (a, b)), check_exact=True
    )
    first, second = (json.loads((f / "metrics.json").read_text())["recipes"] for f in (a, b))
    assert first == second


def veiled(pixels, transmission, airlight=(205, 208, 212)):
    return (
        (pixels * transmission + np.multiply(airlight, 1 - transmission)).round().astype(np.uint8)
    )


def assert_rises_until_refused(model, pixels, time):
    levels = np.linspace(1, 0, 21)
    table = model.predict([veiled(pixels, t) for t in levels], times=[time] * len(levels))
    given = table["pm25_estimate"].dropna()
    assert len(given) >= 8
    assert list(given.index) == list(range(len(given)))
    assert given.is_monotonic_increasing
    assert table["status"].iloc[len(given) - 1] == "extrapolated"
    assert table["status"].iloc[-1] == "fog"
    return given


_CAPPED = """
import resource, sys, gpupm
resource.setrlimit(resource.RLIMIT_CPU, (120, 120))
resource.setrlimit(resource.RLIMIT_DATA, (2**31, 2**31))
for code in sys.argv[1:]:
    try:
        print(eval(code))
    except gpupm.InputError as error:
        print(error)
print(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
"""


def capped(*expressions, cwd):
    """Each one's value or InputError, from a process that must stay under 500 MB."""
    if sys.platform != "linux":
        pytest.skip("reads its memory from /proc")
    env = os.environ | {
        "PYTHONPATH": str(ROOT),
        "OPENBLAS_NUM_THREADS": "1",
        "OMP_NUM_THREADS": "1",
    }
    line = [sys.executable, "-c", _CAPPED, *expressions]
    *lines, kilobytes = subprocess.check_output(line, cwd=cwd, env=env, text=True).splitlines()
    assert int(kilobytes) < 500_000
    return lines


@contextmanager
def web_server(folder, failing=()):
    """Serves a folder on loopback, without ranges. Files whose names are in `failing` get a 503."""

    class Handler(SimpleHTTPRequestHandler):
        def send_head(self):
            if self.path.rpartition("/")[2].partition("?")[0] in failing:
                return self.send_error(503)
            return super().send_head()

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
