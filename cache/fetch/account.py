"""The user's key to the Climate Data Store, read from where they already keep it."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path

from ..errors import MeiyuError

DEFAULT_URL = "https://cds.climate.copernicus.eu/api"
# The variable that names each client's settings file, and the file's usual place.
_FILES = {"CDSAPI_RC": "~/.cdsapirc", "ECMWF_DATASTORES_RC_FILE": "~/.ecmwfdatastoresrc"}
_PREFIXES = ("CDSAPI", "ECMWF_DATASTORES")


@dataclass(frozen=True)
class Account:
    url: str
    key: str = field(repr=False)
    origin: str
    """Where the key was found."""

    def hide(self, text: str) -> str:
        return text.replace(self.key, "(your key)")


def find_account() -> Account:
    """The environment comes before the files, and cdsapi's settings before the newer client's."""
    places = {
        f"{prefix}_KEY": {
            name: os.environ.get(f"{prefix}_{name.upper()}", "").strip() for name in ("url", "key")
        }
        for prefix in _PREFIXES
    }
    for variable, usual in _FILES.items():
        if not all(any(place.get(name) for place in places.values()) for name in ("url", "key")):
            path = os.environ.get(variable) or usual
            places[path] = _read(Path(os.path.expanduser(path)))  # noqa: PTH111 (Path raises with no home)
    origin = next((origin for origin, place in places.items() if place.get("key")), None)
    if origin is None:
        raise MeiyuError(
            "No key to the Climate Data Store was found. Put the two lines from your profile page at"
            " cds.climate.copernicus.eu in ~/.cdsapirc, or set CDSAPI_KEY. For NOAA's data alone, add"
            " --no-account."
        )
    key = places[origin]["key"]
    url = next((place["url"] for place in places.values() if place.get("url")), DEFAULT_URL).rstrip("/")
    if re.match(r"[0-9]+:", key) or url.endswith("/v2"):
        raise MeiyuError(
            f"The settings in {origin} are for the Climate Data Store that closed in 2024. Copy the url and"
            " key from your profile page at cds.climate.copernicus.eu."
        )
    if not re.fullmatch(r"[!-~]+", key):
        raise MeiyuError(
            f"The key in {origin} holds spaces or odd characters. Copy it again from your profile."
        )
    if not re.fullmatch(r"https?://\S+", url):
        raise MeiyuError(f"The url of the Climate Data Store is not an address. It should be {DEFAULT_URL}.")
    return Account(url, key, origin)


def _read(path: Path) -> dict[str, str]:
    try:
        text = path.read_text(encoding="utf-8-sig", errors="replace")
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except OSError as error:
        raise MeiyuError(f"Cannot read {path}: {error.strerror}. Check its permissions.") from None
    found = re.findall(r"^[ \t]*(url|key)[ \t]*:[ \t]*(.*?)(?:[ \t]+#.*)?[ \t]*$", text, re.MULTILINE)
    return {name: value.strip("'\"") for name, value in found}
