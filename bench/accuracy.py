"""Scores of every recipe: on a job's first camera over many seeds, or on simulated cameras."""

import logging
import tempfile
from pathlib import Path

import pandas as pd
import typer

import gpupm
from gpupm.job.job_file import load_job
from gpupm.sample.sample_archive import Simulation

from .common import sample_camera, show, write_job

# Other skylines, latitudes and seasons than those that the recipe was chosen on (seeds 0 to 4).
SIMULATIONS = (
    Simulation(11, "2015-01-05", 168, 5, (480, 270), 48, 2),
    Simulation(12, "2015-07-06", 168, 5, (480, 270), 37, 127),
    Simulation(13, "2015-03-02", 168, 5, (480, 270), -34, 151),
    Simulation(14, "2015-10-05", 168, 5, (480, 270), 28, 77),
    Simulation(15, "2015-04-06", 168, 5, (480, 270), 19, -99),
)


def scores(job: Path) -> list[dict]:
    (outcome,) = gpupm.run_job(job).values()
    named = outcome.metrics["recipes"] | outcome.metrics["baselines"]
    return [
        {"recipe": name}
        | {
            f"{s} {key}": v[key]
            for s, v in schemes.items()
            for key in ("rmse", "r2", "bias", "coverage")
            if key in v and (s, key) != ("random", "bias")
        }
        for name, schemes in named.items()
    ]


def main(
    job: Path | None = None, seeds: int = 20, weather: bool = True, quick: bool = False
) -> pd.DataFrame:
    """Without --job, simulated cameras, with one seed each."""
    logging.getLogger("gpupm").setLevel(logging.ERROR)
    with tempfile.TemporaryDirectory() as scratch:
        if job:
            runs = [
                (load_job(job).cameras[0].model_dump(mode="json"), seed) for seed in range(seeds)
            ]
        else:
            simulations = [Simulation(days=14, size=(160, 90))] if quick else SIMULATIONS
            runs = [(sample_camera(Path(scratch, str(s.seed)), s), 0) for s in simulations]
        tables = [
            pd.DataFrame(
                scores(
                    write_job(
                        Path(scratch, "job.yaml"),
                        camera | ({} if weather else {"weather": None}),
                        model={"seed": seed},
                    )
                )
            )
            for camera, seed in runs
        ]
    table = pd.concat(tables).groupby("recipe", sort=False).mean()
    errors = pd.concat([each.set_index("recipe")["blocked rmse"] for each in tables], axis=1)
    wins = (errors.loc["tiles"] < errors.loc[["liu2016", "psp"]].min()).sum()
    title = (
        f"{job.name if job else 'Simulated cameras'}, {'with' if weather else 'without'} weather"
    )
    return show(
        f"{title}: means of {len(runs)} runs, of which tiles won {wins} blocked",
        table.reset_index(),
    )


if __name__ == "__main__":
    typer.run(main)
