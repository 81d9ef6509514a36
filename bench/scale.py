"""Time and memory against the number of frames, the number of workers and the number of cameras."""

import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import pandas as pd
import simplejpeg
import typer

from gpupm.compute.start_workers import start
from gpupm.features.extractor import Extractor
from gpupm.features.feature_table import FeatureTable
from gpupm.frames.statuses import to_decode
from gpupm.job.job_file import load_job
from gpupm.job.settings import Computing
from gpupm.readings.gather import gather
from gpupm.readings.table_reader import Tables
from gpupm.sample.sample_archive import Simulation

from .common import command, long_archive, race, sample_camera, show, write_job
from .features import followed_view, load_files


def frames(folder: Path, counts: list[int]) -> pd.DataFrame:
    """Whole jobs. The first size fits on as many frames as any, so it gives the fixed cost."""
    rows = []
    for count in counts:
        time, memory = command(
            "run", write_job(folder / f"job-{count}.yaml", long_archive(folder, count))
        )
        rows.append(
            {"frames": count, "seconds": time, "ms a frame": 1000 * time / count, "peak GB": memory}
        )
    table = pd.DataFrame(rows)
    table["ms an added frame"] = 1000 * table["seconds"].diff() / table["frames"].diff()
    return show("Whole jobs, simulated 160x90 frames, all by day and with readings", table)


def workers(folder: Path, files: list[bytes], count: int, rounds: int) -> pd.DataFrame:
    """Files to features, cache included, on one worker and on two; and the same for decoding."""
    (images := folder / "workers").mkdir()
    view, data = followed_view(files), [files[i % len(files)] for i in range(count)]
    for i, each in enumerate(data):
        time = pd.Timestamp("2020-01-01 07:00") + pd.Timedelta(days=i // 10, hours=i % 10)
        (images / f"{time:%Y%m%d%H%M}.jpg").write_bytes(each)
    camera = {"name": "c", "images": str(images), "latitude": 0, "longitude": 0, "timezone": "UTC"}
    inputs = gather(load_job(write_job(folder / "workers.yaml", camera)).cameras[0], Tables())
    table = to_decode(inputs.frames, night=False)

    def ours(threads: int) -> None:
        with (
            start(Computing(device="cpu", workers=threads)) as pool,
            tempfile.TemporaryDirectory() as cache,
        ):
            FeatureTable.measure(table, Extractor((view,), pool.backend, Path(cache)), pool)

    def decoding(threads: int) -> None:
        with ThreadPoolExecutor(threads) as pool:
            list(pool.map(lambda each: simplejpeg.decode_jpeg(each).shape, data))

    times = race(
        {f"{f.__name__}{n}": partial(f, n) for f in (ours, decoding) for n in (1, 2)}, rounds
    )
    rows = [
        {
            "what": name,
            "frames a second on one": count / times[f"{key}1"].median(),
            "gain from a second": (times[f"{key}1"] / times[f"{key}2"]).median(),
        }
        for name, key in (("files to features", "ours"), ("decoding alone", "decoding"))
    ]
    return show("Workers, {}x{}".format(*view.regions.size), rows)


def cameras(folder: Path, count: int) -> pd.DataFrame:
    camera = sample_camera(folder / "many", Simulation(days=14, size=(160, 90)))
    pd.DataFrame({"name": [f"c{i}" for i in range(count)]}).to_csv(
        folder / "cameras.csv", index=False
    )
    time, memory = command(
        "run", write_job(folder / "many.yaml", cameras="cameras.csv", defaults=camera)
    )
    done = (pd.read_csv(folder / "many-out/summary.csv")["status"] == "done").sum()
    return show(
        "Many simulated cameras of 84 frames",
        [{"cameras done": done, "seconds": time, "peak GB": memory}],
    )


def main(
    only: str = "frames workers cameras",
    million: bool = False,
    jpegs: Path | None = None,
    quick: bool = False,
) -> list[pd.DataFrame]:
    """--million adds a job that needs 15 GB of disk. --jpegs is a folder for `workers`."""
    counts = [1300] if quick else [2000, 10_000, 100_000] + [1_000_000] * million
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        parts = {
            "frames": lambda: frames(folder, counts),
            "workers": lambda: workers(
                folder,
                load_files(jpegs, (320, 180) if quick else (1920, 1080)),
                32 if quick else 512,
                1 if quick else 5,
            ),
            "cameras": lambda: cameras(folder, 2 if quick else 200),
        }
        return [part() for name, part in parts.items() if name in only]


if __name__ == "__main__":
    typer.run(main)
