"""A camera's keys laid over the job's `defaults`."""

from typing import Any

from .sections import as_list, lowered_keys


def with_defaults(defaults: Any, camera: Any) -> Any:
    if not isinstance(defaults, dict) or not isinstance(camera, dict):
        return camera
    defaults, camera = lowered_keys(defaults), lowered_keys(camera)
    merged = merge(defaults, camera)
    if camera.get("pm25"):
        merged["pm25"] = merge(_table(defaults.get("pm25")), _table(camera["pm25"]))
    usual = as_list(defaults.get("weather"))
    if camera.get("weather") and len(usual) == 1:  # several tables cannot say which is which
        merged["weather"] = [merge(_table(usual[0]), _table(t)) for t in as_list(camera["weather"])]
    return merged


def merge(base: Any, over: Any) -> Any:
    if not isinstance(base, dict) or not isinstance(over, dict):
        return over
    base = lowered_keys(base)
    return base | {key: merge(base.get(key), value) for key, value in lowered_keys(over).items()}


def _table(value: Any) -> Any:
    """A bare path means `{path: ...}`."""
    return {"path": value} if isinstance(value, str | list) else value
