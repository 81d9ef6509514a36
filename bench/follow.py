"""How a real camera's results stand up to simulated moves and faults, and to a growing archive."""

import logging
import tempfile
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import typer
from PIL import Image, ImageDraw

import gpupm
from gpupm.engines.decode import decode
from gpupm.engines.sums import Box
from gpupm.frames.contents import contents
from gpupm.frames.listing import camera_frames
from gpupm.frames.sampling import spread
from gpupm.job.job_file import load_job
from gpupm.outputs.outcome import Outcome
from gpupm.sample import mishaps
from gpupm.sample.sample_archive import Simulation
from gpupm.sample.troubles import Troubles

from .common import sample_camera, show, write_job

Change = Callable[[np.ndarray], np.ndarray]


def disturbances(crop: Box) -> dict[str, Change]:
    rng = np.random.default_rng(0)

    def scene(**how: float) -> Change:
        return partial(mishaps.behind_banners, crop=crop, change=partial(mishaps.moved, **how))

    def shifted(x: float, y: float, pixels: np.ndarray) -> np.ndarray:
        height, width = pixels.shape[:2]
        return mishaps.moved(pixels, round(x * width) / width, round(y * height) / height)

    def slid(x: float, y: float) -> Change:
        """By whole pixels, so that nothing is resampled."""
        return partial(mishaps.behind_banners, crop=crop, change=partial(shifted, x, y))

    def shrunk(pixels: np.ndarray) -> np.ndarray:
        return np.array(Image.fromarray(pixels).reduce(3))

    return {
        "2 % down": slid(0, 0.02),
        "4 % down": slid(0, 0.04),
        "4 % up": slid(0, -0.04),
        "4 % left": slid(-0.04, 0),
        "4 % right": slid(0.04, 0),
        "4 % right and down": slid(0.04, 0.04),
        "4 % left and up, banners too": partial(shifted, -0.04, -0.04),
        "the same, resampled": partial(mishaps.moved, x=-0.04, y=-0.04),
        "4 % right and down, resampled": scene(x=0.04, y=0.04),
        "zoomed 2 %": scene(zoom=1.02),
        "zoomed 10 %": scene(zoom=1.1),
        "rolled 2°": scene(degrees=2),
        "mirrored": partial(mishaps.behind_banners, crop=crop, change=np.fliplr),
        "blurred, σ 0.1 %": partial(mishaps.blurred, share=0.001),
        "blurred, σ 0.3 %": mishaps.blurred,
        "blurred, σ 2 %": partial(mishaps.blurred, share=0.02),
        "a third of the size": shrunk,
        "10 raindrops": partial(mishaps.rained_on, rng=rng, drops=10),
        "40 raindrops": partial(mishaps.rained_on, rng=rng, drops=40),
        "smeared from 50 %": partial(mishaps.broken_off, at=0.5),
        "smeared from 80 %": partial(mishaps.broken_off, at=0.8),
        "green from 70 %": partial(mishaps.broken_off, at=0.7, colour=(0, 135, 0)),
        "grey": mishaps.grey,
        "purple": mishaps.purple,
    }


class Trial:
    def __init__(self, job: Path, folder: Path) -> None:
        camera = load_job(job).cameras[0]
        self.camera, self.folder = camera.model_dump(mode="json"), folder
        self.frames = camera_frames(camera)[0].dropna(subset="time")
        self.weather = [gpupm.read_table(table.path, **table.options) for table in camera.weather]
        self.steady = self.run("steady", self.saved("steady", self.frames, lambda pixels: pixels))
        self.crop = Box(**self.steady.metrics["scene"]["crop"])

    def saved(self, name: str, frames: pd.DataFrame, change: Change | Iterable[Change]) -> Path:
        """The frames, changed and encoded again, in a folder of that name."""
        (folder := self.folder / name).mkdir(exist_ok=True)
        changes = [change] * len(frames) if callable(change) else change
        for time, frame, each in zip(frames["time"], contents(frames), changes, strict=True):
            if (pixels := decode(frame)) is not None:
                Image.fromarray(each(pixels)).save(
                    folder / f"{time:%Y%m%dT%H%M%S}Z.jpg", quality=92
                )
        return folder

    def run(self, name: str, images: Path) -> Outcome:
        camera = self.camera | {"images": str(images), "time_format": None}
        job = write_job(self.folder / f"{name}.yaml", camera, model={"compare": []})
        return gpupm.run_job(job)[camera["name"]]

    def faults(self, most: int) -> pd.DataFrame:
        """Against the same model's estimates of the same frames, undisturbed."""
        model, rows = gpupm.load_model(self.steady.folder / "model.npz"), self.steady.estimates
        frames = spread(
            self.frames[self.frames["time"].isin(rows["time"][rows["status"] == "ok"])], most
        )

        def estimates(change: Change | Iterable[Change]) -> pd.DataFrame:
            return model.predict(self.saved("changed", frames, change), weather=self.weather)

        before, found = estimates(lambda pixels: pixels), []
        still = decode(next(contents(frames[:1])))
        changes: dict[str, Any] = disturbances(self.crop)
        changes["frozen, with a clock"] = [partial(_stamped, still, str(t)) for t in frames["time"]]
        for name, change in changes.items():
            after = estimates(change)
            ok = after["status"] == "ok"
            moved = (after["pm25_estimate"] - before["pm25_estimate"])[ok].abs().mean()
            reason = next(iter(after["reason"].mode()), "")
            found.append({"what": name, "ok": ok.mean(), "which move by": moved, "reason": reason})
        return show(f"{len(frames)} frames that were ok, disturbed", found)

    def zoom(self) -> pd.DataFrame:
        """By 10 %, from the middle one of the frames that have readings."""
        rows = self.steady.estimates.dropna(subset=["pm25_estimate", "pm25_measured"])
        late = self.frames["time"] > rows["time"].median()
        zoomed = disturbances(self.crop)["zoomed 10 %"]
        changes = [zoomed if is_late else (lambda pixels: pixels) for is_late in late]
        outcome = self.run("zoom", self.saved("zoom", self.frames, changes))
        day = outcome.estimates.query("light == 'day'")
        right = _right_views(day["view"], day["time"] > rows["time"].median())
        found = [_summary("one view", self.steady), _summary("zoomed halfway", outcome)]
        return show(f"A 10 % zoom: {100 * right:.1f} % of daytime frames get the right view", found)

    def growth(self) -> pd.DataFrame:
        files, found = sorted((self.folder / "steady").iterdir()), []
        (images := self.folder / "growing").mkdir()
        first = int(np.argmax(self.steady.estimates["light"] == "day"))
        for end in (first + 1, *(len(files) * step // 4 for step in range(1, 5))):
            for file in files[:end][first if end == first + 1 else 0 :]:
                if not (images / file.name).exists():
                    (images / file.name).hardlink_to(file)
            try:
                found.append(_summary(f"{end} frames", self.run("growing", images)))
            except gpupm.InputError:  # too few to validate
                continue
        return show("An archive fed in five steps", [*found, _summary("a cold run", self.steady)])


def _stamped(picture: np.ndarray, text: str, _: np.ndarray) -> np.ndarray:
    image = Image.fromarray(picture)
    ImageDraw.Draw(image).text((8, image.height // 12), text, "white")
    return np.array(image)


def _right_views(found: pd.Series, truth: pd.Series) -> float:
    """Each true view may claim one found view."""
    table = pd.crosstab(truth, found)
    return table.max(axis=1).groupby(table.idxmax(axis=1)).max().sum() / len(truth)


def _summary(name: str, outcome: Outcome) -> dict[str, Any]:
    return {
        "run": name,
        "views": len(outcome.metrics["views"]),
        "estimates": outcome.estimates["pm25_estimate"].count(),
        "blocked RMSE": outcome.metrics["recipes"]["tiles"]["blocked"]["rmse"],
    }


def presets(folder: Path, simulation: Simulation) -> pd.DataFrame:
    """Five presets in turn, against the first of them alone."""
    found = []
    for count in (1, 5):
        troubles = Troubles(presets=count)
        camera = sample_camera(folder / f"presets-{count}", replace(simulation, troubles=troubles))
        job = write_job(folder / f"presets-{count}.yaml", camera, model={"compare": []})
        outcome = gpupm.run_job(job)["simulated"]
        rows = outcome.estimates.join(troubles.script(len(outcome.estimates), 0)["preset"])
        day = rows.query("light == 'day' and status != 'unreadable'")
        right = _right_views(day["view"], day["preset"])
        found.append(_summary(f"{count} presets", outcome) | {"right view": right})
    return show("A simulated camera", found)


def main(job: Path | None = None, frames: int = 120) -> list[pd.DataFrame]:
    """On a job's first camera, whose frames must be no wider than its `working_width`. Without
    --job, on simulated cameras with presets."""
    logging.getLogger("gpupm").setLevel(logging.ERROR)
    with tempfile.TemporaryDirectory() as scratch:
        if not job:
            cameras = (Simulation(seed, frames_a_day=11, size=(320, 180)) for seed in range(3))
            return [presets(Path(scratch, str(each.seed)), each) for each in cameras]
        trial = Trial(job, Path(scratch))
        return [trial.faults(frames), trial.zoom(), trial.growth()]


if __name__ == "__main__":
    typer.run(main)
