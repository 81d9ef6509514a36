"""The benchmarks still run, on tiny inputs, and measure what they say. No time is asserted."""

from dataclasses import replace
from functools import partial

import emulator
import pandas as pd
import pytest
from helpers import run

from bench import accuracy, clock, features, gpu, interfaces, plain, scale, search
from bench.common import sample_camera, write_job
from gpupm.compute.backend import Backend
from gpupm.readings.gather import gather
from gpupm.sample.sample_archive import Simulation


def test_the_peers_compute_our_features():
    row = features.main(quick=True).set_index("what")["320x180"]  # it asserts that they agree
    assert 0.1 < row["PSP share"] < 0.8


def test_a_peer_that_computes_something_else_is_caught(monkeypatch):
    monkeypatch.setattr(features.OpenCV, "__call__", lambda *_: None)
    with pytest.raises(AssertionError, match="Not equal"):
        features.main(quick=True)


def test_the_searches_reach_the_same_error():
    errors = search.main(quick=True)["RMSE"]
    assert 0 < errors.max() < 1.05 * errors.min()


def test_accuracy_reports_a_runs_own_scores(tmp_path):
    table = accuracy.main(quick=True)[0].set_index("recipe")
    camera = sample_camera(tmp_path / "sample", Simulation(days=14, size=(160, 90)))
    metrics = run(tmp_path, camera).metrics
    for name, schemes in (metrics["recipes"] | metrics["baselines"]).items():
        for scheme, scores in schemes.items():
            assert table.loc[name, f"{scheme} rmse"] == pytest.approx(scores["rmse"])


def test_the_clock_trial_names_the_errors_that_it_makes(camera, tmp_path):
    row = clock.main(write_job(tmp_path / "job.yaml", camera)).iloc[0]
    assert row["stretches"] > 0 == row["alarms"]
    assert row[["-8 h", "-4 h", "+4 h", "+8 h"]].tolist() == [-8, -4, 4, 8]


def test_the_timed_interfaces_do_their_work(tmp_path):
    parts = (interfaces.predict, interfaces.notebook, interfaces.tables, interfaces.kinds)
    parts += (interfaces.watch,)
    seconds = [row[1] for part in parts for row in part(tmp_path, quick=True)]
    assert min(seconds) > 0
    rows = pd.read_csv(tmp_path / "run-JPEG/simulated/estimates.csv")
    assert len(rows) == len(list((tmp_path / "JPEG").iterdir()))
    assert rows["pm25_estimate"].count() > 25


def test_a_long_archive_has_as_many_frames_as_it_says_all_scored(tmp_path):
    row = scale.frames(tmp_path, [1300]).iloc[0]
    rows = pd.read_csv(tmp_path / "job-1300-out/simulated/estimates.csv")
    assert (len(rows), rows["pm25_estimate"].count()) == (1300, 1300)
    assert row["ms a frame"] == pytest.approx(row["seconds"] / 1.3)
    assert 0.05 < row["peak GB"] < 4


def test_the_timed_workers_measure_every_frame(tmp_path, monkeypatch):
    tables, measure = [], scale.FeatureTable.measure
    monkeypatch.setattr(scale.FeatureTable, "measure", lambda *a: tables.append(measure(*a)))
    scale.workers(tmp_path, features.load_files(None, (320, 180)), 32, 1)
    assert {table.decoded for table in tables} == {32}  # none came from an earlier round's cache


def test_the_plain_script_scores_about_as_gpupm_does(camera, outcome, tmp_path, monkeypatch):
    monkeypatch.setattr(plain, "PAPER_GRID", plain.PAPER_GRID._make([(32, 512), (0.125,)]))
    monkeypatch.setattr(plain, "cpu_limit", lambda: 1)
    monkeypatch.setattr(plain, "gather", lambda *a: without_broken(gather(*a), outcome))
    scores = plain.main(write_job(tmp_path / "job.yaml", camera))
    for name, ours in outcome.metrics["recipes"].items():
        assert scores[name] == pytest.approx(ours["blocked"]["r2"], abs=0.2)


def without_broken(inputs, outcome):
    """The plain script has no guards."""
    return replace(inputs, frames=inputs.frames[outcome.estimates["pm25_estimate"].notna()])


def test_without_a_gpu_every_row_is_listed_as_skipped():
    if gpu.choose("auto").gpu:
        pytest.skip("there is a GPU")
    assert gpu.main()["result"].str.startswith("skipped").sum() == len(gpu.PARTS)


def test_the_gpu_rows_run_on_the_emulator(emulated, tmp_path, monkeypatch):
    files, engine = features.load_files(None, (320, 180)), emulator.engine(emulated)
    monkeypatch.setattr(gpu, "load_files", lambda *_: files)
    monkeypatch.setattr(gpu, "Backend", lambda *_: Backend())
    monkeypatch.setattr(gpu, "decodes", lambda kinds: kinds == gpu.ON_THE_GPU)
    monkeypatch.setattr(gpu, "new_decoder", lambda *_: emulator.DeviceDecoder())
    monkeypatch.setattr(gpu.gpu_engine, "this_threads_engine", lambda: engine)
    monkeypatch.setattr(gpu.gpu_engine, "MAX_BATCH", 2)
    bench = gpu.Bench(None, tmp_path)
    once = partial(bench.rate, threads=1, batches=1)
    monkeypatch.setattr(bench, "rate", lambda work, *_: once(work))
    shifts, differences = dict(gpu.agreement(bench)).values()
    assert (shifts, differences < 1) == (0, True)
    rates = {**dict(gpu.decoders(bench)), **dict(gpu.engine(bench)), **dict(gpu.cucim(bench))}
    assert rates.pop("decoding alone, hardware decoder only, frames/s").startswith("skipped")
    assert len(rates) == 7 and min(rates.values()) > 0
