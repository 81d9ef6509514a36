"""Each agency's layout: real downloads where they are at hand, and small tables written here."""

import numpy as np
import pandas as pd
import pytest
from helpers import DATA, real, utc

from gpupm import InputError, read_table

MILAN = "aqpictures/data/ARPA/PM2.5/PM2.5_MI Marche_ARPA.xlsx"
UCI = {"timezone": "UTC+8", "columns": {"pm25": "PM_US Post"}}
ANSWERS = [
    ("stateair-shanghai-2014.csv", {}, "2014-06-15 04:00", {"pm25": 53}),
    ("stateair-shanghai-2014.csv", {}, "2014-03-08 19:00", {"pm25": np.nan}),
    ("stateair-shanghai-2014.csv", {}, "2014-03-08 20:00", {"pm25": 58}),
    ("stateair-beijing-2014.csv", {}, "2014-06-15 04:00", {"pm25": 82}),
    ("airnow-dhaka-2019.csv", {"timezone": "UTC+6"}, "2018-12-31 18:00", {"pm25": 161}),
    ("airnow-dhaka-2019.csv", {"timezone": "UTC+6"}, "2019-02-10 05:00", {"pm25": np.nan}),
    ("airnowtech-2019.csv", {}, "2019-08-13 18:00", {"pm25": 12.3}),
    ("moenv-xitun-*.csv", {}, "2018-06-15 04:00", {"pm25": 5}),
    ("moenv-xitun-2018.csv", {}, "2018-03-08 02:00", {"pm25": np.nan}),
    ("moenv-xitun-2018.csv", {}, "2017-12-31 16:00", {"humidity": 68}),
    ("openaq-almaty-2025.csv", {}, "2025-01-01 00:00", {"pm25": 165}),
    ("ukair-2020.csv", {}, "2020-01-01 00:00", {"pm25": 16.156}),
    ("ukair-2020.csv", {}, "2020-01-01 23:00", {"pm25": 17.028}),
    ("uci-shanghai.csv", UCI, "2014-06-15 04:00", {"pm25": 53, "humidity": 40.24}),
    ("open-meteo-berlin.csv", {}, "2024-11-14 00:00", {"humidity": 96, "wind_speed": 1.86}),
    (
        "asos-jfk.txt",
        {},
        "2019-11-01 00:24",
        {"humidity": 100, "temperature": 18.9, "wind_speed": 13.4},
    ),
    (f"../{MILAN}", {"timezone": "UTC+1", "stamp": "end"}, "2021-12-31 23:00", {"pm25": 292.79}),
]


@real
@pytest.mark.parametrize(("name", "options", "time", "values"), ANSWERS)
def test_real_downloads(name, options, time, values):
    row = read_table(DATA / "tables" / name, **options).loc[utc(time)]
    assert dict(row[list(values)]) == pytest.approx(values, abs=0.03, nan_ok=True)


@real
def test_the_uci_table_needs_a_choice_and_has_no_wind():
    with pytest.raises(InputError, match=r"PM_Jingan, PM_US Post, PM_Xuhui.*`columns"):
        read_table(DATA / "tables/uci-shanghai.csv", timezone="UTC+8")
    assert "wind_speed" not in read_table(DATA / "tables/uci-shanghai.csv", **UCI)


def read(tmp_path, text, encode="utf-8", **options):
    (tmp_path / "t.csv").write_bytes(text.encode(encode))
    return read_table(tmp_path / "t.csv", **options)


def assert_series(table, first, **columns):
    expected = pd.DataFrame(columns, dtype=float)
    expected.index = pd.date_range(
        utc(first), periods=len(expected), freq="h", unit="us", name="time"
    )
    pd.testing.assert_frame_equal(
        table[list(columns)].dropna(how="all"),
        expected.dropna(how="all"),
        check_freq=False,
        atol=0.01,
    )


def test_stateair(tmp_path):
    rows = [
        (0, 31, "Valid"),
        (1, -2, "Valid"),
        (3, 40, "Valid"),
        (3, 44, "Valid"),
        (4, -999, "Missing"),
        (5, 12, "Valid"),
    ]
    text = (
        "A title.,,\r\n\r\nSite,Parameter,Date (LST),Year,Month,Day,Hour,Value,Unit,Duration,QC "
        "Name\r\n"
    )
    text += "".join(
        f"Wuhan,PM2.5,3/8/2015 {h}:00,2015,3,8,{h},{v},µg/m³,1 Hr,{q}\r\n" for h, v, q in rows
    )
    table = read(tmp_path, text, "cp1252")
    assert_series(table, "2015-03-07 16:00", pm25=[31, 0, None, None, None, 12])
    assert table.attrs["counts"]["pm25"] == {
        "valid": 4,
        "flagged": 1,
        "clipped": 1,
        "intervals in conflict": 1,
    }


def test_airnow_embassy(tmp_path):
    text = """Site,Parameter,Date (LT),Year,Month,Day,Hour,NowCast Conc.,AQI,Raw Conc.,Conc. Unit,Duration,QC Name
Accra,PM2.5 - Principal,2021-02-01 11:00 PM,2021,02,01,23,50.5,138,41.0,UG/M3,1 Hr,Valid
Accra,PM2.5 - Principal,2021-02-02 12:00 AM,2021,02,02,00,50.5,138,985.0,UG/M3,1 Hr,Invalid
Accra,PM2.5 - Principal,2021-02-02 01:00 AM,2021,02,02,01,50.5,138,43.0,UG/M3,1 Hr,Valid"""
    assert_series(read(tmp_path, text, timezone="UTC"), "2021-02-01 22:00", pm25=[41, None, 43])
    with pytest.raises(InputError, match="`timezone`"):
        read(tmp_path, text)


def test_airnow_tech(tmp_path):
    text = """Site,Site AQS,Param,POC,Duration,Date (UTC),Time (UTC),Date (LST),Time (LST),Value,Unit,QC Code
Mill,10730023,O3,1,1 Hr,3/2/2020,2:00,3/1/2020,20:00,33,PPB,0
Mill,10730023,PM2.5-88101,1,1 Hr,3/2/2020,2:00,3/1/2020,20:00,8.5,UG/M3,0
Mill,10730023,PM2.5-88101,1,1 Hr,3/2/2020,3:00,3/1/2020,21:00,70,UG/M3,9
Mill,10730023,TEMP,1,1 Hr,3/2/2020,3:00,3/1/2020,21:00,50,F,0"""
    assert_series(
        read(tmp_path, text), "2020-03-02 02:00", pm25=[8.5, None], temperature=[None, 10]
    )


AQS = """State Code,County Code,Site Num,Parameter Code,POC,Latitude,Longitude,Date Local,Time Local,Date GMT,Time GMT,Sample Measurement,Units of Measure
04,013,0019,88101,1,33.48,-112.14,2014-01-01,00:00,2014-01-01,07:00,10,Micrograms/cubic meter (LC)
04,013,0019,88101,3,33.48,-112.14,2014-01-01,00:00,2014-01-01,07:00,14,Micrograms/cubic meter (LC)
04,013,0019,88101,3,33.48,-112.14,2014-01-01,01:00,2014-01-01,08:00,9,Micrograms/cubic meter (LC)
06,037,1103,88101,1,34.07,-118.23,2014-01-01,00:00,2014-01-01,08:00,30,Micrograms/cubic meter (LC)"""


@pytest.mark.parametrize(
    "options",
    [
        {"station": "04-013-0019"},
        {"station": "4-13-19"},
        {"station": "040130019"},
        {"station": "nearest", "near": (33.45, -112.07)},
    ],
)
def test_aqs_averages_the_instruments_of_one_site(tmp_path, options):
    assert_series(read(tmp_path, AQS, **options), "2014-01-01 07:00", pm25=[12, 9])


def test_a_station_must_be_chosen_and_near(tmp_path):
    with pytest.raises(InputError, match=r"04-013-0019, 06-037-1103.*`station`"):
        read(tmp_path, AQS)
    with pytest.raises(InputError, match=r"169\.\d km away.*max_distance_km"):
        read(tmp_path, AQS, station="nearest", near=(35, -112.14))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "big5"])
def test_moenv(tmp_path, encoding):
    def line(*cells):
        return ",".join(f"{cell:<10}" for cell in cells) + "\n"

    hours = [7, "775#", "3*", "9x", "A", *range(5, 24)]
    text = line("測站", "日期", "測項", *(f"{h:02}" for h in range(24))) + line(*["-" * 8] * 27)
    for day in range(1, 9):
        text += line("沙鹿", f"2020/05/0{day} 00:00:00", "PM2.5", *hours)
        text += line("沙鹿", f"2020/05/0{day} 00:00:00", "RH", *[70] * 24)
    assert_series(
        read(tmp_path, text, encoding)[:6],
        "2020-04-30 16:00",
        pm25=[7, None, None, None, None, 5],
        humidity=[70] * 6,
    )


def test_openaq(tmp_path):
    text = "location_id,location_name,parameter,value,unit,datetimeUtc,datetimeLocal\n"
    text += "".join(
        f'1,"Osh",pm25,{h},µg/m³,2024-02-01T0{h}:00:00Z,2024-02-01T0{h + 2}:00:00+02:00\n'
        for h in (1, 2, 3, 6)
    )
    table = read(tmp_path, text)
    assert_series(table, "2024-02-01 00:00", pm25=[1, 2, 3, None, None, 6])
    assert (table["end"] - table.index == pd.Timedelta(hours=1)).all()


def test_ukair(tmp_path):
    header = (
        "Date,Time,Volatile PM2.5 (Hourly measured),Status,PM2.5 particulate matter (Hourly "
        "measured),Status\n"
    )
    text = "Data supplied by UK-AIR\nAll Data GMT hour ending\n" + header
    text += "01/07/2021,23:00:00,1,V ugm-3,No data,\n01/07/2021,24:00:00,2,V ugm-3,6.5,V ugm-3\n"
    text += header + "02/07/2021,01:00:00,3,V ugm-3,7.5,V ugm-3\n,,,,,\nEnd,,,,,\n"
    assert_series(read(tmp_path, text), "2021-07-01 22:00", pm25=[None, 6.5, 7.5])


def test_open_meteo(tmp_path):
    text = """latitude,longitude,elevation,utc_offset_seconds,timezone,timezone_abbreviation
28.6,77.2,214.0,19800,Asia/Kolkata,IST

time,temperature_2m (°F),relative_humidity_2m (%),wind_speed_10m (km/h),wind_speed_80m (km/h)
2024-03-01T06:00,59,80,18,50
2024-03-01T07:00,68,70,36,50"""
    assert_series(
        read(tmp_path, text),
        "2024-03-01 00:30",
        temperature=[15, 20],
        humidity=[80, 70],
        wind_speed=[5, 10],
    )


def test_asos(tmp_path):
    text = (
        "#DEBUG: 1\nstation,valid,tmpf,relh,sknt\nPHX,2014-06-01 00:51,104,M,10\nPHX,2014-06-01 "
        "01:51,M,12,0"
    )
    assert_series(
        read(tmp_path, text),
        "2014-06-01 00:51",
        temperature=[40, None],
        humidity=[None, 12],
        wind_speed=[5.14, 0],
    )


def test_airnows_hourly_files_have_no_header(tmp_path):
    text = "02/03/22|05:00|980020002|Newtown|-5|PM2.5|UG/M3|6.5|An agency\n"
    text += "02/03/22|05:00|980020002|Newtown|-5|OZONE|PPB|31|An agency\n"
    assert_series(read(tmp_path, text), "2022-02-03 05:00", pm25=[6.5])


def test_meteostats_wind_is_in_km_h(tmp_path):
    text = "time,temp,dwpt,rhum,wdir,wspd\n2022-02-03 05:00,4.1,1,80,200,18"
    assert_series(read(tmp_path, text, timezone="UTC"), "2022-02-03 05:00", wind_speed=[5])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("date, pm25\n2023/5/20, 88\n2023/5/21, 91", "AQI"),
        ("date,pm25,o3,no2\n20/05/2023,88,9,4\n21/05/2023,91,8,5", "AQI"),
        ("DATE,HourlyDryBulbTemperature\n2023-01-20T05:51:00,20", "US or in metric"),
    ],
)
def test_a_format_whose_units_cannot_be_known_asks_for_them(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text, timezone="UTC")
    table = read(tmp_path, text, timezone="UTC", units={"pm25": "ug/m3", "temperature": "F"})
    assert table.iloc[0, 1] in (88, pytest.approx(-6.667, abs=0.001))
