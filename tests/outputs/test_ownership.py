"""No file of the user's is lost, and nothing private is written where it may be shared."""

import os
import re
import shutil
import stat
from pathlib import Path

import pytest
from helpers import cli, run, web_server

import gpupm
from bench.common import write_job
from gpupm import InputError


@pytest.fixture
def short(loose):
    return loose | {"end": "2014-05-12", "pm25": None, "weather": None}


@pytest.mark.parametrize(
    "name", ["index.html", "summary.csv", "simulated/report.html", "simulated/scene.png"]
)
def test_a_run_replaces_no_file_that_it_did_not_write(short, tmp_path, name):
    (own := tmp_path / "job-out" / name).parent.mkdir(parents=True)
    own.write_text("my own work")
    with pytest.raises(InputError, match=f"did not write .*{name}"):
        run(tmp_path, short)
    assert own.read_text() == "my own work"
    own.unlink()
    shutil.rmtree(run(tmp_path, short).folder / "cache")
    assert run(tmp_path, short).decoded > 0  # its own it does replace, with or without the cache


def test_an_output_inside_the_images_adds_no_frame(short, tmp_path):
    counts = [len(run(tmp_path, short, output=short["images"]).estimates) for _ in range(2)]
    assert counts[0] == counts[1]


def test_predict_destroys_no_input(camera, outcome, tmp_path):
    table = Path(shutil.copy(camera["pm25"]["path"], tmp_path))
    (tmp_path / "link.csv").symlink_to(table)
    before, command = (
        table.read_bytes(),
        ["predict", outcome.folder / "model.npz", camera["images"]],
    )
    for options in (
        ["--pm25", table, "--output", table],
        ["--weather", tmp_path, "--output", tmp_path / "link.csv"],
    ):
        done = cli(*command, *options)
        assert (done.returncode, "is an input" in done.stderr) == (2, True)
    assert table.read_bytes() == before


def test_a_link_or_a_pipe_given_as_output_stays_one(camera, outcome, tmp_path):
    command = [
        "predict",
        outcome.folder / "model.npz",
        f"{camera['images']}/2014.07.zip",
        "--output",
    ]
    (target := tmp_path / "target.csv").touch(0o640)
    (link := tmp_path / "link.csv").symlink_to(target)
    cli(*command, link, check=True)
    assert (link.is_symlink(), stat.S_IMODE(target.stat().st_mode)) == (True, 0o640)
    os.mkfifo(pipe := tmp_path / "pipe")
    reader = os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)
    cli(*command, pipe, check=True)
    assert (os.read(reader, 2**16), pipe.is_fifo()) == (target.read_bytes(), True)
    os.close(reader)


def test_no_secret_is_told_and_no_local_path_is_shared(short, tmp_path):
    (folder := tmp_path / "Ann Lee").mkdir()
    (images := Path(shutil.move(short["images"], folder))).joinpath("broken.zip").write_text("?")
    with web_server(tmp_path, failing=["busy.zip"]) as host:
        changes = [
            {"images": str(images)},
            {"images": f"http://ann:hunter2@{host}/busy.zip"},
            {"images": f"http://{host}/hunter2/absent.zip?token=hunter2&a=b"},
            {"images": str(images), "pm25": f"http://ann:hun/t?er2@{host}/absent.csv"},
            {"images": str(images), "sky": f"http://{host}/absent.png?sig=hunter2"},
            {"images": str(folder / "absent")},
        ]
        cameras = [short | change | {"name": f"c{i}"} for i, change in enumerate(changes)]
        done = cli("run", write_job(tmp_path / "job.yaml", *cameras))
    assert "5 of 6 cameras failed" in done.stderr
    assert not re.search("hunter2|er2|Traceback", done.stderr)
    shared = [path.read_bytes() for path in (tmp_path / "job-out").rglob("*.*") if path.is_file()]
    assert all(b"busy.zip" in text or b"broken.zip" in text for text in shared if b"<html" in text)
    for private in ("hunter2", "t?er2", "Ann Lee", tmp_path.name):
        assert not any(private.encode() in text for text in shared), private


def test_predicts_rows_have_no_absolute_path(loose, outcome):
    model, path = (
        gpupm.load_model(outcome.folder / "model.npz"),
        min(Path(loose["images"]).iterdir()),
    )
    assert list(model.predict([path, path.parent])["file"][:2]) == [path.name] * 2
