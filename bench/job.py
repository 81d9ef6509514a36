"""A whole job from a cold cache, against bench/plain.py on the same cores; then its rerun."""

import subprocess
import sys
import tempfile
from pathlib import Path

import pandas as pd
import typer

from .common import command, seconds, show


def main(job: Path, rounds: int = 3) -> pd.DataFrame:
    """The job's first camera must have readings, and no broken frames."""
    rows = []
    for _ in range(rounds):
        with tempfile.TemporaryDirectory() as output:
            cold, again = (
                command("run", job, "--output", output, "--device", "cpu")[0] for _ in range(2)
            )
        plain = seconds(
            lambda: subprocess.run([sys.executable, "-m", "bench.plain", job], check=True)
        )
        rows.append(
            {"gpupm s": cold, "plain script s": plain, "ratio": plain / cold, "rerun s": again}
        )
    return show(job.name, rows)


if __name__ == "__main__":
    typer.run(main)
