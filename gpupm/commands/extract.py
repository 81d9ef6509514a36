"""`gpupm.extract_features`: the table of features, for a model of the user's own."""

import logging
import os
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from ..compute.start_workers import start_for
from ..compute.workers import Workers
from ..errors import InputError
from ..estimates.model_file import load_model
from ..estimates.monitor import Monitor
from ..feature_names import SUN
from ..features.extractor import Extractor
from ..features.families import HELD, STREAMED
from ..features.feature_table import FeatureTable, published
from ..features.psp_masks import with_masks
from ..frames.statuses import first_status, labelled
from ..job.sections import Number, Zone, validate
from ..job.settings import Framing, Latitude, Longitude, TimeFormat, computing
from ..job.site import Site
from ..models.splits import solar_days
from ..readings.gather import Given, gather_given
from ..readings.known_tables import KnownTables
from ..views.learn_view import learn_view
from ..views.survey import survey
from ..views.view import View

log = logging.getLogger(__name__)


class _Setting(Framing):
    """A camera's keys, when there is no job and no model to take them from."""

    latitude: Latitude | None = None
    longitude: Longitude | None = None
    altitude: Number = 0
    timezone: Zone | None = None
    time_format: TimeFormat | None = None


def extract_features(
    images: Any,
    *,
    model: Monitor | str | os.PathLike | None = None,
    times: Any = None,
    weather: Any = None,
    pm25: Any = None,
    table_options: Mapping[str, Any] | None = None,
    device: str | None = None,
    workers: int | str | None = None,
    scheduler: str | None = None,
    **camera: Any,
) -> pd.DataFrame:
    """Every feature, with `time`, `file` and `status`: a row for each frame, in the order given.

    images, times, weather, pm25, table_options: as for a loaded model's `predict`.
    model: a loaded model or its path, whose view, place and clock are used.
    camera: with no model, the view is learned from these frames, and these keys of a job's camera
        are taken: latitude, longitude, altitude, timezone, time_format, crop, rois, sky and
        check_clock. With no place there is no sun, and no frame is `night`. With no timezone,
        `time` has none.

    The PSP features need sensitive pixels: the model's, or else those that are learned from `pm25`.
    """
    given = Given(images, times, weather, pm25, table_options)
    if model is not None and camera:
        raise InputError(f"A model has its own view, place and clock. Leave out `{min(camera)}`.")
    monitor = model if model is None or isinstance(model, Monitor) else load_model(model)
    setting = validate(_Setting, camera, "extract_features")
    site = monitor.site if monitor else _site(setting, given)
    inputs = gather_given(given, site, monitor.tables if monitor else KnownTables())
    for note in inputs.notes:
        log.warning("%s", note)
    # A frame with no time can have no estimate, but it has features.
    untimed = inputs.frames["status"] == "no_time"
    frames = inputs.frames.assign(status=inputs.frames["status"].mask(untimed, "ok"))
    chosen = monitor and not (device or workers or scheduler) and monitor.compute
    with start_for(len(frames), chosen or computing(device, workers, scheduler)) as pool:
        view = monitor.view if monitor else _learned_view(frames, setting, site, pool)
        if inputs.readings and not view.regions.sets:
            view = with_masks(view, [_teachers(frames, site)], pool)
        extractor = Extractor(view, pool.backend)
        table = FeatureTable.measure(frames, extractor, pool, HELD + STREAMED, "frames")
    features = published(table)
    features.insert(
        2, "status", first_status({"no_time": untimed}, table.frames["status"]).astype("str")
    )
    if inputs.readings:
        features.insert(3, "pm25_measured", frames["pm25"])
    if np.isnan(site.latitude):
        features = features.drop(columns=[*SUN, "solar_zenith"])
    if not monitor and not setting.timezone:
        features["time"] = features["time"].dt.tz_localize(None)
    return features


def _site(setting: _Setting, given: Given) -> Site:
    place = (setting.latitude, setting.longitude)
    if place.count(None) == 1:
        raise InputError("Give both `latitude` and `longitude`, or neither.")
    joins_by_time = given.pm25 is not None or not isinstance(given.weather, Mapping | None)
    if not setting.timezone and (joins_by_time or None not in place):
        raise InputError("Give `timezone`, the frames' clock: the sun and the tables depend on it.")
    latitude, longitude = (np.nan if degrees is None else degrees for degrees in place)
    return Site(
        latitude, longitude, setting.altitude, setting.timezone or "UTC", setting.time_format
    )


def _learned_view(frames: pd.DataFrame, framing: Framing, site: Site, workers: Workers) -> View:
    in_order = frames.sort_values("time", kind="stable", ignore_index=True)
    check_clock = framing.check_clock and not np.isnan(site.latitude)
    return workers.call(
        learn_view, workers.backend, framing, survey(in_order, site, check_clock, workers)
    )


def _teachers(frames: pd.DataFrame, site: Site) -> pd.DataFrame:
    have = frames[labelled(frames)].sort_values("time", kind="stable")
    return have.assign(day=solar_days(have, np.nan_to_num(site.longitude)))
