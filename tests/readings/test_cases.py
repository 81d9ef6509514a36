"""Small tables in real agencies' layouts, which GPUPM_DATA's README gives right answers for."""

import numpy as np
import pytest
from helpers import DATA, real, utc

from gpupm import InputError, read_table

pytestmark = real
CET, SITE, CONCENTRATION = (
    {"timezone": "UTC+1"},
    {"station": "99-001-0001"},
    {"columns": {"pm25": "Concentration"}},
)
LCD = {"timezone": "UTC-5", "units": {"temperature": "F", "wind_speed": "mph"}}
# A file, its options, an interval's start and its minutes, and its values.
ANSWERS = [
    ("aqs-api-two-sites.csv", SITE, "2021-03-15 06:00", 60, 10),
    ("aqs-off-hour-site.csv", SITE, "2025-06-14 01:00", 60, 11),
    ("mixed-cadence.csv", {"station": "Slow"}, "2024-03-14 10:00", 60, 20),
    (
        "sensor-community-148s.csv",
        {"timezone": "UTC", "columns": {"pm25": "P2"}},
        "2025-05-14 07:57:46",
        148 / 60,
        7.2,
    ),
    ("eea-daily-and-hourly.csv", CONCENTRATION, "2019-03-12 23:00", 1440, 21.5),
    ("eea-old-validity.csv", {}, "2019-03-14 01:00", 60, np.nan),
    ("eea-validity.parquet", CET, "2024-03-14 02:00", 60, np.nan),
    ("eea-validity.parquet", CET, "2024-03-14 04:00", 60, np.nan),
    ("eea-download.zip", CET, "2024-03-13 23:00", 60, 11.5),
    ("openaq-v1.csv", {}, "2020-11-15 06:30", 15, 26.5),
    ("arpa-hour-ending.csv", CET, "2024-03-13 23:00", 60, 20.5),
    ("ukair-site.csv", {}, "2024-07-14 00:00", 60, 11),
    ("ukair-site.csv", {}, "2024-07-14 01:00", 60, np.nan),
    ("asos-local.txt", {}, "2014-06-01 07:51", 60, {"temperature": 35}),
    ("noaa-lcd.csv", LCD, "2021-01-15 05:52", 60, {"temperature": 0, "wind_speed": 4.47}),
    ("eccc-hourly.csv", {"timezone": "UTC-8"}, "2019-01-15 08:00", 60, {"wind_speed": 5}),
    (
        "nasa-power.csv",
        {"timezone": "UTC"},
        "2021-03-15",
        60,
        {"temperature": 7, "humidity": 80.5, "wind_speed": 3},
    ),
    (
        "sinca.csv",
        {"timezone": "UTC-4", "columns": {"pm25": "Registros validados"}},
        "2023-07-15 04:00",
        1440,
        41.5,
    ),
    ("gios.csv", CET | {"columns": {"pm25": "XxTestAaa-PM2.5-1g"}}, "2021-03-14 23:00", 60, 21.5),
    (
        "thai-pcd-wide.csv",
        {"timezone": "UTC+7", "columns": {"pm25": "01T"}},
        "2024-03-13 17:00",
        1440,
        31.5,
    ),
    ("airnow-hourly.dat", {}, "2021-03-15 10:00", 60, 10.5),
    ("quotsoft-wide.csv", {"timezone": "UTC+8", "station": "9001A"}, "2021-03-14 16:00", 60, 80),
    ("seoul-daily.csv", {"timezone": "UTC+9"}, "2021-03-14 15:00", 1440, 30),
]


@pytest.mark.parametrize(("name", "options", "start", "minutes", "values"), ANSWERS)
def test_the_right_value(name, options, start, minutes, values):
    row = read_table(DATA / "cases" / name, **options).loc[utc(start)]
    values = values if isinstance(values, dict) else {"pm25": values}
    assert dict(row[list(values)]) == pytest.approx(values, abs=0.005, nan_ok=True)
    assert (row["end"] - utc(start)).total_seconds() == pytest.approx(60 * minutes)


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("aqs-api-two-sites.csv", {}, "several stations"),
        ("eea-old-pm10.csv", CONCENTRATION, "PM10"),
        ("aqicn-aqi.csv", {"timezone": "UTC+8"}, "AQI"),
        ("noaa-lcd.csv", {"timezone": "UTC-5"}, "`units`"),
        ("uba.csv", {"timezone": "Europe/Berlin"}, "running mean"),
    ],
)
def test_the_cause_is_named(name, options, message):
    with pytest.raises(InputError, match=message):
        read_table(DATA / "cases" / name, **options)


def test_vancouvers_smoke_and_milans_fireworks_stay_in():
    options = {"timezone": "UTC-8", "columns": {"pm25": "North_Vancouver_Mahon_Park_PM25"}}
    for table in (
        read_table(DATA / "vancouver/pm25.csv", **options),
        read_table(DATA / "aqpictures/code/model input", **CET),
    ):
        assert set(table.attrs["counts"]["pm25"]) == {"valid", "not a number"}
