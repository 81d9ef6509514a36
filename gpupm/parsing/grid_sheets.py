"""One point of a NetCDF grid, such as ERA5's."""

import io
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from ..errors import InputError, NoTable
from ..lazy import load
from .sheets import Hints, Sheet, body_of

_TIMES = ("valid_time", "time")  # the Climate Data Store's name since 2024, and before


def grid_sheet(name: str, data: bytes, hints: Hints, check_size: Callable[[int], None]) -> Sheet:
    """The point nearest to `hints.near`. Each variable's unit is put in its column's name."""
    engine = "scipy" if data.startswith(b"CDF") else "h5netcdf"
    try:
        # Indexes would read every coordinate before its size had been checked.
        opened = load("xarray").open_dataset(
            io.BytesIO(data), engine=engine, create_default_indexes=False
        )
        with opened as grid:
            check_size(8 * max(grid.sizes.values(), default=0) * len(grid.variables))
            table = _table(name, _nearest_point(name, grid, hints.near))
    except InputError:
        raise
    except (OSError, ValueError, KeyError, IndexError, TypeError, RuntimeError) as error:
        raise InputError(f"{name} cannot be read as NetCDF: {error}") from None
    body = body_of([[pa.array(table[title]) for title in table]], table.shape[1], 1)
    return Sheet(name, [], list(table), body, gridded=True)


def _nearest_point(name: str, grid: Any, near: tuple[float, float] | None) -> Any:
    grid = grid.rename(
        {
            old: new
            for old, new in (("lat", "latitude"), ("lon", "longitude"))
            if old in grid.variables
        }
    )
    if not {"latitude", "longitude"} <= set(grid.variables):
        raise NoTable(f"{name} has no latitude and longitude.")
    for axis, degrees in zip(("latitude", "longitude"), near or (None, None), strict=True):
        if axis in grid.dims:
            if degrees is None and grid.sizes[axis] > 1:
                raise InputError(
                    f"{name} is a grid. Give the camera's latitude and longitude as `near`."
                )
            apart = np.abs((grid[axis].to_numpy() - (degrees or 0) + 180) % 360 - 180)
            grid = grid.isel({axis: int(apart.argmin())})
    return grid


def _table(name: str, point: Any) -> pd.DataFrame:
    if (time := next((each for each in _TIMES if each in point.variables), None)) is None:
        raise NoTable(f"{name} has no times.")
    columns = {"time (UTC)": np.atleast_1d(point[time])}
    for title, values in point.data_vars.items():
        if values.dtype.kind not in "fiu":
            continue
        if "expver" in values.dims:  # final and early releases, each empty where the other is not
            values = values.mean("expver", keep_attrs=True)
        if values.size == len(columns["time (UTC)"]):
            columns[f"{title} ({values.attrs.get('units', '')})"] = values.to_numpy().ravel()
    if len(columns) == 1:
        raise NoTable(f"{name} has no variable with one value a time. Download a single level.")
    if {"t2m (K)", "d2m (K)"} <= columns.keys():
        columns["humidity (%)"] = (
            100 * _vapour(columns.pop("d2m (K)")) / _vapour(columns["t2m (K)"])
        )
    return pd.DataFrame(columns | {axis: float(point[axis]) for axis in ("latitude", "longitude")})


def _vapour(kelvin: np.ndarray) -> np.ndarray:
    """Saturation pressure over water, up to a factor: Magnus's formula, with Alduchov and
    Eskridge's coefficients. ERA5's single levels have a dew point, and no humidity."""
    celsius = kelvin - 273.15
    return np.exp(17.625 * celsius / (celsius + 243.04))
