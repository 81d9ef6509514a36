"""One series, its intervals, its flags, and a monitor's faults."""

import re

import numpy as np
import pandas as pd
import pytest
from helpers import utc

from gpupm import InputError, read_table
from gpupm.job.yaml_text import parse_yaml

HOURS = pd.date_range("2024-03-14", periods=6, freq="h")
HOUR = pd.Timedelta(hours=1)


def csv(*parts):
    return pd.concat(pd.DataFrame(part) for part in parts).to_csv(index=False)


def suggested(error):
    """The option that a message offers, as a job would read it."""
    return parse_yaml(re.search(r"as in `(.*?)`", str(error.value))[1], "")


TWO_SERIES = {
    "an unknown site": ({"Messort": "A, north"}, {"Messort": "B"}, 0),
    "one at other minutes": ({"Messort": "A"}, {"Messort": "B"}, 26),
    "a pollutant": ({"Stoff": "fine"}, {"Stoff": "coarse"}, 0),
    "a method at one site": ({"site": "A", "kind": "BAM"}, {"site": "A", "kind": "FRM"}, 0),
    "sensors with no site": ({"sensor_id": "007"}, {"sensor_id": "8"}, 0),
    "places with no name": ({"lat": 45.5, "lon": 9}, {"lat": 45.6, "lon": 9}, 0),
    "one site after another": ({"Monitoring Site": "A"}, {"Monitoring Site": "B"}, 360),
}


@pytest.mark.parametrize("name", TWO_SERIES)
def test_two_series_are_never_merged_and_the_option_offered_parts_them(read, name):
    first, second, minutes = TWO_SERIES[name]
    text = csv(
        {"time": HOURS, **first, "value": np.arange(10, 16)},
        {"time": HOURS + pd.Timedelta(minutes=minutes), **second, "value": np.arange(50, 56)},
    )
    with pytest.raises(InputError, match="several") as error:
        read(text)
    table = read(text, **suggested(error))
    assert list(table["pm25"]) in (list(range(10, 16)), list(range(50, 56)))
    assert set(table["end"] - table.index) == {HOUR}


def test_columns_that_only_describe_the_rows_part_nothing(read):
    times = pd.date_range("2024-03-14", periods=200, freq="30min")
    rng = np.random.default_rng(0)
    others = {
        "dir": rng.choice(list("NESW"), 200),
        "weekday": times.day_name(),
        "minute": times.minute,
    }
    others |= {"worst": rng.choice(["PM2.5", "O3"], 200), "pm10": rng.integers(20, 30, 200)}
    assert read(csv({"time": times, "pm25": rng.gamma(9, 2, 200), **others}))["pm25"].count() == 200


def test_a_station_may_head_a_column_or_be_in_an_unknown_one(read):
    wide = csv(
        *(
            {"time": HOURS, "type": kind, "1A": a, "2A": 9}
            for kind, a in (("AQI", 70), ("PM2.5", 21))
        )
    )
    long = csv(*({"time": HOURS, "Ort": place, "pm25": a} for place, a in (("2A", 9), ("1A", 21))))
    for text in (wide, long):
        assert list(read(text, station="1A")["pm25"]) == [21] * 6


def test_another_pollutant_is_not_taken_for_pm25(read):
    text = csv({"time": HOURS, "Stoff": "PM10", "Wert": 30})
    with pytest.raises(InputError, match=r"no PM2\.5 among: PM10"):
        read(text, columns={"pm25": "Wert"})


def test_an_end_column_gives_each_interval_and_a_period_chooses_among_them(read):
    daily = {"start": HOURS[:1], "end": HOURS[:1] + 24 * HOUR, "pm25": 20}
    later = {"start": HOURS + 24 * HOUR, "end": HOURS + 25 * HOUR, "pm25": 7}
    table = read(csv(daily, later))
    assert list((table["end"] - table.index) / HOUR) == [24] + [1] * 6
    both = csv(daily, {"start": HOURS, "end": HOURS + HOUR, "pm25": 7})
    with pytest.raises(InputError, match="mixes means over 1h, 1d") as error:
        read(both)
    assert list(read(both, **suggested(error))["pm25"]) == [7] * 6
    assert list(read(both, period="1d")["pm25"]) == [20]
    with pytest.raises(InputError, match="running mean over 1d"):
        times = pd.date_range("2024", periods=30, freq="h")
        read(csv({"start": times, "end": times + 24 * HOUR, "pm25": 7}))


def test_intervals_come_from_the_chosen_station_alone(read):
    quick = {"site": "A", "time": pd.date_range("2024-03-14", periods=99, freq="5min"), "pm25": 1}
    table = read(csv(quick, {"site": "B", "time": HOURS, "pm25": 2}), station="B")
    assert set(table["end"] - table.index) == {HOUR}


@pytest.mark.parametrize("stamp", ["start", "end"])
def test_irregular_steps_leave_no_gaps_or_overlaps_but_an_outage_stays_one(read, stamp):
    steps = np.random.default_rng(0).integers(140, 160, 100)
    steps[50] = 7200
    times = pd.Timestamp("2024-03-14 08:00") + pd.to_timedelta(steps.cumsum(), unit="s")
    table = read(csv({"time": times, "pm25": np.arange(100)}), stamp=stamp)
    gaps = (table.index[1:] - table["end"][:-1]).dt.total_seconds()
    assert list(np.flatnonzero(gaps)) == [49]
    assert 7040 <= gaps.max() <= 7060


def test_a_series_that_changes_its_pace_has_no_gaps(read):
    times = pd.date_range("2024-03-14", periods=96, freq="15min").append(
        pd.date_range("2024-03-15", periods=20, freq="h")
    )
    table = read(csv({"time": times, "pm25": np.arange(116)}))
    assert list(table["end"][:-1]) == list(table.index[1:])


@pytest.mark.parametrize(
    "times",
    [
        {"time": pd.date_range("2024-03-14 01:00", periods=24, freq="h")},
        {"date": "2024-03-14", "hour": np.arange(1, 25)},
        {"time": [f"20240314{hour:02}" for hour in range(1, 25)]},
    ],
)
def test_a_table_of_whole_days_that_end_at_midnight_is_hour_ending(read, times):
    text = csv(times | {"pm25": np.arange(24)})
    assert list(read(text).index) == list(pd.date_range(utc("2024-03-14"), periods=24, freq="h"))
    assert read(text, stamp="start").index[0] == utc("2024-03-14 01:00")


def test_a_downloads_unfinished_last_file_follows_the_others(tmp_path):
    times = pd.date_range("2024-03-14 01:00", periods=30, freq="h")
    for name, part in (("a.csv", times[:24]), ("b.csv", times[24:])):
        (tmp_path / name).write_text(csv({"time": part, "pm25": part.hour}))
    assert list(read_table(tmp_path, timezone="UTC").index) == list(times.tz_localize("UTC") - HOUR)


def test_a_column_for_each_hour_may_have_one_of_flags_beside_it(read):
    row = {"ANO": 2024, "MES": 3, "DIA": 14}
    for hour in range(1, 25):
        row |= {f"H{hour:02}": hour, f"V{hour:02}": "N" if hour == 2 else "V"}
    table = read(pd.DataFrame([row]).to_csv(index=False, sep=";"))
    assert table["pm25"][:3].dropna().to_dict() == {
        utc("2024-03-14 00:00"): 1,
        utc("2024-03-14 02:00"): 3,
    }


@pytest.mark.parametrize(
    ("title", "flags"),
    [
        ("Validity", [1, -1, 2, -99, 3, 1]),
        ("is_valid", [True, False, True, False, True, True]),
        ("invalid", [0, 1, 0, 1, 0, 0]),
        ("PM2.5 status", ["Ratified", "Suspect", "Provisional", "Invalid", "", "ok"]),
    ],
)
def test_validity_flags_are_obeyed(read, title, flags):
    table = read(csv({"time": HOURS, "pm25": 5, title: flags}))
    assert list(np.flatnonzero(table["pm25"].isna())) == [1, 3]


def test_flags_of_unknown_meaning_are_asked_about(read):
    text = csv({"time": HOURS, "pm25": np.arange(6), "QC": [0, 0, 7, 0, 0, 0]})
    with pytest.raises(InputError, match="'QC' has flags") as error:
        read(text)
    assert list(read(text, **suggested(error))["pm25"]) == [0, 1, 3, 4, 5]


def test_of_columns_with_one_name_the_option_offered_picks_one(read):
    text = "time,PM2.5,PM2.5\n2024-03-14 10:00,1,2\n"
    with pytest.raises(InputError, match="several columns") as error:
        read(text)
    assert read(text, **suggested(error))["pm25"].item() == 1
    assert read(text, columns={"pm25": "PM2.5 #2"})["pm25"].item() == 2


def air():
    rng = np.random.default_rng(0)
    return pd.Series(rng.normal(14, 3, 400).round(), pd.date_range("2024", periods=400, freq="h"))


@pytest.mark.parametrize(
    ("values", "fault"),
    [
        ([985] * 48, "stuck"),
        ([0] * 30, "stuck"),
        ([200], "spike"),
        ([985] * 3, "spike"),
        ([700, 985], "spike"),
    ],
)
def test_a_monitors_faults_are_left_out_and_counted(read, values, fault):
    readings = air()
    readings.iloc[100 : 100 + len(values)] = values
    table = read(readings.rename("pm25").to_csv(index_label="time"))
    assert list(np.flatnonzero(table["pm25"].isna())) == list(range(100, 100 + len(values)))
    assert table.attrs["counts"]["pm25"] == {"valid": 400 - len(values), fault: len(values)}


@pytest.mark.parametrize(
    "values", [[60, 300, 700, 650, 400, 90], [150, 140], [420, 480, 450], [3] * 14]
)
def test_real_episodes_and_calm_clean_nights_stay_in(read, values):
    readings = air()
    readings.iloc[100 : 100 + len(values)] = values
    assert read(readings.rename("pm25").to_csv(index_label="time"))["pm25"].count() == 400
