"""What a second run decodes, and that it is never served anything stale."""

import os
import shutil
from pathlib import Path

import pandas as pd
import pytest
from helpers import run, same_results, with_readings


@pytest.fixture
def short(loose):
    return loose | {"end": "2014-05-30"}


def test_an_unchanged_job_or_a_model_setting_decodes_nothing(short, tmp_path):
    first = run(tmp_path, short)
    written = (first.folder / "estimates.csv").stat().st_mtime_ns
    assert (first.decoded, run(tmp_path, short).decoded) == (79, 0)
    assert (first.folder / "estimates.csv").stat().st_mtime_ns == written
    other = run(tmp_path, short, model={"recipe": "psp", "threshold": 20})
    assert other.decoded == 0
    assert other.estimates["pm25_estimate"].equals(first.estimates["pm25_psp"])


def test_one_more_day_decodes_only_that_day(short, tmp_path):
    camera = with_readings(short, tmp_path, lambda table: table[:"2014-05-28"])
    run(tmp_path, camera | {"end": "2014-05-31"})
    assert run(tmp_path, camera | {"end": "2014-06-01"}).decoded == 3


def test_changed_readings_decode_at_most_their_frames_and_score_as_a_fresh_run(short, tmp_path):
    run(tmp_path, short)
    camera = with_readings(
        short, tmp_path, lambda table: table.shift(5).fillna(20).where(table.notna())
    )
    again, fresh = run(tmp_path, camera), run(tmp_path / "fresh", camera)
    assert 0 < again.decoded <= again.estimates.query("status != 'night'")["pm25_measured"].count()
    assert again.metrics["recipes"] == fresh.metrics["recipes"]
    psp = again.estimates["pm25_psp"].dropna()  # absent, never stale, where it was not decoded
    assert psp.equals(fresh.estimates["pm25_psp"][psp.index])
    same_results(run(tmp_path, camera, relearn=True).folder, fresh.folder)


def test_a_changed_frame_or_region_is_measured_again(short, tmp_path):
    camera = short | {"pm25": None}

    def contrasts(outcome):
        return (
            pd.read_parquet(outcome.folder / "features.parquet")
            .set_index("file")["roi_contrast"]
            .dropna()
        )

    before = contrasts(run(tmp_path, camera))
    target, source = (Path(camera["images"], name) for name in before.index[[3, 9]])
    stat = target.stat()
    shutil.copyfile(source, target)
    os.utime(target, ns=(stat.st_atime_ns, stat.st_mtime_ns))
    outcome = run(tmp_path, camera)
    assert (outcome.decoded, contrasts(outcome).iloc[3]) == (1, before.iloc[9])
    moved = run(tmp_path, camera | {"rois": [{"name": "near", "box": [0, 0.8, 1, 1]}]})
    assert moved.decoded == 79
    assert (contrasts(moved) != before).all()


def test_damaged_cache_files_are_made_again(short, tmp_path):
    folder = run(tmp_path, short).folder
    shutil.copytree(folder, tmp_path / "before")
    chunk = sorted((folder / "cache/sums").iterdir())[4]
    for path in (chunk, folder / "cache/scene.npz", folder / "cache/psp-1-1.npz"):
        data = bytearray(path.read_bytes())
        data[len(data) // 2] ^= 0xFF
        path.write_bytes(data)
    (folder / "estimates.csv").unlink()
    assert 0 < run(tmp_path, short).decoded <= 4
    same_results(folder, tmp_path / "before")


def test_results_do_not_depend_on_chunks_or_workers(camera, outcome, tmp_path, monkeypatch):
    monkeypatch.setattr("gpupm.features.chunks.CHUNK_FRAMES", 1)
    monkeypatch.setattr("gpupm.features.feature_table.STREAM_ROWS", 7)
    monkeypatch.setattr("gpupm.features.extractor.Extractor._task_size", lambda *_: 5)
    same_results(run(tmp_path, camera, compute={"workers": 1}).folder, outcome.folder)


def test_a_job_without_psp_learns_no_masks_and_decodes_nothing_for_new_readings(short, tmp_path):
    first = run(tmp_path, short, model={"compare": ["liu2016"]})
    assert not list(first.folder.glob("cache/psp*"))
    assert not pd.read_parquet(first.folder / "features.parquet").filter(like="psp").size
    camera = with_readings(short, tmp_path, lambda table: table.shift(30))
    again = run(tmp_path, camera, model={"compare": ["liu2016"]})
    assert again.decoded == 0
    assert again.metrics["recipes"] != first.metrics["recipes"]


def test_asking_for_psp_later_gives_a_fresh_runs_results(short, tmp_path):
    camera = with_readings(short, tmp_path, lambda table: table[:"2014-05-22"])
    run(tmp_path, camera, model={"compare": []})
    same_results(run(tmp_path, camera).folder, run(tmp_path / "fresh", camera).folder)
