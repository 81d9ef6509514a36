"""Where the sun stood."""

import importlib.util
from contextlib import suppress
from functools import cache
from importlib.machinery import PathFinder
from types import ModuleType

import numpy as np
import pandas as pd

from ..job.site import Site
from ..lazy import load
from ..parsing.clocks import microseconds

NIGHT_ZENITH = 85  # degrees. Our choice: brightness cannot tell, since city nights are bright.
_SUN_BATCH = 20_000


@cache
def _spa() -> ModuleType:
    """pvlib.spa, loaded alone if it can be.

    It needs only NumPy. Importing it the usual way brings all of pvlib, which takes 0.3 s: half as
    much again as a whole `gpupm predict`.
    """
    package = importlib.util.find_spec("pvlib")
    spec = package and PathFinder.find_spec("spa", package.submodule_search_locations)
    if spec and spec.loader:
        with suppress(ImportError):  # a later pvlib's may need the rest of its package
            module = importlib.util.module_from_spec(spec)
            spec.loader.exec_module(module)
            return module
    return load("pvlib.spa")


def sun(times: pd.Series, site: Site) -> pd.DataFrame:
    """`solar_zenith` (without refraction) and `solar_azimuth` in degrees, by NREL's SPA."""
    known = np.flatnonzero(times.notna())
    seconds = microseconds(times) / 1e6
    angles = np.full((len(times), 2), np.nan)
    for start in range(0, len(known), _SUN_BATCH):
        rows = known[start : start + _SUN_BATCH]
        # Pressure, temperature, delta T and refraction are pvlib.solarposition.spa_python's.
        place = (site.latitude, site.longitude, site.altitude, 1013.25, 12, 67.0, 0.5667)
        position = _spa().solar_position(seconds[rows], *place, numthreads=1)
        angles[rows] = np.column_stack([position[1], position[4]])
    return pd.DataFrame(angles, times.index, ["solar_zenith", "solar_azimuth"])
