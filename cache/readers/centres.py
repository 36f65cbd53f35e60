"""The forecasting centres: from their GRIB codes to the Climate Data Store's names."""

import re

CENTRES = {
    "ecmf": "ecmwf",
    "lfpw": "meteo_france",
    "egrr": "ukmo",
    "cmcc": "cmcc",
    "cnmc": "cmcc",
    "edzw": "dwd",
    "cwao": "eccc",
    "rjtd": "jma",
    "ammc": "bom",
    "kwbc": "ncep",
}


def system_name(centre: str, system: int | str) -> str:
    """A system's number is unique only with its centre."""
    return f"{CENTRES.get(centre) or re.sub(r'[^a-z0-9]', '', centre.lower()) or 'centre'}-{system}"
