"""The benchmarks still run, on tiny inputs. No time is asserted."""

import pytest

from bench import accuracy, features, gpu, interfaces, plain, scale, search
from bench.common import write_job


def test_the_peers_compute_our_features():
    assert list(features.main(quick=True)["frame"]) == ["320x180"]  # it compares their values


def test_search():
    errors = search.main(quick=True)["RMSE"]
    assert errors.max() < 1.05 * errors.min()


def test_accuracy():
    assert list(accuracy.main(quick=True)["recipe"]) == [
        "tiles",
        "liu2016",
        "psp",
        "mean",
        "weather",
    ]


def test_interfaces():
    assert len(interfaces.main("predict tables kinds", quick=True)) == 9


def test_scale():
    frames, workers = scale.main("frames workers", quick=True)
    assert (list(frames["frames"]), len(workers)) == ([1300], 2)


def test_the_plain_script_fits_every_recipe(camera, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(plain, "PAPER_GRID", plain.PAPER_GRID.__class__((5,), (-1,)))
    monkeypatch.setattr(plain, "cpu_limit", lambda: 1)
    plain.main(write_job(tmp_path / "job.yaml", camera | {"end": "2014-05-18"}))
    assert capsys.readouterr().out.count("blocked R²") == 4


def test_without_a_gpu_every_row_is_listed_as_skipped():
    if gpu.choose("auto").gpu:
        pytest.skip("there is a GPU")
    assert gpu.main()["result"].str.startswith("skipped").sum() == len(gpu.PARTS)
