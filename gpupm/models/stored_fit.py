"""A Fit as named arrays. Those from a file are checked before anything is computed with them."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ..compute.whole_files import prefixed, under
from ..feature_names import is_weather
from .conformal import Interval
from .experience import HUMIDITIES, YEAR_DAYS, Experience
from .fit import Fit
from .haze_trend import Trend
from .svr import Svr

Arrays = dict[str, np.ndarray]
_OWN = ("shift", "scale", "axes", "highest", "night")
_PARTS = ("svr", "trend", "interval", "experience")


def fit_to_arrays(fit: Fit) -> dict[str, Any]:
    arrays = {name: getattr(fit, name) for name in ("columns", *_OWN)}
    for name in _PARTS:
        arrays |= prefixed(name, vars(part) if (part := getattr(fit, name)) else {})
    return arrays


def fit_from_arrays(arrays: Arrays) -> Fit:
    """Raises ValueError, KeyError or TypeError if they are not a Fit's."""
    own = _numbers({name: arrays[name] for name in _OWN})
    svr, trend, interval, experience = (_numbers(under(name, arrays)) for name in _PARTS)
    fit = Fit(
        columns=tuple(arrays["columns"].astype(str).tolist()),
        svr=Svr(**svr),
        trend=Trend(**trend) if trend else None,
        interval=Interval(**interval),
        experience=Experience(**experience) if experience else None,
        **own,
    )
    shapes_agree = all(np.shape(array) == shape for array, shape in _shapes(fit))
    if not shapes_agree or min(fit.highest, fit.svr.gamma) <= 0:
        raise ValueError("its arrays do not fit each other, or its scene")
    return fit


def fit_from_format_1(old: Arrays, gauges: list[str]) -> Arrays:
    """For the day, with one interval at every level. A trend took all the gauges, unnamed and
    first, and its SVR saw their direction and three times the other inputs."""
    interval = {"levels": np.zeros(1), "ends": old["interval"][None], "widening": np.array(0)}
    interval |= {name: old[name] for name in ("seen", "reach")}
    interval["after_dusk"] = np.zeros(len(old["seen"]), bool)
    new = old | prefixed("interval", interval) | {"night": np.array(False)}
    if "trend.weights" in old:
        new["columns"] = np.append(gauges, old["columns"].astype(str))
        new["trend.white_axes"] = old["trend.axes"]
        new["trend.axes"] = 3 * np.eye(len(new["columns"]))[:, len(gauges) :]
    return new


def _numbers(arrays: Mapping[str, np.ndarray]) -> dict[str, Any]:
    checked = {
        name: array if array.dtype == bool else np.asarray_chkfinite(array, float)
        for name, array in arrays.items()
    }
    return {name: array if array.ndim else array.item() for name, array in checked.items()}


def _shapes(fit: Fit) -> list[tuple[Any, tuple[int, ...]]]:
    """Each array, with the shape that it must have."""
    inputs, svr, interval, axes = len(fit.columns), fit.svr, fit.interval, fit.axes.shape[-1]
    assert interval
    levels, points = np.size(interval.levels) or 1, axes
    shapes: list[tuple[Any, tuple[int, ...]]] = []
    shapes += [(fit.columns, (inputs,)), (fit.shift, (inputs,)), (fit.scale, (inputs,))]
    shapes += [(fit.axes, (inputs, axes)), (interval.seen, (len(interval.seen) or 1, axes + 1))]
    shapes += [(interval.levels, (levels,)), (interval.ends, (levels, 2))]
    shapes += [(interval.after_dusk, (len(interval.seen),))]
    numbers = [fit.highest, fit.night, interval.reach, interval.widening]
    if trend := fit.trend:
        first, own, white = np.size(trend.white), trend.axes.shape[-1], trend.white_axes.shape[-1]
        shapes += [(trend.weights, (inputs,)), (trend.axes, (inputs, own))]
        shapes += [(trend.white, (min(first, inputs),)), (trend.white_axes, (first, white))]
        numbers, points = [*numbers, trend.intercept], own + white
    if known := fit.experience:
        weather = sum(map(is_weather, fit.columns))
        shapes += [(known.days, (YEAR_DAYS,)), (known.weather, (2, weather)), (known.usual, (2,))]
        shapes += [(known.haziest, (len(HUMIDITIES) + 1,))]
        numbers += [known.has_skill]
    shapes += [(svr.vectors, (np.size(svr.weights), points)), (svr.weights, (len(svr.vectors),))]
    return shapes + [(number, ()) for number in (*numbers, svr.intercept, svr.c, svr.gamma)]
