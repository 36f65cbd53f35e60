"""Units as producers spell them, and the way to ours."""

import re
from typing import NamedTuple

from .errors import MeiyuError
from .variables import VARIABLES, Variable

GRAVITY = 9.80665


class Conversion(NamedTuple):
    scale: float
    offset: float = 0.0
    per: str | None = None
    """For a rain rate, whether it now counts by "day" or by "month"."""


_SPELLINGS = {
    "m": "meter meters metre metres",
    "mm": "millimeter millimeters millimetre millimetres 毫米",
    "cm": "centimeter centimeters centimetre centimetres",
    "in": "inch inches",
    "kg": "kilogram kilograms",
    "g": "gram grams",
    "s": "sec second seconds",
    "h": "hr hour hours",
    "day": "d days dy",
    "month": "mon months mo mth",
    "year": "yr years annum",
    "k": "kelvin kelvins kelvin_scale degk deg_k degree_k degrees_k degreesk",
    "c": "degc deg_c celsius celsius_scale centigrade degrees_centigrade oc ºc"
    " degree_c degrees_c degreec degreesc degree_celsius degrees_celsius °c ℃",
    "f": "degf deg_f fahrenheit degree_f degrees_f °f",
    "pa": "pascal pascals",
    "hpa": "mb mbar millibar millibars hectopascal hectopascals",
    "%": "percent pct",
    "knot": "knots kt kts",
    "1": "fraction frac dimensionless unitless 0-1 proportion",
}
_SYMBOLS = {word: symbol for symbol, words in _SPELLINGS.items() for word in words.split()}
_DEPTHS_MM = {"mm": 1.0, "0.1 mm": 0.1, "cm": 10.0, "m": 1000.0, "in": 25.4, "kg m-2": 1.0}
_RATES = {"s": (86400, "day"), "h": (24, "day"), "day": (1, "day"), "month": (1, "month")}


def canonical(units: str) -> str:
    """One spelling for each unit: `kg/m^2/s` and `kg m**-2 s**-1` are both `kg m-2 s-1`."""
    text = units.lower().translate(str.maketrans("²³⁻¹−·", "23-1- ", "()[]{}^")).replace("**", "")
    text = re.sub(r"of water( equivalent)?|geopotential|\b(deg\.?|degrees?)\s+(?=[cfk])", "", text)
    text = text.replace(" per ", "/").replace("0 - 1", "1")
    text = re.sub(r"(?<=[a-z0-9])[.*](?=[a-z])", " ", text)
    # Symbols run together, as in kgm-2s-1.
    text = re.sub(r"(?<=kg)(?=m-?2|kg)|(?<=-[12])(?=[a-z])|(?<=m)(?=s-1|d-1|day-1)", " ", text)
    terms = []
    for position, part in enumerate(text.split("/")):
        for word in re.sub(r"^(0\.1)(?=[a-z毫])", r"\1 ", part.strip()).split():
            match = re.fullmatch(r"([a-z]+)(-?[0-9])", word)
            symbol, power = (match[1], int(match[2])) if match else (word, 1)
            power = -abs(power) if position else power
            terms.append(_SYMBOLS.get(symbol, symbol) + ("" if power == 1 else str(power)))
    return " ".join(terms)


def _scales(scales: dict[str, float]) -> dict[str, Conversion]:
    return {units: Conversion(scale) for units, scale in scales.items()}


CONVERSIONS: dict[str, dict[str, Conversion]] = {
    "speed": _scales({"m s-1": 1, "knot": 1852 / 3600, "km h-1": 1 / 3.6, "cm s-1": 0.01}),
    "height": _scales(
        {"gpm": 1, "m": 1, "m2 s-2": 1 / GRAVITY, "j kg-1": 1 / GRAVITY, "dam": 10, "dagpm": 10}
    ),
    "humidity": _scales({"kg kg-1": 1, "g kg-1": 1e-3, "1": 1, "g g-1": 1}),
    "pressure": _scales({"pa": 1, "hpa": 100, "kpa": 1000}),
    "temperature": {"k": Conversion(1), "c": Conversion(1, 273.15), "f": Conversion(5 / 9, 459.67 * 5 / 9)},
    "index": _scales({"k": 1, "c": 1}),
    "fraction": _scales({"1": 1, "%": 0.01, "m3 m-3": 1, "m2 m-2": 1}),
    "snow": _scales({units: depth / 1000 for units, depth in _DEPTHS_MM.items()}),
    "rain": _scales(
        {units + over: depth for units, depth in _DEPTHS_MM.items() for over in ("", " season-1", " year-1")}
    )
    | {
        f"{units} {time}-1": Conversion(depth * factor, per=per)
        for units, depth in _DEPTHS_MM.items()
        for time, (factor, per) in _RATES.items()
    },
}


def conversion(variable: Variable, units: str | None) -> Conversion:
    examples = "mm, mm/day, m/s or kg m-2 s-1" if variable.kind == "rain" else variable.units
    if units is None or not units.strip():
        raise MeiyuError(f"it gives no units for {variable.name}. Add them with --units, such as {examples}.")
    found = CONVERSIONS[variable.kind].get(canonical(units))
    if found is None:
        raise MeiyuError(
            f"'{units}' is not a unit of {variable.long_name} that meiyu knows."
            f" Give the true one with --units, such as {examples}."
        )
    return found


def is_daily_rate(units: str | None) -> bool:
    """Whether daily rain in these units is a rate, to be averaged, and not an amount, to be summed."""
    per = conversion(VARIABLES["tp"], units).per
    if per == "month":
        raise MeiyuError("it is daily, so its rain cannot be per month. Give a day's unit with --units.")
    return per == "day"
