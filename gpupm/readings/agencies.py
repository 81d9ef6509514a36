"""What columns are called, and each agency's conventions, as data.

Names are compared as `key` gives them: lower case, with letters and digits alone.
"""

import re
import unicodedata
from dataclasses import dataclass


def key(name: str) -> str:
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", name).casefold())


@dataclass(frozen=True)
class Format:
    name: str
    signature: tuple[str, ...] = ()  # a header with all of these is in this format
    timezone: str | None = None
    stamp: str | None = None
    dayfirst: bool | None = None
    time: tuple[str, ...] = ()  # columns to take the time from, in place of the usual search
    station: tuple[str, ...] = ()  # columns that together identify a site
    invalid: tuple[str, ...] = ()  # flags, beyond INVALID_FLAGS
    averaged: bool = True  # a row is a mean over its interval, not an instant


_PARTS = ("year", "month", "day", "hour")
FORMATS = (
    Format("StateAir", ("site", "datelst", "value", "qcname"), "UTC+8", time=_PARTS),
    Format("AirNow embassy", ("site", "datelt", "rawconc"), stamp="end", time=_PARTS),
    Format(
        "AirNow-Tech",
        ("siteaqs", "param", "qccode"),
        dayfirst=False,
        station=("siteaqs",),
        invalid=("4", "5", "6", "7", "8", "9"),  # suspect, too few data, missing, invalid
    ),
    Format(
        "EPA AQS",
        ("dategmt", "timegmt", "samplemeasurement"),
        dayfirst=False,
        station=("statecode", "countycode", "sitenum"),
    ),
    Format("Taiwan MOENV", ("測站", "測項"), "UTC+8"),
    Format("Taiwan MOENV", ("itemengname", "monitordate"), "UTC+8"),
    Format("OpenAQ", ("locationid", "parameter", "datetimeutc"), stamp="end"),
    Format("OpenAQ", ("locationid", "sensorsid", "datetime", "parameter"), stamp="end"),
    Format("UK-AIR", ("date", "time", "status", "hourlymeasured"), "UTC", "end", dayfirst=True),
    Format("ASOS", ("station", "valid"), "UTC", averaged=False),
)
OPEN_METEO = Format("Open-Meteo", averaged=False)  # known by the offset above its header
PLAIN = Format("plain table", averaged=False)

# The names of each variable, best first, in a header or in a parameter column. After a colon, the
# unit that a name implies. PM2.5 goes by so many that PM25 below is a pattern.
VARIABLES = {
    "pm25": "88101 88502 細懸浮微粒 fineparticulatematter fineparticles",
    "humidity": "humidity relativehumidity relativehumidity2m rh relh rhum humi hum relhum 62201 "
    "相對濕度 umidità umiditàrelativa humedad humidité luftfeuchtigkeit",
    "temperature": "temperature temp airtemperature airtemp temperature2m ambtemp tmpc tmpf:F t2m "
    "ambienttemperature outdoortemperature modelledtemperature 62101 溫度 temperatura temperatur "
    "température",
    "wind_speed": "windspeed windspeed10m ws wspd wind wshr sknt:kn sped:mph modelledwindspeed "
    "61101 61103 風速 windgeschwindigkeit",
    "wind_u": "windu u10",
    "wind_v": "windv v10",
}
PM25 = re.compile(r"pm25")
NOT_PM25 = re.compile(
    r"volatile|aqi|index|nowcast|flag|status|qc|unit|count|(min|max|std|sd)$|ratio$"
)

# Columns that describe a row, best first. `columns` in the job may name any of them.
ROLES = {
    "parameter": "parametercode param parameter parametername 測項 itemengname "
    "pollutant variable species",
    "value": "rawconc samplemeasurement value concentration conc measurement reading valore",
    "unit": "unit units concunit unitsofmeasure itemunit",
    "period": "duration sampleduration",
    "station": "stationid siteid locationid station site location stationname sitename "
    "locationname 測站 idsensore stationcode sitecode monitor stazione",
    "station_name": "stationname sitename locationname site location station",
    "instrument": "poc sensorsid sensorid instrument",
    "latitude": "latitude lat",
    "longitude": "longitude lon lng long",
    "offset": "offsetlst utcoffset",
}
FLAG = re.compile(r"(.*?)(qcname|qccode|qcflag|qc|flag|status|validity|quality|isvalid|valid)")
INVALID_FLAGS = ("invalid", "missing", "suspect", "bad", "error", "fault", "rejected", "notvalid")
INVALID_FLAGS += ("calibration", "maintenance", "nv", "nonvalido")  # type: ignore[assignment]

# A time column's name: a kind of time, with words for its clock and its end of the interval.
TIME_WORDS = re.compile(
    r"(datetime|timestamp|dateandtime|dataora|validtime|valid|date|time|hour|hr|datum|fecha|data|ora|"
    r"hora|heure|zeit|uhrzeit|日期|時間|时间|epoch|unix|utc|gmt|local|lst|lt|start|begin|beginning|from|"
    r"ending|end|to|of|period|interval|monitor|observed|observation|obs|sample|measurement|at|created)"
)
