"""A camera's view, kept from one run to the next."""

from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd

from ..compute.digests import code_digest, digest
from ..compute.whole_files import DAMAGED, load_arrays, save_arrays
from ..compute.workers import Workers
from ..job.settings import Camera
from ..parsing.clocks import microseconds
from .learn_view import learn_view, read_mask
from .survey import survey
from .view import View


def view_of(
    camera: Camera, frames: pd.DataFrame, workers: Workers, cache: Path, relearn: bool = False
) -> View:
    """The kept view, unless its settings, or the code that learned it, have changed."""
    # `start` and `end` count only if they now exclude a frame that the view was learned from.
    settings = camera.model_dump_json(exclude={"name", "pm25", "weather", "start", "end"})
    code = code_digest("views/*.py", "engines/*.py", "frames/sampling.py")
    key, path = digest(code, settings, read_mask(camera)), cache / "scene.npz"
    with suppress(*DAMAGED):
        kept = load_arrays(path)
        still_there = np.isin(kept["learned_from"], microseconds(frames["time"])).mean()
        needed = 1 if camera.start or camera.end else 0.01
        if not relearn and kept["key"] == key and still_there >= needed:
            return View.from_arrays(kept)
    sample = survey(frames, camera.site, camera.check_clock, workers)
    view = workers.call(learn_view, workers.backend, camera, sample)
    about = {"key": key, "typical": view.typical, "learned_from": microseconds(sample["time"])}
    save_arrays(path, view.to_arrays() | about)
    return view
