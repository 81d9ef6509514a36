"""`cameras: cameras.csv`: one camera a row."""

import difflib
import logging
import re
from typing import Any

from ..errors import InputError, NoTable, listing, naming
from ..parsing.sheets import Hints, Sheet
from ..parsing.table_files import read_sheets
from ..privacy import shown
from .defaults import merge
from .settings import Camera

# Other names for keys. To pass these over, and take the default, would give a wrong result.
_MEANT = {"lat": "latitude", "lon": "longitude", "lng": "longitude", "long": "longitude"}
_MEANT |= {"tz": "timezone", "zone": "timezone", "station": "pm25.station", "stamp": "pm25.stamp"}
log = logging.getLogger(__name__)


def read_cameras(path: str) -> list[dict[str, Any]]:
    """A column such as `pm25.station` is a key inside a section."""
    cameras = []
    for sheet in read_sheets([path], Hints(_header_score)):
        if isinstance(sheet, NoTable):
            raise InputError(f"cameras: {shown(path)} needs a header row with a `name` column.")
        with naming(sheet.name):
            keys = _keys(sheet)
        for row in sheet.body[list(keys)].astype(object).itertuples(index=False):
            cells = dict(zip(keys.values(), row, strict=True))
            is_header = cells.get(("name",), "").lower() == "name"
            if any(row) and not is_header:
                cameras.append(_nested(cells))
    return cameras


def _header_score(row: list[str]) -> float:
    names = [_steps(cell)[0] for cell in row]
    return sum(name in Camera.model_fields for name in names) if "name" in names else 0


def _steps(title: str) -> tuple[str, ...]:
    """`PM2.5.Station` is pm25, then station. `Time zone` is timezone."""
    title = re.sub(r"^pm2\.5", "pm25", re.sub(r"\s*[(\[].*", "", title).lower())
    first, *rest = (step.strip() for step in title.split("."))
    keys = {key.replace("_", ""): key for key in Camera.model_fields}
    return keys.get(re.sub(r"[\W_]", "", first), first), *rest


def _keys(sheet: Sheet) -> dict[int, tuple[str, ...]]:
    """By column. One that is no key, such as `remarks`, is passed over unless it looks meant."""
    keys, unused = dict[int, tuple[str, ...]](), []
    for column, title in enumerate(sheet.header):
        steps = _steps(title)
        if steps in keys.values():
            raise InputError(f"two columns are named '{title}'. Keep one.")
        if steps[0] in Camera.model_fields:
            keys[column] = steps
            continue
        close = difflib.get_close_matches(steps[0], Camera.model_fields, n=1, cutoff=0.85)
        if meant := _MEANT.get(steps[0]) or next(iter(close), None):
            raise InputError(
                f"column '{title}' is no key. Did you mean '{meant}'? If not, rename it."
            )
        unused += [title] * bool(title)
    if unused:
        log.warning(
            "%s: these columns are not keys, and are not used: %s.", sheet.name, listing(unused)
        )
    return keys


def _nested(cells: dict[tuple[str, ...], str]) -> dict[str, Any]:
    camera: dict[str, Any] = {}
    for steps, text in cells.items():
        if text:
            is_path = steps in (("pm25",), ("weather",))
            value: Any = {"path": text} if is_path else text
            for step in reversed(steps):
                value = {step: value}
            camera = merge(camera, value)
    return camera
