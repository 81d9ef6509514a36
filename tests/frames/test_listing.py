import gzip
import io
import re
import tarfile
import zipfile
from pathlib import Path
from unittest import mock

import fsspec
import numpy as np
import pandas as pd
import pvlib
import pytest
from helpers import encode, picture, utc, web_server
from PIL import Image

import gpupm
from gpupm import InputError
from gpupm.frames import archives
from gpupm.frames.frame_times import frame_times
from gpupm.frames.listing import list_frames
from gpupm.frames.sun import _spa, sun
from gpupm.job.site import Site

SITE = Site(45, 9, 0, "UTC")
FILES = {f"2024/2024050{day}_120000.jpg": encode(picture(seed=day)) for day in (1, 2, 3)}


def time_of(name, zone="UTC+2", form=None):
    return frame_times([archives.Entry(name, "/absent", 0, 0)], zone, form)[0]


@pytest.mark.parametrize(
    "name",
    [
        "00017603/2014.05.zip/20140531_133000.jpg",
        "201405311330.jpg",
        "20140531_1330.JPG",
        "20140531/031-201405311330.jpg",
        "site2_2014_05_31_133000.jpg",
        "2014-05-31T13_30_00.jpg",
        "2014-05-31-13-30.jpg",
        "2014/05/31/1330.jpg",
        "20140101/cam_20140531133000123_hd.jpg",
        "Shot 2014-05-31 at 01.30.00 PM.png",
        "20140531T113000Z.jpg",
        "2014-05-31T06:30:00-05:00.jpg",
        "1401535800.jpg",
        "cam_1401535800000.jpg",
    ],
)
def test_naming_schemes(name):
    assert time_of(name) == utc("2014-05-31 11:30")


@pytest.mark.parametrize(
    "name",
    [
        "latest.jpg",
        "IMG_0042.jpg",
        "20140531.jpg",
        "20140531_01.jpg",
        "20140231_1330.jpg",
        "20140531_1330/latest.jpg",
    ],
)
def test_a_name_with_no_certain_time_gets_none(name):
    assert pd.isna(time_of(name))


def test_a_time_format_reads_other_names():
    assert time_of("cam7_31-05-14_1h30pm.jpg", form="%d-%m-%y_%Ih%M%p") == utc("2014-05-31 11:30")


def test_clocks():
    assert time_of("20250701_1200.jpg", "Europe/Rome") == utc("2025-07-01 10:00")
    assert time_of("20250701_1200.jpg", "UTC+1") == utc(
        "2025-07-01 11:00"
    )  # standard time all year
    assert pd.isna(time_of("20251026_0230.jpg", "Europe/Rome"))  # shown twice
    assert time_of("20251026_0300.jpg", "Europe/Rome") == utc("2025-10-26 02:00")
    assert pd.isna(time_of("20240908_0030.jpg", "America/Santiago"))  # skipped
    assert time_of("20240908_1200.jpg", "america/santiago") == utc("2024-09-08 15:00")


def test_exif_dates_a_frame_whose_name_does_not(tmp_path):
    exif = Image.Exif()
    exif.get_ifd(0x8769)[0x9003] = "2024:05:01 14:00:00"
    (tmp_path / "IMG_1.jpg").write_bytes(encode(picture(), exif=exif))
    frames, _ = list_frames([str(tmp_path)], Site(45, 9, 0, "UTC+2"))
    assert frames["time"][0] == utc("2024-05-01 12:00")


def contents(pattern):
    frames, _ = list_frames([str(pattern)], SITE)
    assert list(frames["time"].dt.day) == [1, 2, 3]
    return list(archives.read(archives.entries_of(frames)))


def test_every_kind_of_archive_gives_the_same_bytes(tmp_path):
    folder, memory = tmp_path / "a [1]", fsspec.filesystem("memory")
    (folder / "2024").mkdir(parents=True)
    for name, data in FILES.items():
        (folder / name).write_bytes(data)
        memory.pipe(f"/{tmp_path.name}/{name}", data)
    for kind in ("", "gz", "bz2", "xz"):
        with tarfile.open(tmp_path / f"a.tar.{kind}".rstrip("."), f"w:{kind}") as archive:
            archive.add(folder, ".")
    for method in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA):
        with zipfile.ZipFile(tmp_path / f"{method}.ZIP", "w", method) as archive:
            for name, data in FILES.items():
                archive.writestr(name, data)
    memory.pipe(f"/{tmp_path.name}.zip", (tmp_path / "8.ZIP").read_bytes())
    urls = [
        f"memory://{tmp_path.name}",
        f"memory://{tmp_path.name}.zip",
        f"memory://{tmp_path.name}/*/*.jpg",
        f"file://{tmp_path}/0.ZIP",
        f"zip://::{tmp_path}/8.ZIP",
        f"zip://2024::file://{tmp_path}/8.ZIP",
        f"zip://**/*.jpg::memory://{tmp_path.name}.zip",
    ]
    for pattern in [*tmp_path.iterdir(), folder / "**/*.jpg", *urls]:
        assert contents(pattern) == list(FILES.values())


def test_only_frames_are_listed(tmp_path):
    kept = ["a_20240501_1200.JPEG", "a_20240502_1200", "a_20240503_1200.cgi"]
    twins = [
        "._a_20240501_1200.jpg",
        "a_IR_2024_05_01_120000.jpg",
        "a_20240501_1200_thumb.jpg",
        "thumbnails/a_20240501_1200.jpg",
        "__MACOSX/a.jpg",
    ]
    for name in kept + twins:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_bytes(encode(picture()))
    for name in ("README", "a_20240501_1200.meta"):
        (tmp_path / name).write_text("notes")
    assert list(list_frames([str(tmp_path)], SITE)[0]["file"]) == kept


@pytest.mark.parametrize(
    "name", ["thumb_butte_20240501_1200.jpg", "knoxville_tn_20240501_1200.jpg"]
)
def test_a_cameras_name_does_not_make_its_frames_thumbnails(tmp_path, name):
    (tmp_path / name).write_bytes(encode(picture()))
    assert list(list_frames([str(tmp_path)], SITE)[0]["file"]) == [name]


def test_a_broken_zip_loses_only_itself_and_a_damaged_member_only_itself(tmp_path):
    with zipfile.ZipFile(tmp_path / "good.zip", "w") as archive:
        for name, data in FILES.items():
            archive.writestr(name, data)
    data = bytearray((tmp_path / "good.zip").read_bytes())
    (tmp_path / "broken.zip").write_bytes(data[:1000])
    data[900] ^= 1
    (tmp_path / "good.zip").write_bytes(data)
    assert "broken.zip is broken" in list_frames([str(tmp_path)], SITE)[1][0]
    assert contents(tmp_path) == [None, *list(FILES.values())[1:]]


def test_a_frame_past_the_size_limit_is_not_unpacked(tmp_path, monkeypatch):
    (tmp_path / "a.jpg").write_bytes(bytes(101))
    monkeypatch.setattr(archives, "MAX_FRAME_BYTES", 100)
    assert list(archives.read(archives.entries_of(list_frames([str(tmp_path)], SITE)[0]))) == [None]


def test_a_missing_path_is_named(tmp_path):
    with pytest.raises(InputError, match="fraems does not exist"):
        list_frames([str(tmp_path / "fraems")], SITE)


@pytest.mark.parametrize("alone", [True, False])
def test_the_sun_is_pvlibs_even_if_its_module_cannot_be_loaded_alone(alone, monkeypatch):
    monkeypatch.setattr("gpupm.frames.sun._spa", _spa.__wrapped__)
    if not alone:
        monkeypatch.setattr("gpupm.frames.sun.PathFinder", mock.Mock(find_spec=lambda *_: None))
    times = pd.date_range("2024-01-01", periods=50, freq="173h", tz="UTC", unit="s")
    expected = pvlib.solarposition.spa_python(times, -33.4, -70.6, 570)[["zenith", "azimuth"]]
    np.testing.assert_allclose(sun(times.to_series(), Site(-33.4, -70.6, 570, "UTC")), expected)


def tar_of(files, links=()):
    stream = io.BytesIO()
    with tarfile.open(fileobj=stream, mode="w") as archive:
        for name, data in files.items():
            archive.addfile(sized(name, data), io.BytesIO(data))
        for name, kind, target in links:
            link = tarfile.TarInfo(name)
            link.type, link.linkname = kind, target
            archive.addfile(link)
    return stream.getvalue()


def sized(name, data):
    member = tarfile.TarInfo(name)
    member.size = len(data)
    return member


def test_a_damaged_tar_is_named_and_keeps_what_it_can(tmp_path):
    data = tar_of(FILES)
    second, third = (data.index(name.encode()) for name in list(FILES)[1:])
    for damaged, days in (
        (data[: third + 100], [1, 2]),
        (data[:third], [1, 2]),
        (data[:second] + b"?" * 200 + data[second + 200 :], [1, 3]),
    ):
        (tmp_path / "a.tar").write_bytes(damaged)
        frames, notes = list_frames([str(tmp_path)], SITE)
        assert list(frames["time"].dt.day) == days
        assert "a.tar is broken" in notes[0]
    first, *rest = FILES.items()
    (tmp_path / "a.tar").write_bytes(tar_of(dict([first])) + tar_of(dict(rest)))  # two, joined
    assert (contents(tmp_path), list_frames([str(tmp_path)], SITE)[1]) == (list(FILES.values()), [])


def test_links_in_a_tar_are_frames(tmp_path):
    first, second, third = FILES
    links = [(second, tarfile.LNKTYPE, first), (third, tarfile.SYMTYPE, Path(first).name)]
    (tmp_path / "a.tgz").write_bytes(gzip.compress(tar_of({first: FILES[first]}, links)))
    assert contents(tmp_path) == [FILES[first]] * 3


def test_every_kind_of_picture_gets_a_row_and_what_cannot_be_read_is_named(tmp_path):
    (tmp_path / "20240501_1200.avif").write_bytes(encode(picture(), "AVIF"))
    (tmp_path / "20240502_1200.heic").write_bytes(b"\0\0\0\x18ftypheic" + bytes(99))
    (tmp_path / "20240503_1200.jxl").write_bytes(b"\xff\x0a" + bytes(99))
    more = [Image.fromarray(picture(seed=1))]
    (tmp_path / "20240504_1200.gif").write_bytes(
        encode(picture(), "GIF", save_all=True, append_images=more)
    )
    (tmp_path / "20240505_1200.jpg").symlink_to("nowhere")
    (tmp_path / "20240506_1200.mp4").write_bytes(b"\0\0\0\x18ftypmp42")
    assert list(gpupm.extract_features(tmp_path)["status"]) == ["ok"] + ["unreadable"] * 4
    notes = " ".join(list_frames([str(tmp_path)], SITE)[1])
    assert re.search(
        r"1200\.mp4' is a video.*ffmpeg.*1200\.heic.*1200\.gif' is a video or an animation", notes
    )
    with pytest.raises(InputError, match="ffmpeg"):
        gpupm.extract_features(tmp_path / "20240506_1200.mp4")


def test_a_reset_or_stopped_clock_dates_no_frame(tmp_path):
    good = ["20240501_1200", "20240502_1200_a", "20240502_1200_b"]
    reset = ["19700101_0412", "19700309_1200", "20000101_0003", "20000420_1200"]
    for name in good + reset + [f"20240503_1200_n{i}" for i in range(20)]:
        (tmp_path / f"{name}.jpg").touch()
    frames, notes = list_frames([str(tmp_path)], SITE)
    assert list(frames.dropna()["file"].str[:-4]) == good
    assert [note[:19] for note in notes] == ["4 frames are dated ", "20 frames share the"]


def test_a_web_server_with_no_ranges_and_a_failing_frame(tmp_path):
    (tmp_path / "2024").mkdir()
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        for name, data in FILES.items():
            (tmp_path / name).write_bytes(data)
            archive.writestr(name, data * 3000)
    first, _, third = FILES.values()
    with web_server(tmp_path, failing=["20240502_120000.jpg"]) as host:
        for url in (f"http://{host}/2024/", f"http://{host}/2024/*.jpg"):
            assert contents(url) == [first, None, third]
        frames, _ = list_frames([f"http://{host}/2024/20240501_120000.jpg?token=hunter2"], SITE)
        assert list(frames["file"]) == ["20240501_120000.jpg"]
        assert "download it first" in list_frames([f"http://{host}/a.zip"], SITE)[1][0]
        with pytest.raises(InputError, match="answered 503"):
            list_frames([f"http://{host}/2024/20240502_120000.jpg"], SITE)
