"""The answer in plain words and in one table, from metrics.json, for the terminal and the pages."""

from typing import Any

import pandas as pd

BASELINE_NAMES = {"mean": "baseline: mean", "weather": "baseline: no pictures"}


def number(value: float | None, digits: int = 2) -> str:
    return "undefined" if value is None else f"{value:.{digits}f}"


def score_table(metrics: dict[str, Any]) -> pd.DataFrame:
    named = metrics["recipes"] | {
        BASELINE_NAMES[name]: s for name, s in metrics["baselines"].items()
    }
    rows = [
        {"recipe": name}
        | {
            f"{scheme} {title}": scores[key]
            for scheme, scores in schemes.items()
            for key, title in (("rmse", "RMSE"), ("r2", "R²"))
        }
        for name, schemes in named.items()
    ]
    table = pd.DataFrame(rows)
    return table.astype(dict.fromkeys(table.columns[1:], float))


def answer(metrics: dict[str, Any]) -> list[str]:
    if not metrics["recipes"]:
        return [
            "This camera has no readings, so it has a scene and features, and no estimates. Give "
            "it `pm25` to train a model."
        ]
    scores, threshold = metrics["recipes"][metrics["recipe"]], metrics["settings"]["threshold"]
    blocked, unit = scores["blocked"], metrics["validation"]["block"]
    mean, blind = (metrics["baselines"][name] for name in ("mean", "weather"))
    spread = (
        ""
        if blocked["r2_low"] is None
        else f", 95 % interval {blocked['r2_low']:.2f} to {blocked['r2_high']:.2f}"
    )
    gain = 1 - blocked["rmse"] / max(min(mean["blocked"]["rmse"], blind["blocked"]["rmse"]), 1e-9)
    verdict = (
        f"The pictures cut the error by {100 * gain:.0f} %."
        if gain >= 0.05
        else "The pictures add little or nothing: do not use this camera as a monitor."
    )
    text = [
        f"In {unit}s that the model never saw, its estimates miss the monitor by "
        f"{blocked['rmse']:.1f} µg/m³ "
        f"(RMSE; R² {number(blocked['r2'])}{spread}). Always guessing the mean misses by "
        f"{mean['blocked']['rmse']:.1f}, "
        f"and weather, sun and season alone by {blind['blocked']['rmse']:.1f}. {verdict}"
    ]
    if forward := scores.get("forward"):
        warning = (
            " That is worse than knowing the later mean: retrain as the season changes."
            if (forward["r2"] or 0) < 0
            else ""
        )
        text.append(
            f"Trained on the first two thirds of the {unit}s and used on the rest, as a deployed "
            f"model would be, it misses by {forward['rmse']:.1f} µg/m³ (R² "
            f"{number(forward['r2'])}, bias {forward['bias']:+.1f}), against "
            f"{mean['forward']['rmse']:.1f} for the mean and {blind['forward']['rmse']:.1f} "
            f"without pictures.{warning}"
        )
    if above := blocked["hits"] + blocked["misses"]:
        text.append(
            f"Of {above:,} cases above {threshold:g} µg/m³ it caught {blocked['hits']:,}, and it "
            "gave "
            f"{blocked['false_alarms']:,} false alarms."
        )
    if (night := metrics["readings"]["polluted_at_night"]) is not None:
        text.append(
            f"The camera is blind at night, when {100 * night:.0f} % of the hours above "
            f"{threshold:g} µg/m³ fell."
        )
    return text


def terminal(metrics: dict[str, Any]) -> str:
    counts = ", ".join(f"{n:,} {status}" for status, n in metrics["frames"]["status"].items() if n)
    title = metrics["camera"] + " (SIMULATED data)" * metrics["simulated"]
    text = [f"{title}: {metrics['frames']['found']:,} frames: {counts}."]
    if metrics["recipes"]:
        text.append(
            f"Scored on {metrics['frames']['with_reading']:,} frames with a reading; RMSE is in "
            "µg/m³."
        )
        text.append(score_table(metrics).to_string(index=False, float_format="%.2f"))
    return "\n".join(text + answer(metrics)[:2])
