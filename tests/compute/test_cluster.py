"""A cluster that dies under a run."""

import os
import signal
import subprocess
import sys

import faults
import pytest
from distributed import Client
from helpers import ROOT

from bench.common import write_job

PATIENT = "import gpupm.compute.cluster as c, sys; c.WAIT_FOR_RETURN_S = float(sys.argv.pop(1))"


@pytest.fixture
def cluster(tmp_path):
    """A scheduler and one worker, in processes of their own, with no nanny."""
    file, env = tmp_path / "scheduler.json", os.environ | {"PYTHONPATH": f"{ROOT}:{ROOT / 'tests'}"}
    quiet = ["--host", "127.0.0.1", "--scheduler-file", file, "--dashboard-address", "127.0.0.1:0"]
    lines = (["scheduler", "--port", "0"], ["worker", "--nthreads", "1", "--no-nanny"])
    dask = [sys.executable, "-m", "dask"]
    processes = [
        subprocess.Popen([*dask, *line, *quiet], env=env, stderr=subprocess.DEVNULL)
        for line in lines
    ]
    try:
        with Client(scheduler_file=str(file), set_as_default=False, timeout=300) as client:
            client.wait_for_workers(1)
            client.run(faults.die_at_first_chunk, tmp_path / "killed")
        yield processes
    finally:
        for process in processes:
            process.kill()
            process.wait()


@pytest.mark.parametrize(
    ("patience", "then", "message"),
    [
        (1, None, "Every worker of the cluster has died"),
        (3600, "ctrl-c", "Interrupted"),
        (3600, "kill the scheduler", "connection to the Dask scheduler was lost"),
    ],
)
def test_a_run_whose_workers_have_all_died_ends_with_a_message(
    camera, cluster, tmp_path, patience, then, message
):
    scheduler, worker = cluster
    code = f"{PATIENT}; import faults; faults.main_with_ctrl_c(sys.argv[1:])"
    job = write_job(tmp_path / "job.yaml", camera, compute={"scheduler": "scheduler.json"})
    line, env = (
        [sys.executable, "-c", code, str(patience), "run", job],
        os.environ | {"PYTHONPATH": str(ROOT / "tests")},
    )
    with subprocess.Popen(line, cwd=ROOT, env=env, stderr=subprocess.PIPE, text=True) as process:
        try:
            assert worker.wait(300) == -signal.SIGKILL
            if then == "ctrl-c":
                process.send_signal(signal.SIGINT)
            elif then:
                scheduler.kill()
            errors = process.communicate(timeout=300)[1]
        finally:
            process.kill()
    assert (process.returncode, "Traceback" in errors) == (1, False), errors
    assert message in errors
