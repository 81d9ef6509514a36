import shutil
from pathlib import Path

import numpy as np
import oracle
import pandas as pd
import pytest
from helpers import DATA, encode, picture, random_regions, real, run
from PIL import Image
from scipy import stats

from gpupm import InputError
from gpupm.engines import cpu
from gpupm.scene import guards
from gpupm.scene.features import PSP_NAMES, image_features, psp_features
from gpupm.scene.psp import sensitive_pixels
from gpupm.scene.scene import Scene


def test_features_follow_their_definitions():
    frame, regions = (
        picture(),
        random_regions(96, 64, np.random.default_rng(0), sets=1, cropped=False),
    )
    sums, m = cpu.measure([frame], 1, regions), oracle.maps(frame)
    grey, sky, bits = m["grey"], regions.sky, regions.sets[0]
    first, second = (roi.slices for roi in regions.rois[:2])
    expected = {
        "airlight": grey[sky].mean(),
        "transmission": 1 - m["dark"][first].mean() / grey[sky].mean(),
        "transmission_b": 1 - m["dark"][second].mean() / grey[sky].mean(),
        "roi_contrast": grey[first].std(),
        "image_contrast": grey.std(),
        "entropy": stats.entropy(np.bincount(grey.ravel()), base=2),
        "sky_smoothness": m["gradient"][sky].mean(),
        "sky_colour": m["blue"][sky].mean(),
    }
    for name, mask in {"sobel": bits & 1 > 0, "dcp": bits & 2 > 0, "union": bits > 0}.items():
        expected |= {
            f"{name}_psp_{kind}": m[kind][mask].mean() for kind in ("sobel", "dark", "dog")
        }
        expected[f"{name}_psp_entropy"] = stats.entropy(np.bincount(grey[mask]), base=2)
        expected[f"{name}_psp_contrast"] = grey[mask].std()
    found = image_features(sums, Scene(regions, ("a", "b", "c"), np.zeros(0)))
    found |= dict(zip(PSP_NAMES, psp_features(sums)[:, 0].T, strict=True))
    assert {name: found[name][0] for name in expected} == pytest.approx(expected, rel=1e-3)


def test_sensitive_pixels_are_the_tenth_that_changes_most():
    ramp = np.arange(100.0).reshape(10, 10)
    bits = sensitive_pixels(np.stack([ramp, ramp]), np.zeros((2, 10, 10)))
    assert (bits == np.repeat([2, *[0] * 8, 1], 10).reshape(10, 10)).all()


def test_the_automatic_scene_cuts_the_banner_and_finds_the_skyline(outcome):
    scene = outcome.metrics["scene"]
    assert 5 <= scene["crop"]["top"] <= 9
    assert scene["crop"]["bottom"] == 128
    assert 0.2 < scene["sky_share"] < 0.5
    assert 40 < scene["rois"]["skyline"][1] < 70
    features = pd.read_parquet(outcome.folder / "features.parquet")
    assert features["transmission"].corr(outcome.estimates["pm25_measured"]) < -0.6


def test_given_regions_are_used_as_they_are(camera, tmp_path):
    mask = np.zeros((64, 96), np.uint8)
    mask[:16] = 255
    Image.fromarray(mask).save(tmp_path / "sky.png")
    rois = [{"name": "far", "box": [0.25, 0.5, 0.5, 0.75]}]
    scene = run(
        tmp_path,
        camera
        | {"pm25": None, "crop": {"top": 0.125, "right": 0.25}, "rois": rois, "sky": "sky.png"},
    ).metrics["scene"]
    assert scene["crop"] == {"left": 0, "top": 16, "right": 144, "bottom": 128}
    assert scene["rois"] == {"far": [48, 64, 96, 96]}
    assert scene["sky_share"] == pytest.approx(16 / 112, abs=1e-4)


def test_otsus_sky_takes_the_bright_part(camera, tmp_path):
    assert (
        0.3
        < run(tmp_path, camera | {"pm25": None, "sky": "otsu"}).metrics["scene"]["sky_share"]
        < 0.7
    )


def test_a_camera_with_no_sky_still_works(camera, tmp_path):
    outcome = run(tmp_path, camera | {"crop": {"top": 0.45}, "sky": "none"})
    assert "sky_colour" not in pd.read_parquet(outcome.folder / "features.parquet")
    assert outcome.metrics["recipes"]["tiles"]["blocked"]["r2"] > 0.4


def test_a_wrong_clock_is_stopped_with_the_offsets_that_fit(camera, tmp_path):
    with pytest.raises(InputError, match=r"timezone: UTC\+8 contradicts.*would fit:.*UTC\+0"):
        run(tmp_path, camera | {"timezone": "UTC+8"})
    assert not list(tmp_path.rglob("sums"))


def test_odd_frames_get_their_statuses_and_stop_nothing(loose, outcome, tmp_path):
    frames, before = Path(loose["images"]), outcome.estimates
    names = [Path(name).name for name in before.loc[before["status"] == "ok", "file"]]
    cards = names[20:50:3]  # too many for the scene's sample to miss
    for i, name in enumerate(cards):
        (frames / name).write_bytes(encode(picture(192, 128), quality=70 + i))
    black, mirrored, larger, grey = names[60:64]
    (frames / black).write_bytes(encode(np.zeros((128, 192, 3), np.uint8)))
    Image.open(frames / mirrored).transpose(Image.Transpose.FLIP_LEFT_RIGHT).save(frames / mirrored)
    Image.open(frames / larger).resize((384, 256)).save(frames / larger, "PNG")
    Image.open(frames / grey).convert("L").save(frames / grey)
    shutil.copy(frames / names[0], frames / "latest.jpg")
    weather = pd.read_csv(loose["weather"]["path"], index_col=0, parse_dates=True)
    weather.loc["2014-07-15", "humidity"] = 95
    weather.to_csv(tmp_path / "wet.csv")
    table = run(
        tmp_path, loose | {"weather": {"path": "wet.csv", "timezone": "UTC"}}
    ).estimates.set_index("file")
    assert set(table.loc[[*cards, black, mirrored], "status"]) == {"other_scene"}
    assert set(table.filter(like="20140715_0", axis=0)["status"]) == {"fog"}
    assert table.loc["latest.jpg", "status"] == "no_time"
    assert dict(table["status"].value_counts()[["unreadable", "duplicate"]]) == {
        "unreadable": 3,
        "duplicate": 1,
    }
    assert table.loc[grey, "status"] in ("ok", "extrapolated")
    assert table.loc[larger, "pm25_estimate"] == pytest.approx(
        before.loc[before["file"].str.endswith(larger), "pm25_estimate"].item(), rel=0.2
    )
    assert (table["pm25_estimate"].notna() == table["status"].isin(["ok", "extrapolated"])).all()


def test_the_main_view_is_the_largest_group_unless_there_is_none():
    unrelated = np.eye(10)
    assert list(guards.main_view(unrelated[[0, 0, 0, 1, 1, 2]])) == [True] * 3 + [False] * 3
    assert guards.main_view(unrelated).all()


@real
def test_de_bilt_gets_a_scene_and_features_without_readings(tmp_path):
    camera = {
        "name": "d",
        "images": str(DATA / "debilt"),
        "latitude": 52.1,
        "longitude": 5.18,
        "timezone": "UTC",
    }
    outcome = run(tmp_path, camera)
    assert 14 <= outcome.metrics["scene"]["crop"]["top"] <= 22
    assert 0.4 < outcome.metrics["scene"]["sky_share"] < 0.5
    assert pd.read_parquet(outcome.folder / "features.parquet")["entropy"].count() == 15
    assert not (outcome.folder / "model.npz").exists()
