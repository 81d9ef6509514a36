"""The sections of a job file, as validated models."""

import re
from datetime import date
from typing import Annotated, Any, Literal, Self

import numpy as np
import pandas as pd
from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from ..errors import InputError, nearest
from .clocks import zone
from .dates import parse_stamps
from .frames import Site
from .names import by_format

MAX_ROIS = 256


def _listed(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


def _lower(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


def _decimal(value: Any) -> Any:
    return (
        value.replace(",", ".").replace("\N{MINUS SIGN}", "-") if isinstance(value, str) else value
    )


def _lower_keys(value: Any) -> Any:
    return {_lower(key): item for key, item in value.items()} if isinstance(value, dict) else value


def _date(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    try:
        day = parse_stamps([value.strip()])["day"][0]
    except InputError:
        day = pd.NaT
    if pd.isna(day):
        raise ValueError(f"'{value}' is not a date with one meaning. Write it as YYYY-MM-DD")
    return day.date()


def _zone(name: str) -> str:
    zone(name)
    return name


def _time_format(text: str) -> str:
    by_format(text)
    return text


def parse_period(text: str) -> pd.Timedelta:
    """1h, 15 min, 1 Hr, 24 hours, 1 day, hourly or daily."""
    text = {"hourly": "1h", "daily": "1d"}.get(text.strip().lower(), text.strip().lower())
    match = re.fullmatch(r"(\d*\.?\d*)[ -]*(s|sec|second|m|min|minute|h|hr|hour|d|day)s?", text)
    if not match or not 0 < float(match[1] or 1) < 1e5:
        raise ValueError(f"'{text}' is not a period. Write it with a unit: 15min, 1h or 1d")
    return pd.Timedelta(
        seconds=float(match[1] or 1) * {"s": 1, "m": 60, "h": 3600, "d": 86400}[match[2][0]]
    )


def _period(value: Any) -> str:
    text = f"{value.total_seconds() / 60:g}min" if hasattr(value, "total_seconds") else str(value)
    parse_period(text)
    return text


Lower = BeforeValidator(_lower)
Number = Annotated[float, BeforeValidator(_decimal), Field(allow_inf_nan=False)]
Fraction = Annotated[Number, Field(ge=0, le=1)]
Paths = Annotated[tuple[str, ...], BeforeValidator(_listed), Field(min_length=1)]
Zone = Annotated[str, AfterValidator(_zone)]
Date = Annotated[date, BeforeValidator(_date)]
RecipeName = Annotated[Literal["tiles", "liu2016", "psp"], Lower]


class Section(BaseModel):
    model_config = ConfigDict(
        frozen=True, coerce_numbers_to_str=True, str_strip_whitespace=True, defer_build=True
    )

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, data: Any) -> Any:
        if isinstance(data, str | list) and "path" in cls.model_fields:
            return {"path": data}
        if not isinstance(data, dict):
            return data
        data = _lower_keys(data)
        for key in data.keys() - cls.model_fields.keys():
            raise ValueError(f"unknown key `{key}`. {nearest(key, cls.model_fields)}")
        return {key: value for key, value in data.items() if value is not None}


class Table(Section):
    """A table of readings or of weather, and how to read it."""

    path: Paths
    timezone: Zone | None = None
    stamp: Annotated[Literal["start", "end"], Lower] | None = None
    columns: Annotated[dict[str, str], BeforeValidator(_lower_keys)] = {}
    units: Annotated[dict[str, str], BeforeValidator(_lower_keys)] = {}
    dayfirst: bool | None = None
    station: str | None = None
    max_distance_km: Annotated[Number, Field(gt=0)] = 25
    period: Annotated[str, BeforeValidator(_period)] | None = None
    encoding: str | None = None
    sheet: str | None = None


class Crop(Section):
    """The share of the frame to cut from each edge."""

    left: Fraction = 0
    top: Fraction = 0
    right: Fraction = 0
    bottom: Fraction = 0

    @model_validator(mode="after")
    def _leaves_something(self) -> Self:
        if self.left + self.right >= 1 or self.top + self.bottom >= 1:
            raise ValueError("nothing is left. Give the share to cut from each edge, such as 0.05")
        return self


class Roi(Section):
    name: Annotated[str, Field(min_length=1)]
    box: tuple[Fraction, Fraction, Fraction, Fraction]
    distance_km: Annotated[Number, Field(gt=0)] | None = None

    @model_validator(mode="after")
    def _has_area(self) -> Self:
        if not np.less(self.box[:2], self.box[2:]).all():
            raise ValueError("`box` is [left, top, right, bottom], with left < right, top < bottom")
        return self


class Camera(Section):
    name: Annotated[str, Field(min_length=1, max_length=80, pattern=r"^[^\x00-\x1f]+$")]
    images: Paths
    latitude: Annotated[Number, Field(ge=-90, le=90)]
    longitude: Annotated[Number, Field(ge=-180, le=180)]
    altitude: Number = 0
    timezone: Zone
    time_format: Annotated[str, AfterValidator(_time_format)] | None = None
    start: Date | None = None
    end: Date | None = None
    pm25: Table | None = None
    weather: Annotated[tuple[Table, ...], BeforeValidator(_listed)] = ()
    crop: Crop | None = None
    rois: Annotated[tuple[Roi, ...], BeforeValidator(_listed), Field(max_length=MAX_ROIS)] = ()
    sky: str | None = None  # "otsu", "none", or the path of a mask
    check_clock: bool = True

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.start and self.end and self.start > self.end:
            raise ValueError("`start` is after `end`")
        if len({roi.name for roi in self.rois}) < len(self.rois):
            raise ValueError("two `rois` have the same name. Rename one")
        return self

    @property
    def site(self) -> Site:
        return Site(self.latitude, self.longitude, self.altitude, self.timezone, self.time_format)

    @property
    def folder(self) -> str:
        """The name as one step of a path: it can never lead out of the output folder."""
        return re.sub(r"^\.|[/\\%:]", lambda match: f"%{ord(match[0]):02X}", self.name)


class Modelling(Section):
    recipe: RecipeName = "tiles"
    compare: Annotated[tuple[RecipeName, ...], BeforeValidator(_listed)] = ("liu2016", "psp")
    search: Annotated[Literal["screened", "exhaustive"], Lower] = "screened"
    seed: Annotated[int, Field(ge=0)] = 0
    threshold: Annotated[Number, Field(gt=0)] = 35  # µg/m³, for hits and false alarms

    @property
    def recipes(self) -> tuple[str, ...]:
        """The one that makes the estimates, then the others."""
        return tuple(dict.fromkeys((self.recipe, *self.compare)))


class Computing(Section):
    device: Annotated[Literal["auto", "cpu", "gpu"], Lower] = "auto"
    workers: Annotated[
        Annotated[int, Field(ge=1, le=4096)] | None,
        BeforeValidator(lambda value: None if _lower(value) == "auto" else value),
    ] = None
    scheduler: str | None = None


class Job(Section):
    output: str
    cameras: Annotated[tuple[Camera, ...], Field(min_length=1)]
    defaults: dict[str, Any] = {}
    model: Modelling = Field(default_factory=Modelling)
    compute: Computing = Field(default_factory=Computing)
    sample: str | None = None

    @model_validator(mode="after")
    def _distinct_names(self) -> Self:
        names = pd.Index([camera.name.casefold() for camera in self.cameras])
        if names.has_duplicates:
            raise ValueError(f"two cameras are named '{names[names.duplicated()][0]}'. Rename one")
        return self
