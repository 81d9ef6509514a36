"""Units as agencies spell them, and their conversion to µg/m³, %, °C and m/s."""

import re
import unicodedata
from collections.abc import Iterable

from ..errors import InputError, listing, option

BRACKETS = r"[(\[\uff08]([^)\]\uff09]*)[)\]\uff09]"
# Each unit's spellings, as `_spelling` gives them after the first, and its (scale, shift) to ours.
_SPEEDS: dict[str, tuple[float, float]] = {
    "m/s ms ms1 msec mps meterssecond metressecond meterspersecond metrespersecond": (1, 0),
    "km/h kmh kmh1 kph kmph kmhr kmhour": (1 / 3.6, 0),
    "knots kn kt kts knot": (1852 / 3600, 0),
    "mph mileshour milesperhour": (0.44704, 0),
}
_UNITS: dict[str, dict[str, tuple[float, float]]] = {
    "pm25": {
        "ug/m3 ugm3 ugm ugm3lc ugmc mcgm3 microgm3 microgramscubicmeter microgramspercubicmeter": (
            1,
            0,
        ),
        "mg/m3 mgm3": (1e3, 0),
        "g/m3 gm3": (1e6, 0),
        "kg/m3 kgm3": (1e9, 0),
    },
    "humidity": {"% percent pct %rh percentrelativehumidity": (1, 0), "fraction 01": (100, 0)},
    "temperature": {
        "C c oc degc celsius degreec degreesc degreescentigrade degreescelsius": (1, 0),
        "F f degf fahrenheit degreef degreesf degreesfahrenheit": (5 / 9, -160 / 9),
        "K k degk kelvin": (1, -273.15),
    },
    **dict.fromkeys(("wind_speed", "wind_u", "wind_v"), _SPEEDS),
}
_LIKE_A_UNIT = re.compile(r"(?i)[a-z\d]\s*/\s*[a-z]|[°%]|\bpp[mb]\b|aqi|bft|beaufort|^0[.,]1")


def _spelling(unit: str) -> str:
    """Letters and digits alone. Whatever stands before the g of g/m3, if it is not ASCII, is a µ or
    what a wrong encoding made of one."""
    unit = re.sub(r"(?<=\S)\s*\(.*\)$", "", unit.replace("º", ""))  # a remark, as in ugm-3 (BAM)
    unit = re.sub(r"[^\x00->@-\x7f]+\s?(?=g)", "u", unicodedata.normalize("NFKC", unit).lower())
    return re.sub(r"[^a-z0-9%]", "", unit)


def conversion(variable: str, unit: str) -> tuple[float, float] | None:
    """The scale and shift from `unit` to ours; None if it is no unit of that variable."""
    known, spelling = _UNITS.get(variable, {}), _spelling(unit)
    return next((to for names, to in known.items() if spelling in names.split()), None)


def required_conversion(variable: str, unit: str) -> tuple[float, float]:
    if variable not in _UNITS or not unit:
        return 1, 0
    if found := conversion(variable, unit):
        return found
    raise InputError(f"'{unit}' is not a unit of {variable}. {how_to_give(variable)}")


def how_to_give(variable: str) -> str:
    known = [names.split()[0] for names in _UNITS[variable]]
    example = option("units", {variable: known[0]})
    return f"If it is in one of {listing(known)}, say which in `units`, as in {example}."


def unit_among(texts: Iterable[str], variable: str) -> str:
    return next((text for text in texts if conversion(variable, text)), "")


def unit_in(name: str, variable: str) -> str:
    """In brackets, or as a name's last words, as in temp_f or wind_speed_km_h. Failing those, what
    looks like a unit and is none of that variable's, so that it gets refused."""
    bracketed = re.findall(BRACKETS, name)
    bare = re.sub(BRACKETS, "", name)
    tails = [bare[gap.end() :] for gap in re.finditer(r"[\s_,.]+", bare)]
    return unit_among([*bracketed, *tails], variable) or next(filter(is_like_a_unit, bracketed), "")


def is_like_a_unit(text: str) -> bool:
    return len(text) < 20 and text.lower() != "n/a" and bool(_LIKE_A_UNIT.search(text))
