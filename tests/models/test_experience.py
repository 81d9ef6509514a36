"""`ok` means that the interval holds."""

import numpy as np
import pandas as pd
import pytest
from helpers import run, veiled, with_readings

import gpupm
from bench.common import sample_files
from gpupm.engines.decode import decode
from gpupm.models.conformal import Interval
from gpupm.models.training_set import drawn


@pytest.fixture(scope="module")
def model(outcome):
    return gpupm.load_model(outcome.folder / "model.npz")


@pytest.fixture(scope="module")
def clear(outcome, camera):
    """A clear day's pixels, and their time."""
    row = outcome.estimates.query("status == 'ok' and 0 < haze_index < 0.1").iloc[0]
    return decode(sample_files(camera)[row["file"].rpartition("/")[2]]), row["time"]


def test_each_doubt_has_its_reason_and_a_wider_interval(model, clear):
    pixels, time = clear
    rows = model.predict(
        [pixels, veiled(pixels, 0.35), pixels, pixels],
        times=[time, time, time + pd.Timedelta(days=200), time],
        weather={"humidity": 60, "temperature": [22, 22, 22, -20], "wind_speed": 3},
    )
    assert list(rows["reason"].fillna("")) == ["", "hazier", "season", "weather"]
    assert list(rows["status"]) == ["ok", *["extrapolated"] * 3]
    widths = rows["pm25_high"] - rows["pm25_low"]
    assert (widths[1:] > 1.5 * widths[0]).all()
    assert rows["pm25_high"][1] >= 3 * model.fits[1][0].highest - 0.001


def test_a_picture_like_dusk_does_not_vouch_for_a_time_in_the_dark():
    dusk, night, sun_up = [0.0, 1.0], [1.0, 0.0], np.repeat([0.0, -0.5], 30)
    rng = np.random.default_rng(0)
    seen, y = np.repeat([dusk, night], 30, axis=0) + rng.normal(0, 0.05, (60, 2)), np.ones(60)
    interval = Interval.of(seen, sun_up, y, y, np.arange(60) % 5)
    places, suns = np.array([dusk, night, dusk]), np.array([0, -0.5, -0.5])
    assert list(interval.around(np.ones(3), places, suns)[1]) == [False, False, True]


def test_a_daylit_picture_dated_at_midnight_is_not_ok(model, outcome, clear):
    midnight = outcome.estimates.query("status == 'ok' and light == 'night'")["time"].iloc[0]
    midnight = midnight.floor("D") + pd.Timedelta(hours=16)
    row = model.predict(clear[0], times=[midnight]).iloc[0]
    assert (row["light"], row["status"] == "ok") == ("night", False)


def test_the_haze_index_is_the_optical_depth_that_was_added(model, clear):
    pixels, time = clear
    sky = pixels[30:40].mean(axis=(0, 1))
    rows = model.predict([veiled(pixels, np.exp(-d), sky) for d in (0, 0.5, 1)], times=[time] * 3)
    assert list(rows["haze_index"].diff()[1:]) == pytest.approx([0.5, 0.5], abs=0.1)


def test_fog_needs_humidity_and_a_picture_that_shows_it(model, clear):
    pixels, time = clear
    hazy = veiled(pixels, 0.25)
    rows = model.predict([pixels, hazy, hazy], times=[time] * 3, weather={"humidity": [99, 99, 80]})
    assert list(rows["status"]) == ["ok", "fog", "extrapolated"]
    assert rows["haze_index"].notna().all()


@pytest.mark.parametrize("recipe", ["tiles", "psp"])
def test_with_shuffled_readings_no_row_is_ok(camera, tmp_path, recipe):
    def shuffled(table):
        return table.sample(frac=1, random_state=0).set_axis(table.index)[:"2014-07-10"]

    settings = {"recipe": recipe, "compare": []}
    outcome = run(tmp_path, with_readings(camera, tmp_path, shuffled), model=settings)
    later = gpupm.load_model(outcome.folder / "model.npz").predict(camera["images"])
    for rows in (outcome.estimates, later):
        assert set(rows.dropna(subset="pm25_estimate")["reason"]) == {"no_skill"}
        assert set(rows.query("light == 'night'")["status"]) == {"night"}


def test_a_model_that_its_report_rejects_is_not_ok_either(camera, tmp_path, monkeypatch):
    monkeypatch.setattr("gpupm.estimates.result.LEAST_GAIN", 0.99)
    camera = with_readings(camera, tmp_path, lambda table: table[:"2014-07-01"])
    outcome = run(tmp_path, camera, model={"compare": []})
    later = gpupm.load_model(outcome.folder / "model.npz").predict(camera["images"])
    assert "ok" not in {*later["status"], *outcome.estimates["status"][-30:]}


def test_nights_that_tell_nothing_stay_night_and_spare_the_days(camera, outcome, tmp_path):
    def spoil(table):
        night = table.index.hour.isin(range(12, 18))
        table[night] = table[night].sample(frac=1, random_state=0).to_numpy()
        return table

    spoilt = run(tmp_path, with_readings(camera, tmp_path, spoil), model={"compare": []})
    assert set(spoilt.estimates.query("light == 'night'")["status"]) == {"night"}
    before, after = (each.metrics["recipes"]["tiles"]["blocked"] for each in (outcome, spoilt))
    assert after["rmse"] < 1.2 * before["rmse"]


def test_the_model_file_says_when_it_was_trained_and_how_well_it_did(model, outcome):
    assert [time[:10] for time in model.about.trained] == ["2014-05-05", "2014-07-20"]
    assert model.about.scores["blocked"] == outcome.metrics["recipes"]["tiles"]["blocked"]
    assert model.id == outcome.metrics["model"]["id"]
    assert outcome.estimates["model"].nunique() == 5  # one for each fold


def test_a_bounded_training_set_keeps_a_short_episode():
    y = np.ones(10_000)
    y[5000:5008] = 90
    rows = drawn(y, np.ones(len(y), bool), 200, episodes=True).rows
    assert (len(rows) <= 200, (y[rows] == 90).sum()) == (True, 8)
    assert np.histogram(rows, 4)[0].min() > 45
