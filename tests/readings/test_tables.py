"""Any other table, as people and spreadsheets save it."""

import gzip
import zipfile

import numpy as np
import pandas as pd
import pytest
from helpers import utc

from gpupm import InputError, read_table
from gpupm.job.settings import Table
from gpupm.readings.join import join_readings, join_weather
from gpupm.readings.table_reader import Tables

TIMES = pd.date_range("2024-03-12 22:00", periods=4, freq="h")
CLEAN = pd.DataFrame({"time": TIMES, "pm25": [8.5, 12.25, np.nan, 130.0]})
CSV = CLEAN.to_csv(index=False)


def dated(form, **options):
    return CLEAN.to_csv(index=False, date_format=form, **options)


def timed(**columns):
    return pd.DataFrame(columns | {"pm25": CLEAN["pm25"]}).to_csv(index=False)


SPELLINGS = {
    "semicolons and decimal commas": CLEAN.to_csv(index=False, sep=";", decimal=","),
    "quoted decimal commas": CLEAN.to_csv(index=False, decimal=","),
    "tabs": CLEAN.to_csv(index=False, sep="\t"),
    "spaces after commas": CSV.replace(",", ", "),
    "old line ends": CSV.replace("\n", "\r"),
    "titles and footers": 'Air "quality\nDate,2024-03-14\n\n'
    + CSV
    + "\nMean,50.25\nSource: agency\n",
    "empty rows": CSV.replace("\n", "\n,\n\n"),
    "capitals and a unit": CSV.replace("time,pm25", "DATE TIME,PM2.5 (µg/m³)"),
    "a row of units": CSV.replace("pm25\n", "pm25\n,ug/m3\n"),
    "units in the cells": CSV.replace("8.5", "8.5 µg/m³").replace("130.0", "0.13mg/m3"),
    "full-width digits": CSV.replace("8.5", "\uff18.\uff15"),
    "one station, spelt two ways": timed(
        time=TIMES, site=["Caf\xe9", "CAFE\u0301", "caf\xe9.", "Caf\xe9"]
    ),
    "a total under an hour column": timed(date=TIMES.date, hour=TIMES.hour) + "Total,146,150.75\n",
    "unknown time column": CSV.replace("time", "Zeitpunkt"),
    "an index column": CLEAN.to_csv(),
    "newest first": CLEAN[::-1].to_csv(index=False),
    "repeated rows": pd.concat([CLEAN, CLEAN]).to_csv(index=False),
    "sentinel": CSV.replace(",\n", ",-999\n"),
    "impossible": CSV.replace(",\n", ",-50\n"),
    "flag": CLEAN.fillna(7).assign(flag=["ok", "", "Invalid", "ok"]).to_csv(index=False),
    "milligrams": CLEAN.assign(pm25=CLEAN["pm25"] / 1000)
    .to_csv(index=False)
    .replace("pm25", "PM2.5 [mg/m3]"),
    "quoted dates": dated("'%d.%m.%Y %H:%M'"),
    "a two-digit year first": dated("%y-%m-%d %H:%M"),
    "yymmdd and hhmm": timed(FECHA=TIMES.strftime("%y%m%d"), HORA=TIMES.strftime("%H%M")),
    "short names for the parts": timed(YR=TIMES.year, MO=TIMES.month, DY=TIMES.day, HR=TIMES.hour),
    "a header of several rows": "Nr,1\nKod,A-1\nUnit,mg/m3\n"
    + CLEAN.assign(pm25=CLEAN["pm25"] / 1000).to_csv(index=False, header=["Termin", "A1-PM2.5-1g"]),
    "prose above": "Hourly values, by date and time, of PM2.5\nTo: you, From: us\n" + CSV,
    "a unit in prose": "Units: mg/m3\n"
    + CLEAN.assign(pm25=CLEAN["pm25"] / 1000).to_csv(index=False),
    "a zone in prose": "#DEBUG: Time Zone -> Asia/Tokyo\n"
    + timed(time=TIMES + pd.Timedelta(hours=9)),
    "a zone in the header": timed(**{"time (Asia/Tokyo)": TIMES + pd.Timedelta(hours=9)}),
    "a zone that is only mentioned": "Made at 10:00 UTC+9\n" + CSV,
    "hour-ending, says the title": "All hour ending\n" + timed(time=TIMES + pd.Timedelta(hours=1)),
    "start and end clocks": timed(
        date=TIMES.date, start=TIMES.time, end=(TIMES + pd.Timedelta(minutes=59)).time
    ),
    "hours as ranges": timed(date=TIMES.date, time=[f"{t:%H:%M} - {t:%H}:59" for t in TIMES]),
    "packed, under an unknown name": timed(MESS_DATUM=TIMES.strftime("%Y%m%d%H")),
    "names in two languages": CSV.replace("time,pm25", "Time//Heure,PM2.5//MP2.5"),
    "markup in a name": CSV.replace("pm25", "PM<sub>2.5</sub>"),
    "what a wrong encoding made of a unit": CSV.replace("pm25", "pm25 (Âµg/mÂ³)"),
    "midnight without a time": CSV.replace(" 00:00:00", ""),
    "day first": dated("%d/%m/%Y %H:%M"),
    "month first, AM and PM": dated("%m/%d/%y %I:%M %p"),
    "dots": dated("%d.%m.%Y %H.%M"),
    "month names": dated("%a %d %b %Y %H:%M"),
    "month name first": dated("%B %d, %Y %I %p"),
    "packed": dated("%Y%m%d%H"),
    "offsets": timed(
        time=(TIMES + pd.Timedelta(hours=5.5)).strftime("%Y-%m-%dT%H:%M:%S.000+05:30")
    ),
    "date and hour": timed(Date=TIMES.date, Hour=TIMES.hour),
    "date and hhmm": timed(date=TIMES.strftime("%Y%m%d"), time=100 * TIMES.hour),
    "four columns": timed(year=TIMES.year, month=TIMES.month, day=TIMES.day, hour=TIMES.hour),
    "start and end": timed(end=TIMES + pd.Timedelta(hours=1), start=TIMES),
    "end alone": timed(**{"End time": TIMES + pd.Timedelta(hours=1)}),
    "spreadsheet serials": timed(
        time=((TIMES - pd.Timestamp("1899-12-30")) / pd.Timedelta(days=1)).round(6)
    ),
    **{
        f"unix {unit}": timed(timestamp=TIMES.as_unit(unit).asi8)
        for unit in ("s", "ms", "us", "ns")
    },
}


def assert_clean(path):
    table = read_table(path, timezone="UTC")
    assert list(table.index) == list(TIMES.tz_localize("UTC"))
    assert list(table["end"]) == list(table.index + pd.Timedelta(hours=1))
    np.testing.assert_allclose(table["pm25"], CLEAN["pm25"])


@pytest.mark.parametrize("name", SPELLINGS)
def test_every_spelling_gives_the_clean_table(tmp_path, name):
    (tmp_path / "t.csv").write_bytes(SPELLINGS[name].encode())
    assert_clean(tmp_path / "t.csv")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_encodings(tmp_path, encoding):
    (tmp_path / "t.csv").write_bytes(SPELLINGS["capitals and a unit"].encode(encoding))
    assert_clean(tmp_path / "t.csv")


def test_containers(tmp_path):
    CLEAN.to_excel(tmp_path / "a.xlsx", index=False, startrow=2, startcol=1)
    CLEAN.assign(date=TIMES.date, time=TIMES.time).to_excel(tmp_path / "b.xlsx", index=False)
    CLEAN.astype({"time": "M8[s]"}).to_parquet(tmp_path / "a.parquet")
    CLEAN.set_index(TIMES.as_unit("us").tz_localize("UTC").tz_convert("Asia/Tokyo"))[
        ["pm25"]
    ].to_parquet(tmp_path / "b.parquet")
    (tmp_path / "a.csv.gz").write_bytes(gzip.compress(CSV.encode()))
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("2024/a.csv", CLEAN[:2].to_csv(index=False))
        archive.writestr("2024/b.csv", CLEAN[2:].to_csv(index=False))
        archive.writestr("README.txt", "Hourly data")
    for path in [*tmp_path.iterdir(), tmp_path / "a.*", [tmp_path / "a.zip", tmp_path / "b.xlsx"]]:
        assert_clean(path)


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (CSV, {"timezone": None}, "`timezone`"),
        (CSV, {"timezone": "Europe/Rom"}, "Europe/Rome"),
        (CSV, {"timezon": "UTC"}, "Did you mean 'timezone'"),
        (CSV, {"columns": {"pm25": "PM 25 mean"}}, "no column 'PM 25 mean'"),
        (CSV, {"units": {"pm25": "ppm"}}, "not a unit of pm25"),
        (CSV, {"encoding": "klingon"}, "`encoding`"),
        (CSV + "Cantù", {"encoding": "ascii"}, "is not ascii text"),
        (CSV.replace("2024-03-13 00:00", "2024-03-12 24:00"), {}, "24:00.*`stamp: end`"),
        (CSV.replace("pm25", "pm25 (g/m3)"), {}, "impossible.*`units`"),
        (CSV.replace("pm25", "pm25 (ppm)"), {}, "not a unit of pm25"),
        (CSV.replace("pm25", "pm25 (AQI)"), {}, "no PM2.5"),
        (CSV.replace("pm25", "PM2.5 AQI"), {"columns": {"pm25": "PM2.5 AQI"}}, "an index"),
        (CSV.replace("pm25", "pm25 24h mean"), {}, "running mean"),
        (CSV.replace("pm25", "Value (PM10)"), {}, "no PM2.5"),
        ("Hourly NO2\n" + CSV.replace("pm25", "value"), {}, "no PM2.5"),
        (CSV, {"station": "Marche"}, "`station` 'Marche' matches nothing"),
        (CSV, {"station": "nearest"}, "needs latitude"),
        (CSV, {"where": {"time": "noon"}}, "`where`: no row"),
        (CSV.partition("\n")[2], {}, "no header.*`header`"),
        (CSV, {"time_format": "%d.%m.%Y"}, "does not fit"),
        ("date,pm25\n2024-01-01,5\n2024-02-01,6\n2024-03-01,7", {}, "a month"),
        ("time,temp\n2024-01-01 10:00,34\n2024-01-01 11:00,38", {}, "no unit.*`units`"),
        ("time,temp (F),wind\n2024-01-01 10:00,34,5", {}, "wind_speed states no unit"),
        ("time,pm25\n01/02/2024 10:00,5\n01/02/2024 11:00,6", {}, "`dayfirst"),
        ("time,pm25\n13/02/2024 10:00,5\n02/14/2024 11:00,6", {}, "one way"),
        (CSV.replace("pm25", "pm10"), {}, "no PM2.5 among: time, pm10"),
        ("time,pm25_a,pm25_b\n2024-03-01 10:00,1,2", {}, "pm25_a, pm25_b"),
        ("time,site,pm25\n2024-03-01 10:00,A,2\n2024-03-01 10:00,B,3", {}, "`station`"),
        (CSV + CSV.replace(".", "1."), {}, "different values"),
        ("time,temperature\n2024-03-01 10:00,281\n2024-03-01 11:00,282", {}, "`units`"),
        ("time,temp\n2024-03-01 10:00,55\n2024-03-01 11:00,62\n2024-03-01 12:00,64", {}, "`units`"),
        ("time,rh\n2024-03-01 10:00,0.8\n2024-03-01 11:00,0.7", {}, "fraction"),
        ("time,pm25\n2024-03-01 10:00,-999\n2024-03-01 11:00,n/a", {}, "no row has a valid"),
        (CSV.replace("8.5", "8,5"), {}, "line 2: more cells"),
        ('time,pm25\n2024-03-01 10:00,"1,250"', {}, "decimals or thousands"),
        (CSV.replace("03-12 23", "03-42 23"), {}, "line 3: '2024-03-42 23:00:00' is not a time"),
        ("time,pm25\n2024-03-01 10:00,5\n2024-03-02 10:00,6", {}, "`period"),
        (CSV + "\ntime,pm10\n2024-03-14 10:00,6", {}, "second table"),
        ("time,pm25\n", {}, "no rows"),
        ("", {}, "empty"),
        ("<html><body>Not found</body></html>", {}, "no header"),
    ],
)
def test_what_is_wrong_or_ambiguous_is_named(read, text, options, message):
    with pytest.raises(InputError, match=message) as error:
        read(text, **options)
    assert "t.csv" in str(error.value)


def test_mapped_columns_units_and_wind_components(read):
    text = "time,t,u,v,blh\n2024-03-01 10:00,283.15,3,-4,999"
    table = read(
        text,
        columns={"temperature": "t", "wind_u": "u", "wind_v": "v", "mixing": "BLH"},
        units={"temperature": "K"},
    )
    assert dict(table.iloc[0, 1:]) == pytest.approx(
        {"temperature": 10, "mixing": 999, "wind_speed": 5}
    )


@pytest.mark.parametrize("order", [1, -1])
def test_the_repeated_hour_is_told_apart_by_order(read, order):
    rows = [f"2024-10-27 0{hour}:00,{value}" for value, hour in enumerate([1, 2, 2, 3])]
    table = read("\n".join(["time,pm25", *rows[::order]]), timezone="Europe/Rome")
    assert table["pm25"].to_dict() == {
        utc("2024-10-26 23:00") + pd.Timedelta(hours=i): i for i in range(4)
    }


def test_an_unsure_or_impossible_hour_moves_no_neighbour(read):
    autumn = read(
        "time,pm25\n2024-10-27 01:00,1\n2024-10-27 02:00,2\n2024-10-27 03:00,3",
        timezone="Europe/Rome",
    )
    assert autumn["pm25"].to_dict() == {utc("2024-10-26 23:00"): 1, utc("2024-10-27 02:00"): 3}
    spring = read(
        "time,pm25\n2024-03-31 01:00,1\n2024-03-31 02:00,2\n2024-03-31 03:00,3",
        timezone="Europe/Rome",
    )
    assert spring["pm25"].to_dict() == {utc("2024-03-31 00:00"): 1, utc("2024-03-31 01:00"): 3}
    assert "standard time" in spring.attrs["notes"][0]


def test_days_in_a_zone_that_changes_its_clocks_at_midnight(read):
    table = read("date,pm25\n2024-09-07,1\n2024-09-08,2\n2024-09-09,3", timezone="America/Santiago")
    assert list(table.index) == [
        utc("2024-09-07 04:00"),
        utc("2024-09-08 04:00"),
        utc("2024-09-09 03:00"),
    ]
    assert list(table["end"][:2]) == list(table.index[1:])


def test_a_sample_every_third_day_covers_one_day(read):
    table = read("date,pm25\n2024-05-14,1\n2024-05-17,2\n2024-05-20,3")
    assert (table["end"] - table.index == pd.Timedelta(days=1)).all()


@pytest.mark.parametrize("unit", ["s", "us", "ns"])
def test_an_hour_ending_reading_labels_the_hour_before_its_stamp(read, unit):
    table = read(
        "time,pm25\n2024-07-01 11:00,11\n2024-07-01 12:00,12", timezone="UTC+1", stamp="end"
    )
    clocks = ["08:59:59", "09:00:00", "09:59:59", "10:00:00", "11:00:00"]
    times = pd.Series([*(utc(f"2024-07-01 {clock}") for clock in clocks), pd.NaT]).dt.as_unit(unit)
    joined = join_readings(times, table)
    np.testing.assert_array_equal(joined["pm25"], [np.nan, 11, 11, 12, np.nan, np.nan])
    assert list(joined.iloc[2, 1:]) == [utc("2024-07-01 09:00"), utc("2024-07-01 10:00")]


@pytest.mark.parametrize(
    ("stamp", "expected"), [("start", [50, 60, 60, np.nan]), ("end", [60, 60, np.nan, np.nan])]
)
def test_weather_is_the_nearest_valid_value_within_90_minutes(tmp_path, stamp, expected):
    (tmp_path / "w.csv").write_text(
        "time,rh\n2024-07-01 10:00,50\n2024-07-01 11:00,60\n2024-07-01 12:00,\n2024-07-01 18:00,70"
    )
    weather = Tables().read(
        Table(path=str(tmp_path / "w.csv"), timezone="UTC", stamp=stamp, period="1h"),
        "weather",
        None,
    )
    times = pd.Series(
        [utc(f"2024-07-01 {clock}") for clock in ("10:10", "10:40", "12:30", "12:31")]
    )
    np.testing.assert_array_equal(join_weather(times, [weather])["humidity"], expected)


def test_a_file_with_no_header_or_an_odd_one_is_read_as_told(read):
    rows = "Our monitor\n13 03 24|22h|8.5\n13 03 24|23h|9.5\n"
    told = {"time_format": "%d %m %y %Hh"}
    for table in (
        read(rows, header=["date", "time", "pm25"], **told),
        read(rows, header="date, time, pm25", **told),
        read(
            rows.replace("\n", "\nA|B|7\n", 1),
            header=2,
            columns={"date": "A", "time": "B", "pm25": "7"},
            **told,
        ),
    ):
        assert table["pm25"].to_dict() == {
            utc("2024-03-13 22:00"): 8.5,
            utc("2024-03-13 23:00"): 9.5,
        }


@pytest.mark.parametrize("unit", ["m/sec", "m s**-1", "Meters per second"])
def test_metres_a_second(read, unit):
    assert (
        read(f"time,wind speed ({unit}),temp (F)\n2024-03-01 10:00,4,50")["wind_speed"].item() == 4
    )


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_an_accent_far_into_a_file_is_whole(tmp_path, encoding):
    times = pd.date_range("2020", periods=20_000, freq="h")
    table = pd.DataFrame({"time": times, "site": ["Como"] * 19_998 + ["Cantù"] * 2, "pm25": 5})
    table.to_csv(tmp_path / "t.csv", index=False, encoding=encoding)
    assert (
        read_table(tmp_path / "t.csv", timezone="UTC", station="Cantù").attrs["station"] == "Cantù"
    )


def test_empty_and_metadata_members_of_a_zip_stop_nothing_and_are_named(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("a-empty.csv", "")
        archive.writestr("b-header.csv", "time,pm25\n")
        archive.writestr("c-sites.csv", "site,latitude,longitude\nA,45.1,9.2\n")
        archive.writestr("d-ozone.csv", CSV.replace("pm25", "o3"))
        archive.writestr("e.csv", CSV)
    assert_clean(tmp_path / "a.zip")
    assert "c-sites.csv" in " ".join(read_table(tmp_path / "a.zip", timezone="UTC").attrs["notes"])
    with zipfile.ZipFile(tmp_path / "a.zip", "a") as archive:
        archive.writestr("f.csv", CSV.replace("03-12 23", "03-42 23"))
    with pytest.raises(InputError, match=r"f\.csv: line 3"):  # but readings are never passed over
        read_table(tmp_path / "a.zip", timezone="UTC")


def test_a_url_may_name_some_members_of_a_zip(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("ours/a.csv", CSV)
        archive.writestr("theirs/a.csv", CSV.replace("8.5", "77"))
    assert_clean(f"zip://ours/*.csv::{tmp_path}/a.zip")


def test_a_variable_can_be_left_out(read):
    table = read("time,rh,wind (Beaufort)\n2024-03-01 10:00,70,4", columns={"wind_speed": "none"})
    assert (list(table), table.attrs["unused"]) == (["end", "humidity"], ("wind (Beaufort)",))


@pytest.mark.parametrize("cell", ["-3.5", "\N{MINUS SIGN}3.5", "3.5-", "(3.5)"])
def test_a_negative_temperature(read, cell):
    assert read(f"time,temp\n2024-03-01 10:00,{cell}")["temperature"].item() == -3.5


def test_the_only_member_of_a_zip_needs_no_extension(tmp_path):
    table = pd.DataFrame({"time": ["2024-05-31 13:00", "2024-05-31 14:00"], "pm25": [7, 9]})
    table.to_csv(tmp_path / "pm2.5.zip", index=False)  # which pandas stores as `pm2.5`
    assert read_table(tmp_path / "pm2.5.zip", timezone="UTC")["pm25"].tolist() == [7, 9]
