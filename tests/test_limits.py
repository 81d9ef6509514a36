"""Small files that would take all the memory or time there is, tried in a capped process."""

import gzip
import io
import struct
import zipfile

import pytest
from helpers import ROOT, capped, encode, picture

import gpupm
from gpupm.parsing import table_files

GIGABYTE = [bytes(2**24)] * 64


def lying_zip(name, method):
    """Its one member declares 1,000 bytes, and holds a gigabyte, or for slow LZMA a quarter."""
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", method) as archive, archive.open(name, "w") as member:
        member.writelines(GIGABYTE[: 16 if method == zipfile.ZIP_LZMA else None])
    data = bytearray(stream.getvalue())
    for signature, place in ((b"PK\3\4", 22), (b"PK\1\2", 24)):
        struct.pack_into("<I", data, data.index(signature) + place, 1000)
    return bytes(data)


@pytest.mark.parametrize("method", [zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA, zipfile.ZIP_DEFLATED])
def test_a_zip_member_that_lies_about_its_size(tmp_path, method):
    bomb = lying_zip("12345678901234567", method)
    for file, member in (
        ("f.zip", "20140505_0400.jpg"),
        ("t.zip", "readings_2014.csv"),
        ("m.npz", "format_versio.npy"),
    ):
        (tmp_path / file).write_bytes(bomb.replace(b"12345678901234567", member.encode()))
    lines = capped(
        f"gpupm.load_model('{ROOT}/tests/stored/format-1/tiles.npz').predict('f.zip').status[0]",
        "gpupm.read_table('t.zip')",
        "gpupm.load_model('m.npz')",
        cwd=tmp_path,
    )
    assert lines[0] == "unreadable"
    assert "t.zip cannot be read" in lines[1]
    assert "m.npz is damaged" in lines[2]


def test_gzips_and_empty_lines(tmp_path):
    header, blank = b"time,pm25\n2024-01-01 10:00,5\n", gzip.compress(b"\n" * 2**24)
    (tmp_path / "blank.gz").write_bytes(gzip.compress(header) + blank * 100)
    (tmp_path / "nested.gz").write_bytes(
        gzip.compress(gzip.compress(gzip.compress(header) + blank * 200))
    )
    (tmp_path / "wide.gz").write_bytes(
        gzip.compress(header.replace(b"\n", b",x" * 1500 + b"\n", 1) + b"\n" * 2**23)
    )
    (tmp_path / "sheet.csv").write_bytes(header + b",\n" * 2**20)  # as a spreadsheet may save it
    names = ("blank.gz", "nested.gz", "wide.gz", "sheet.csv")
    lines = capped(
        *(f"gpupm.read_table('{n}', timezone='UTC').pm25.item()" for n in names), cwd=tmp_path
    )
    assert all("unpacks to over 250 times" in line for line in lines[:2])
    assert "empty lines" in lines[2]
    assert lines[3] == "5.0"


def test_yaml_aliases_that_multiply_and_links_that_loop(tmp_path):
    levels = "".join(f"  a{i}: &a{i} [{', '.join([f'*a{i - 1}'] * 9)}]\n" for i in range(1, 12))
    (tmp_path / "laughs.yaml").write_text(f"defaults:\n  a0: &a0 [x]\n{levels}cameras: *a11")
    (tmp_path / "endless.yaml").write_text("output: o\ncameras: &c [{name: a, pm25: *c}]")
    (frames := tmp_path / "frames/2024").mkdir(parents=True)
    (frames / "20240501_1200.jpg").write_bytes(encode(picture()))
    for name in "abc":
        (frames / name).symlink_to(frames.parent)
    lines = capped(
        "gpupm.run_job('laughs.yaml')",
        "gpupm.run_job('endless.yaml')",
        "list(gpupm.extract_features('frames/**/*.jpg').file)",
        cwd=tmp_path,
    )
    assert all("aliases" in line for line in lines[:2])
    assert lines[2] == "['2024/20240501_1200.jpg']"


def test_a_table_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(table_files, "MAX_BYTES", 10_000)
    (tmp_path / "t.gz").write_bytes(gzip.compress(b"time,pm25\n" * 5000))
    with pytest.raises(gpupm.InputError, match="unpacked"):
        gpupm.read_table(tmp_path / "t.gz")
