"""Whatever they are given, the parsers end in a result or an InputError.

GPUPM_FUZZ multiplies the number of cases, for a longer run.
"""

import os
import random
import re
from contextlib import suppress
from datetime import datetime

import numpy as np
import pandas as pd
import pytest
from helpers import encode, picture
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from gpupm import InputError, read_table
from gpupm.engines.decode import decode, inspect
from gpupm.frames.archives import Entry
from gpupm.frames.frame_times import _from_exif, frame_times
from gpupm.parsing.dates import parse_stamps

ROUNDS = int(os.environ.get("GPUPM_FUZZ", 1))
TABLES = [
    "time,pm25,temp (C),rh\n2024-03-12 22:00,8.5,3,80\n"
    "2024-03-12 23:00,9,4,81\n2024-03-13 00:00,,5,82\n",
    "Time zone: UTC+1\nsite;start;end;parameter;value;unit;validity;poc;duration\n"
    "A;13.03.2024 01:00;13.03.2024 02:00;PM2.5;1,5;µg/m³;1;1;1 Hr\n"
    "A;13.03.2024 02:00;13.03.2024 03:00;PM2.5;2,5;µg/m³;-1;2;1 Hr\n",
    "year,month,day,hour,minute,lat,lon,PM2.5,status,kind\n"
    "2024,10,27,2,0,1,2,5,ok,a\n2024,10,27,2,30,1,2,6,ok,a\n",
    "date,type," + ",".join(map(str, range(24))) + "\n240531,PM2.5," + ",".join(["7"] * 24) + "\n",
    "timestamp\toffset lst\tvalue\n1717160400\t-05:00\t3\n1717164000\t-05:00\t4\n",
]
PIECES = [
    *"\n\r\t ,;|\"':-./+#%()\0",
    "",
    "24:00",
    "0001",
    "9999",
    "1e999",
    "-999",
    "99:99",
    "Z",
    "+25:00",
    "2024",
]
PIECES += [
    "٣",
    "²",
    "nan",
    "inf",
    "time",
    "end",
    "date",
    "hour",
    "pm25",
    "site",
    "May",
    "1d",
    "9" * 19,
    "UTC+99",
]
OPTIONS = [
    {},
    {},
    {},
    {"stamp": "end"},
    {"period": "1d"},
    {"header": 1},
    {"station": "A"},
    {"dayfirst": True},
]
OPTIONS += [
    {"header": "time,pm25"},
    {"time_format": "%y%m%d %H"},
    {"where": {"site": "A"}},
    {"columns": {"pm25": "value"}},
]


def mutated(text, rng):
    parts = re.split(r"(\W)", text)
    for _ in range(rng.randint(1, 5)):
        place, piece = rng.randrange(len(parts)), rng.choice(rng.choice([PIECES, PIECES, parts]))
        parts[place : place + rng.choice([0, 1, 1, 3, 12])] = [piece]
    lines = "".join(parts).splitlines(True) or [""]
    return "".join(lines + rng.choices(lines, k=rng.choice([0, 0, 3])))


@pytest.mark.parametrize("seed", range(ROUNDS))
def test_tables(tmp_path, seed):
    rng, path, results = random.Random(seed), tmp_path / "t.csv", 0
    for _ in range(300):
        text, options = mutated(rng.choice(TABLES), rng), rng.choice(OPTIONS)
        path.write_bytes(text.encode(rng.choice(["utf-8"] * 5 + ["utf-16", "cp1252"]), "replace"))
        print(repr(text), options)  # shown only if it fails
        with suppress(InputError):
            table = read_table(path, timezone=rng.choice(["UTC", "Europe/Rome"]), **options)
            assert table.index.is_unique and table.index.is_monotonic_increasing
            assert (table["end"] > table.index).all()
            results += 1
    assert results > 30


@pytest.mark.parametrize("seed", range(ROUNDS))
def test_dates(seed):
    rng = random.Random(seed)
    stamps = [
        "2024-05-31T13:30:00.5+05:30",
        "Fri 31st May 24 1:30 PM",
        "45443.5",
        "2024053124",
        "1717160400000",
    ]
    for _ in range(500):
        texts = [mutated(rng.choice(stamps), rng) for _ in range(2)]
        print(texts)
        with suppress(InputError):
            assert len(parse_stamps(texts)) == 2
        frame_times([Entry(f"{text}.jpg", "/absent", 0, 0) for text in texts], "Europe/Rome", None)


@given(
    st.datetimes(datetime(1990, 1, 13), datetime(2060, 1, 1)),
    st.sampled_from(["%Y-%m-%d %H:%M:%S", "%d %b %Y %I:%M:%S %p", "%Y%m%d%H%M%S"]),
)
def test_any_time_comes_back_as_it_was_written(moment, spelling):
    day, seconds, _ = parse_stamps([moment.strftime(spelling)]).iloc[0]
    assert day + pd.Timedelta(seconds=seconds) == moment.replace(microsecond=0)


@pytest.mark.filterwarnings("ignore::UserWarning:PIL")
@pytest.mark.parametrize("seed", range(ROUNDS))
def test_jpeg_headers(seed):
    rng, exif = random.Random(seed), Image.Exif()
    exif[0x0112], exif.get_ifd(0x8769)[0x9003] = 6, "2024:05:01 14:00:00"
    jpeg, decoded = encode(picture(32, 24), exif=exif), 0
    for _ in range(1500):
        data = bytearray(jpeg)
        for _ in range(rng.randint(1, 4)):
            place = rng.randrange(jpeg.index(b"\xff\xda") // rng.choice([1, 6]))
            data[place : place + rng.choice([0, 1, 1, 1, 4])] = rng.choice(
                [b"\xff", b"\0", rng.randbytes(1)]
            )
        print(data.hex())
        _from_exif(lambda *_, data=data: bytes(data), Entry("a.jpg", "", 0, 0))
        if (header := inspect(bytes(data))) and np.prod(header.size) < 10**6:
            pixels = decode(bytes(data), (24, 32))
            assert pixels is None or pixels.shape == (32, 24, 3)
            decoded += pixels is not None
    assert decoded > 50
