"""A table's stations, and which of them a camera takes."""

import re
from dataclasses import dataclass
from itertools import product

import numpy as np
import pandas as pd

from ..job.settings import Table
from ..parsing.sheets import Sheet
from .agencies import A_STATION, Format, key
from .cell_values import numbers
from .columns import role

EARTH_RADIUS_KM = 6371.0
Place = tuple[float, float]  # latitude, longitude


@dataclass(frozen=True)
class Stations:
    of_rows: pd.Series  # as categories; empty text if the table names none
    about: pd.DataFrame  # by station: name, latitude, longitude
    columns: list[int]


def read_stations(sheet: Sheet, spec: Table, kind: Format) -> Stations:
    columns = _station_columns(sheet, spec, kind)
    parts = [sheet.body[column] for column in columns] or [
        pd.Series("", sheet.body.index, "category")
    ]
    codes = np.zeros(len(sheet.body), np.int64)
    for part in parts:
        codes = pd.factorize(codes * len(part.cat.categories) + part.cat.codes.to_numpy())[0]
    first = np.flatnonzero(~pd.Index(codes).duplicated())
    cells = zip(*(part.iloc[first] for part in parts), strict=True)
    spellings = pd.Series([_station_id(texts) for texts in cells], dtype="str")
    plain = spellings.str.normalize("NFKC").str.casefold().str.strip(". ")
    same, ids = pd.factorize(spellings.groupby(plain).transform("first"))
    first = first[np.unique(same, return_index=True)[1]]
    about = pd.DataFrame({"name": "", "latitude": np.nan, "longitude": np.nan}, ids)
    for name in ("station_name", "latitude", "longitude"):
        if (column := role(sheet, spec, name)) is not None:
            texts = sheet.body[column].iloc[first].cat.remove_unused_categories()
            about[name.removeprefix("station_")] = (
                texts.to_numpy() if name == "station_name" else numbers(texts, ";")
            )
            columns = [*columns, column]
    return Stations(
        pd.Series(pd.Categorical.from_codes(same[codes], ids), sheet.body.index), about, columns
    )


def _station_columns(sheet: Sheet, spec: Table, kind: Format) -> list[int]:
    """Instruments are averaged only within a known site. With none, each is a station of its own,
    and so is each pair of coordinates."""
    keys = [key(name) for name in sheet.header]
    if kind.station and set(kind.station) <= set(keys) and "station" not in spec.columns:
        return [keys.index(name) for name in kind.station]
    alike = (column for column, name in enumerate(keys) if A_STATION.search(name))
    for column in (
        role(sheet, spec, "station"),
        next(alike, None),
        role(sheet, spec, "instrument"),
    ):
        if column is not None:
            return [column]
    place = [
        column
        for name in ("latitude", "longitude")
        if (column := role(sheet, spec, name)) is not None
    ]
    # A sensor's own GPS wanders, and gives a new place to most rows.
    places = len(sheet.body[place].drop_duplicates()) if len(place) == 2 else 0
    return place if 1 < places <= len(sheet.body) / 2 else []


def _station_id(texts: tuple[str, ...]) -> str:
    if len(texts) == 3:  # a spreadsheet drops AQS's leading zeros
        return "-".join(text.zfill(width) for text, width in zip(texts, (2, 3, 4), strict=True))
    return " ".join(texts)


def station_key(station: str) -> str:
    """6-37-1103, 06-037-1103 and 060371103 are one AQS site."""
    if match := re.fullmatch(r"(\d\d?)-(\d{1,3})-(\d{1,4})", station):
        station = "".join(_station_id(match.groups()))
    return key(station).lstrip("0")


def station_called(name: str, about: pd.DataFrame) -> list[str]:
    """Those with that id or, failing that, that name."""
    for labels, same in product((about.index, about["name"]), (str, station_key)):
        if found := [
            i
            for i, text in zip(about.index, labels, strict=True)
            if text and same(text) == same(name)
        ]:
            return found
    return []


def spell_stations(about: pd.DataFrame) -> list[str]:
    return [f"{i} ({name})" if name and name != i else i for i, name in about["name"].items()]


def distances_km(about: pd.DataFrame, place: Place | None) -> pd.Series:
    """Great-circle distances, by the haversine formula."""
    latitude, longitude = np.radians(place or (np.nan, np.nan))
    north, east = np.radians(about["latitude"]), np.radians(about["longitude"])
    across = np.cos(north) * np.cos(latitude) * np.sin((east - longitude) / 2) ** 2
    haversine = np.sin((north - latitude) / 2) ** 2 + across
    return 2 * EARTH_RADIUS_KM * np.arcsin(np.sqrt(haversine.clip(0, 1)))
