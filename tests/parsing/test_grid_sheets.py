import zipfile

import numpy as np
import pandas as pd
import pytest
import xarray as xr

from gpupm import InputError, read_table
from gpupm.job.settings import Table
from gpupm.readings.table_reader import Tables

TIMES = pd.date_range("2024-03-14", periods=3, freq="h")


def era5(time):
    """Each point has its own temperature. Longitudes run to 360, as in a global download."""
    axes, shape = (time, "latitude", "longitude"), (3, 2, 3)
    kelvin = 293.15 + np.broadcast_to(np.arange(6.0).reshape(2, 3) - 5, shape)
    variables = {
        "t2m": (kelvin, "K"),
        "d2m": (283.15, "K"),
        "u10": (3.0, "m s**-1"),
        "v10": (-4.0, "m s**-1"),
    }
    return xr.Dataset(
        {name: (axes, np.full(shape, v), {"units": unit}) for name, (v, unit) in variables.items()},
        {time: TIMES, "latitude": [49.5, 49.25], "longitude": [236.25, 236.5, 236.75]},
    )


def assert_is_the_last_point(path):
    table = read_table(path, near=(49.28, -123.2))
    assert list(table.index) == list(TIMES.tz_localize("UTC"))
    expected = {"temperature": 20, "wind_speed": 5, "humidity": 52.5}  # a dew point of 10 °C
    assert dict(table.iloc[0, 1:]) == pytest.approx(expected, abs=0.1)


def test_a_zipped_netcdf4_is_read_at_the_nearest_point(tmp_path):
    era5("valid_time").to_netcdf(tmp_path / "instant.nc", engine="h5netcdf")
    rain = era5("valid_time")[["u10"]].rename(u10="tp")
    rain.to_netcdf(tmp_path / "accum.nc", engine="h5netcdf")
    with zipfile.ZipFile(tmp_path / "era5.zip", "w") as archive:
        for name in ("accum.nc", "instant.nc"):
            archive.write(tmp_path / name, name)
    assert_is_the_last_point(tmp_path / "era5.zip")


def test_so_is_the_older_packed_kind_with_two_releases(tmp_path):
    grid = era5("time")
    grid = xr.concat(
        [grid.where(grid.time < TIMES[1]), grid.where(grid.time >= TIMES[1])], "expver"
    )
    packing = {
        "t2m": {"dtype": "int16", "scale_factor": 0.01, "add_offset": 280, "_FillValue": -32767}
    }
    grid.to_netcdf(tmp_path / "old.nc", engine="scipy", encoding=packing)
    assert_is_the_last_point(tmp_path / "old.nc")


def test_each_camera_gets_its_own_point_and_a_far_one_none(tmp_path):
    era5("time").to_netcdf(path := tmp_path / "a.nc", engine="h5netcdf")
    tables, spec = Tables(), Table(path=str(path))
    found = [tables.read(spec, "weather", place) for place in ((49.5, -123.75), (49.25, -123.25))]
    assert [each.table["temperature"].iloc[0] for each in found] == pytest.approx([15, 20])
    with pytest.raises(InputError, match="km away"):
        read_table(path, near=(45, 9))
    with pytest.raises(InputError, match="`near`"):
        read_table(path)
