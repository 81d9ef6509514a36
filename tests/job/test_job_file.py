import pytest
from helpers import ROOT

from gpupm import InputError
from gpupm.job.job_file import load_job

JOB = """output: out
cameras:
  - name: 00017603
    images: frames/{name}
    latitude: 45.5
    longitude: 9
    timezone: Europe/Rome
    start: 2024-03-14
    pm25: {path: pm.csv, station: 060371103}
"""


@pytest.fixture
def load(tmp_path):
    def load(text, encoding="utf-8", **options):
        (tmp_path / "job.yaml").write_bytes(text.encode(encoding))
        return load_job(tmp_path / "job.yaml", **options)

    return load


def test_paths_start_at_the_job_and_numbers_stay_as_typed(load, tmp_path, monkeypatch):
    monkeypatch.setenv("TABLES", "/data/$x {name}")
    job = load(JOB.replace("pm.csv", "'${TABLES}/pm.csv'"), workers="2")
    (camera,) = job.cameras
    assert (job.output, job.compute.workers, job.model.recipes) == (
        str(tmp_path / "out"),
        2,
        ("tiles", "liu2016", "psp"),
    )
    assert camera.images == (str(tmp_path / "frames/00017603"),)
    assert (camera.pm25.path, camera.pm25.station) == (("/data/$x {name}/pm.csv",), "060371103")


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (JOB.replace("\n", "\r\n"), "utf-8-sig"),
        (JOB, "utf-16"),
        (JOB.replace(" ", "\xa0"), "utf-8"),
        (JOB.replace("  ", "\t"), "utf-8"),
        (JOB.replace("latitude: 45.5", "Latitude: 45,5").replace("cameras", "CAMERAS"), "utf-8"),
        (JOB.replace("2024-03-14", "14/03/2024").replace("frames/", "frames\\"), "utf-8"),
        ("# Città\n" + JOB + "model:\n  recipe: Tiles\ncompute:\n", "cp1252"),
    ],
)
def test_a_job_as_people_type_it(load, text, encoding):
    assert load(text, encoding) == load(JOB)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (
            "latitude",
            "lattitude",
            r"cameras\[0\]: unknown key `lattitude`. Did you mean 'latitude'",
        ),
        ("45.5", "145", r"cameras\[0\].latitude: .* 90, not '145'"),
        ("    timezone: Europe/Rome\n", "", r"cameras\[0\].timezone: this is required"),
        ("Europe/Rome", "Rome", "not a time zone"),
        ("2024-03-14", "01/02/2024", "start: .*YYYY-MM-DD"),
        ("longitude: 9", "longitude: 9\n    longitude: 10", "line 7: `longitude` is given twice"),
        ("    latitude", "   latitude", "line 5"),
        ("frames/", "${NOT_SET_ANYWHERE}/", r"images: \$\{NOT_SET_ANYWHERE\} is not set"),
        ("output: out", "output: out\nmodel: {recipe: lui}", "model.recipe: .*liu2016"),
        ("start:", "crop: {top: 0.1, bottom: 0.9}\n    start:", "crop: nothing is left"),
        ("start:", "time_format: '%H%M'\n    start:", "time_format: it needs a year"),
        ("out\n", "!!python/object/apply:os.getcwd []\n", "line 1"),
        (JOB, "", "expected `key: value`"),
    ],
)
def test_a_mistake_names_its_key_or_line(load, old, new, message):
    with pytest.raises(InputError, match=f"job.yaml.*{message}"):
        load(JOB.replace(old, new))


def test_cameras_from_a_csv_take_the_defaults(load, tmp_path):
    (tmp_path / "cameras.csv").write_text(
        "Our cameras\nName;Latitude;Longitude;pm25.station\n007;1,5;2;A\n\n008;3;4;\n"
    )
    defaults = "{images: 'amos/{name}', timezone: UTC, pm25: {path: aqs.zip, station: nearest}}"
    first, second = load(f"output: out\ncameras: cameras.csv\ndefaults: {defaults}").cameras
    assert (first.latitude, first.images, first.pm25.station) == (
        1.5,
        (str(tmp_path / "amos/007"),),
        "A",
    )
    assert (second.pm25.path, second.pm25.station) == ((str(tmp_path / "aqs.zip"),), "nearest")


def test_a_csv_of_names_alone(load, tmp_path):
    (tmp_path / "cameras.csv").write_text("name\n1\n2\n")
    defaults = "{images: x, timezone: UTC, latitude: 0, longitude: 0}"
    job = load(f"output: out\ncameras: cameras.csv\ndefaults: {defaults}")
    assert [camera.name for camera in job.cameras] == ["1", "2"]


@pytest.mark.parametrize("name", ["..", "../up", "/etc/x", ".lock"])
def test_a_name_cannot_leave_the_output_folder(load, name):
    folder = load(JOB.replace("00017603", f"'{name}'")).cameras[0].folder
    assert "/" not in folder
    assert not folder.startswith(".")


@pytest.mark.parametrize("path", sorted((ROOT / "jobs").glob("*.yaml")), ids=lambda path: path.name)
def test_the_shipped_jobs_load(path, monkeypatch):
    for variable in ("AMOS", "STATEAIR", "MOENV", "AQS", "VANCOUVER"):
        monkeypatch.setenv(variable, "/data")
    assert load_job(path).cameras


def test_a_bare_path_keeps_the_defaults_options(load):
    defaults = "defaults: {pm25: {timezone: UTC+1, stamp: end}, weather: {timezone: UTC}}\n"
    job = JOB.replace("{path: pm.csv, station: 060371103}", "PM\n    weather: WEATHER") + defaults
    spelt = [("{path: a.csv}", "{path: w.csv}"), ("a.csv", "w.csv"), ("[a.csv]", "[w.csv]")]
    first, *others = (load(job.replace("PM", a).replace("WEATHER", b)).cameras[0] for a, b in spelt)
    assert (first.pm25.stamp, first.weather[0].timezone) == ("end", "UTC")
    assert others == [first, first]


def test_a_camera_list_may_have_columns_of_its_own_but_not_a_mistyped_key(load, tmp_path, caplog):
    job = "output: out\ncameras: cameras.csv\n"
    job += "defaults: {images: x, timezone: UTC, latitude: 0, longitude: 0, pm25: {stamp: end}}"
    (tmp_path / "cameras.csv").write_text(
        "name,remarks,State,Time zone,pm25\na,on a roof,AZ,UTC-7,a.csv"
    )
    (camera,) = load(job).cameras
    assert (camera.timezone, camera.pm25.stamp) == ("UTC-7", "end")
    assert "remarks, State" in caplog.text
    for column, meant in (
        ("timezon", "timezone"),
        ("lat", "latitude"),
        ("station", "pm25.station"),
    ):
        (tmp_path / "cameras.csv").write_text(f"name,{column}\na,1")
        with pytest.raises(InputError, match=f"Did you mean '{meant}'"):
            load(job)


@pytest.mark.parametrize("name", ["Cantù", "Forlì", "Tromsø", "Málaga"])
def test_a_name_saved_by_windows_is_whole(load, name):
    assert load(JOB.replace("00017603", name), "cp1252").cameras[0].name == name
