"""The whole product on a second real camera."""

from helpers import ROOT, real

import gpupm

pytestmark = real


def test_counts_and_scores(tmp_path):
    outcome = gpupm.run_job(ROOT / "jobs/vancouver.yaml", output=tmp_path)["vancouver"]
    rows = outcome.estimates
    assert (len(rows), (rows["status"] != "night").sum()) == (5986, 4899)
    assert (rows["pm25_measured"] > 35).sum() == 101  # the smoke
    scores = {name: s["blocked"]["r2"] for name, s in outcome.metrics["recipes"].items()}
    assert scores["tiles"] > 0.35
    day = rows.query("light == 'day'")
    assert (day["status"] == "ok").mean() > 0.9
    assert set(day.query("pm25_measured > 35")["status"]) <= {"ok", "extrapolated", "fog"}
    assert set(day.query("view == 2")["time"].dt.strftime("%Y-%m")) == {"2017-05"}  # it was knocked
