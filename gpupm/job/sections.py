"""What every section of a job has in common: values as people type them, and their errors."""

from datetime import date
from typing import Annotated, Any, TypeVar

import pandas as pd
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    model_validator,
)

from ..errors import InputError, nearest
from ..parsing.clocks import zone
from ..parsing.dates import parse_stamps


def as_list(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


def lowered(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


def _decimal(value: Any) -> Any:
    return (
        value.replace(",", ".").replace("\N{MINUS SIGN}", "-") if isinstance(value, str) else value
    )


def lowered_keys(value: Any) -> Any:
    return {lowered(key): item for key, item in value.items()} if isinstance(value, dict) else value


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


Lower = BeforeValidator(lowered)
Number = Annotated[float, BeforeValidator(_decimal), Field(allow_inf_nan=False)]
Fraction = Annotated[Number, Field(ge=0, le=1)]
Paths = Annotated[tuple[str, ...], BeforeValidator(as_list), Field(min_length=1)]
Zone = Annotated[str, AfterValidator(_zone)]
Date = Annotated[date, BeforeValidator(_date)]

S = TypeVar("S", bound="Section")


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
        data = lowered_keys(data)
        for key in data.keys() - cls.model_fields.keys():
            raise ValueError(f"unknown key `{key}`. {nearest(key, cls.model_fields)}")
        return {key: value for key, value in data.items() if value is not None and value != ""}


def validate(section: type[S], data: Any, where: str) -> S:
    """Build a section, or say which key is wrong and why."""
    try:
        return section.model_validate(data)
    except ValidationError as errors:
        error = errors.errors()[0]
    key = "".join(f"[{p}]" if isinstance(p, int) else f".{p}" for p in error["loc"]).lstrip(".")
    problem = error["msg"].removeprefix("Value error, ").rstrip(".")
    if error["type"] == "missing":
        problem = "this is required. Add it"
    elif error["type"] in ("model_type", "dict_type"):
        problem = "expected `key: value` lines here"
    elif error["type"] != "value_error" and isinstance(error["input"], str):
        problem += f", not '{error['input'][:80]}'"
    raise InputError(": ".join(filter(None, (where, key, problem))) + "." * (problem[-1] != "?"))
