"""What users stored with a release opens whole."""

import shutil
from pathlib import Path

import pandas as pd
import pytest
from helpers import ROOT, cli

import gpupm
from bench.common import sample_camera
from gpupm.outputs.camera_files import stored_metrics
from gpupm.outputs.outcome import Outcome
from gpupm.sample.sample_archive import Simulation

STORED = ROOT / "tests/stored/format-1"
SECOND = ROOT / "tests/stored/format-2"


@pytest.mark.parametrize("recipe", ["tiles", "liu2016", "psp"])
def test_a_model_gives_its_estimates(recipe):
    expected = pd.read_csv(STORED / f"{recipe}.csv").iloc[:, 2:6]
    model = gpupm.load_model(STORED / f"{recipe}.npz")
    found = model.predict(STORED / "frames", weather=STORED / "weather.csv")
    pd.testing.assert_frame_equal(found.iloc[:, 2:6], expected, atol=0.01)


def test_a_model_with_two_views_gives_its_rows():
    expected = pd.read_csv(SECOND / "predicted.csv", dtype={"view": "Int64"})
    found = gpupm.load_model(SECOND / "model.npz").predict(SECOND / "frames")
    columns = ["status", "pm25_estimate", "pm25_low", "pm25_high", "view", "shift_x", "shift_y"]
    assert set(expected["view"]) == {1, 2}
    assert set(expected.query("status == 'ok'")["light"]) == {"day", "night"}
    pd.testing.assert_frame_equal(found[columns], expected[columns], atol=0.01)


def test_a_log_is_added_to(tmp_path):
    log = Path(shutil.copy(STORED / "log.csv", tmp_path))
    weather = ["--weather", STORED / "weather.csv"]
    cli("predict", STORED / "tiles.npz", STORED / "frames", *weather, "--output", log, "--append")
    assert log.read_text().startswith((STORED / "log.csv").read_text())
    assert pd.read_csv(log).shape == (3, 8)  # it keeps the columns that it began with
    found, expected = (
        pd.read_csv(path).drop(columns="file") for path in (log, STORED / "tiles.csv")
    )
    pd.testing.assert_frame_equal(found[expected.columns], expected, atol=0.01)


def test_a_watched_folder_is_gone_on_with(tmp_path):
    live = shutil.copytree(SECOND / "live", tmp_path / "live")
    done = cli("watch", SECOND / "model.npz", SECOND / "frames", "--output", live, "--once")
    assert (done.returncode, "0 new rows" in done.stderr) == (3, True)  # its frames are old
    for name in ("estimates.csv", "hourly.csv", "daily.csv"):
        stored = pd.read_csv(SECOND / "live" / name)
        pd.testing.assert_frame_equal(pd.read_csv(live / name)[stored.columns], stored, atol=0.01)


def test_results_of_format_2_keep_their_columns_and_keys(outcome):
    stored = Outcome("simulated", SECOND)
    assert set(stored.estimates) <= set(outcome.estimates)
    assert set(stored_metrics(SECOND)) <= set(outcome.metrics)


def test_a_job_runs_and_its_results_keep_their_columns_and_keys(tmp_path):
    def keys(tree, above=""):
        for key, value in tree.items():
            yield above + key
            yield from keys(value, f"{above}{key}.") if isinstance(value, dict) else ()

    sample_camera(tmp_path / "sample", Simulation(days=14, size=(160, 90)))
    outcome = gpupm.run_job(shutil.copy(STORED / "job.yaml", tmp_path))["simulated"]
    stored = Outcome("simulated", STORED)
    assert list(outcome.estimates)[: stored.estimates.shape[1]] == list(stored.estimates)
    assert set(keys(stored_metrics(STORED))) <= set(keys(outcome.metrics))
    columns = ["time", "file", "pm25_measured"]
    pd.testing.assert_frame_equal(outcome.estimates[columns], stored.estimates[columns])
