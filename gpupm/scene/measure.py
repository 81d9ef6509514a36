"""From files to statuses and features, a batch at a time, decoding only what the cache lacks."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
import xxhash

from ..compute.workers import Workers
from ..engines.backend import Backend
from ..engines.sums import Sums
from ..inputs import archives
from ..inputs.camera import daytime, first_status
from . import guards
from .cache import SumsCache, assign_chunks, cut, store_sums, sums_of
from .features import PSP_NAMES, image_features, psp_features
from .scene import Scene

BATCH_FRAMES = {"cpu": 256, "gpu": 1024}


@dataclass(frozen=True)
class Measured:
    frames: pd.DataFrame  # with statuses, features, and each daytime frame's `chunk`
    psp: np.ndarray  # (frames, sets, PSP_NAMES); NaN where it was neither cached nor needed
    decoded: int  # frames that were not served from the cache
    unread: int  # frames whose bytes could not be fetched; the next run tries them again


def inspect_sums(sums: Sums, scene: Scene) -> dict[str, np.ndarray]:
    """Features, with the guards' verdicts under the names of their statuses."""
    return image_features(sums, scene) | {
        "unreadable": guards.unreadable(sums, scene.regions),
        "other_scene": guards.other_scene(sums, scene.regions, scene.references),
    }


def with_findings(frames: pd.DataFrame, found: pd.DataFrame) -> pd.DataFrame:
    """Add inspect_sums' columns to the frames. `found` also has each file's `digest`, or 0."""
    found = found.sort_index()
    rows, columns = (
        frames.index.get_indexer(found.index),
        {n: c.to_numpy() for n, c in found.items()},
    )
    digests = columns.pop("digest")
    columns["duplicate"] = np.append(False, digests[1:] == digests[:-1]) & (digests != 0)
    verdicts = {
        name: np.zeros(len(frames), bool) for name in ("unreadable", "duplicate", "other_scene")
    }
    for name, verdict in verdicts.items():
        verdict[rows] = columns.pop(name)
    features = np.full((len(frames), len(columns)), np.nan)
    features[rows] = np.column_stack(list(columns.values()))
    features[verdicts["unreadable"]] = np.nan
    frames = frames.assign(status=first_status(verdicts, frames["status"]))
    return pd.concat([frames, pd.DataFrame(features, frames.index, list(columns))], axis=1)


def task_size(frames: int, workers: Workers) -> int:
    """Many tasks for each thread even out the load; a bound on each limits what a kill loses."""
    most = BATCH_FRAMES[workers.backend.engine]
    return int(np.clip(frames // (16 * workers.threads), most // 16, most))


def tasks_of(frames: pd.DataFrame, workers: Workers) -> list[pd.DataFrame]:
    """assign_chunks' frames, cut so that no stream is shared."""
    size = task_size(len(frames), workers)
    return [frames[rows] for rows in cut(frames["stream"].to_numpy(), size)]


def measure_frames(
    frames: pd.DataFrame,
    needs_psp: pd.Series,
    scene: Scene,
    cache: SumsCache,
    workers: Workers,
    label: str = "",
) -> Measured:
    columns = [*archives.Entry._fields, "id", "time", "status"]
    day = assign_chunks(daytime(frames[columns])).assign(needs_psp=needs_psp)
    tasks = tasks_of(day, workers)
    results = workers.map(_measure_task, tasks, workers.backend, scene, cache, label=label)
    batches = [batch for result in results for batch in result]
    found = pd.DataFrame(
        {
            name: np.concatenate([b.pop(name) for b in batches])
            for name in list(batches[0])
            if name != "psp"
        },
        day.index,
    )
    psp = np.full((len(frames), len(scene.regions.sets), len(PSP_NAMES)), np.nan, np.float32)
    psp[day.index] = np.concatenate([batch.pop("psp") for batch in batches])
    psp[found.index[found["unreadable"]]] = np.nan
    decoded, unread = (int(found.pop(name).sum()) for name in ("decoded", "unread"))
    frames = with_findings(frames, found).assign(
        chunk=day["chunk"].reindex(frames.index, fill_value=-1)
    )
    return Measured(frames, psp, decoded, unread)


def _measure_task(
    backend: Backend, scene: Scene, cache: SumsCache, task: pd.DataFrame
) -> list[dict[str, np.ndarray]]:
    with archives.Reader() as read:
        batches = cut(task["chunk"].to_numpy(), BATCH_FRAMES[backend.engine])
        return [_measure_batch(backend, scene, cache, task[rows], read) for rows in batches]


def _measure_batch(
    backend: Backend, scene: Scene, cache: SumsCache, batch: pd.DataFrame, read: archives.Reader
) -> dict[str, np.ndarray]:
    chunks, ids, sets = batch["chunk"].to_numpy(), batch["id"].to_numpy(), len(cache.set_keys)
    records = cache.load(chunks, ids)
    stale = (records["set_keys"][:, :sets] != cache.set_keys).any(axis=1)
    missing = (records["id"] != ids) | (stale & batch["needs_psp"].to_numpy())
    if len(todo := np.flatnonzero(missing)):
        entries = archives.entries_of(batch)

        def files() -> Iterator[bytes | None]:
            for row in todo:
                data = read(entries[row])
                records["id"][row] = 0 if data is None else ids[row]
                records["digest"][row] = 0 if data is None else xxhash.xxh3_64_intdigest(data)
                yield data

        sums = backend.measure(files(), len(todo), scene.regions)
        store_sums(records, todo, sums)
        records["psp"][todo, :sets], records["set_keys"][todo] = psp_features(sums), 0
        records["set_keys"][todo, :sets] = cache.set_keys
        for rows in cut(chunks, 1):
            if missing[rows].any():
                cache.save(int(chunks[rows.start]), records[rows])
    current = (records["set_keys"][:, :sets] == cache.set_keys)[..., None]
    return inspect_sums(sums_of(records), scene) | {
        "psp": np.where(current, records["psp"][:, :sets], np.nan),
        "digest": records["digest"].copy(),
        "decoded": missing,
        "unread": records["id"] != ids,
    }
