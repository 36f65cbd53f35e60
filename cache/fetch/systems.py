"""The forecasting centres and their systems."""

import re
import tomllib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from ..errors import UsageError


@dataclass(frozen=True)
class Centre:
    name: str
    versions: list[str]
    members: list[int]
    """Of a forecast and of a hindcast."""
    by_default: bool = True

    def newest(self, offered: Iterable[str]) -> str:
        known = self.versions
        return max(offered, key=lambda v: (known.index(v) if v in known else len(known), v.zfill(8)))


_TABLE = tomllib.loads(Path(__file__).with_name("systems.toml").read_text(encoding="utf-8"))
CENTRES = {name: Centre(name, **facts) for name, facts in _TABLE.items()}


def chosen(names: Sequence[str] | None) -> list[tuple[Centre, str | None]]:
    """Each centre, with the version where a name such as ecmwf-51 gives one."""
    if names is None:
        return [(centre, None) for centre in CENTRES.values() if centre.by_default]
    found = []
    for name in dict.fromkeys(name.strip().lower() for name in names):
        match = re.fullmatch(r"([a-z_-]+?)(?:-?([0-9]+))?", name)
        if not match or not (centre := CENTRES.get(match[1].replace("-", "_"))):
            raise UsageError(
                f"'{name}' is not a system. Name a centre ({', '.join(CENTRES)}), or one of its versions,"
                " such as ecmwf-51."
            )
        found.append((centre, match[2]))
    return found
