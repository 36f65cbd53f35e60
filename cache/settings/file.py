"""Reading and writing `meiyu.toml`."""

import textwrap
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from ..atomic import write_text
from ..errors import MeiyuError
from .model import RegionSpec, Settings, explain


def load(path: Path) -> Settings:
    mend = "Correct it, or restore it from a backup."
    try:
        values = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        # Falling back on the defaults here would quietly move the workspace to another grid.
        if absent := [name for name in ("domain", "resolution") if name not in values]:
            raise MeiyuError(f"{path} does not give the {' or '.join(absent)}. {mend}")
        return Settings.model_validate(values)
    except ValidationError as error:
        raise MeiyuError(f"{path} has a wrong setting. {explain(error)} {mend}") from error
    except ValueError as error:
        raise MeiyuError(f"{path} is not valid TOML in UTF-8: {error}. {mend}") from error
    except OSError as error:
        raise MeiyuError(f"Cannot read {path}: {error.strerror}.") from error


def render(settings: Settings) -> str:
    """The whole file. In a section, a setting at its default is commented out, so it follows the default."""
    import tomlkit

    lines = ["# Settings of this meiyu workspace. A line that is commented out shows a default."]
    tables, last = [], []
    values = settings.model_dump(mode="json")
    for name, field in Settings.model_fields.items():
        value = getattr(settings, name)
        if name == "regions":
            regions = {region: _fields(spec) for region, spec in settings.regions.items()}
            # Last in the file, where regions that are added later will join them.
            last = ["", *_comment(field.description), tomlkit.dumps({name: regions}).strip()]
        elif isinstance(value, BaseModel):
            tables += ["", *_comment(field.description), f"[{name}]"]
            for key, inner in type(value).model_fields.items():
                is_default = getattr(value, key) == inner.get_default(call_default_factory=True)
                tables += _comment(inner.description)
                if values[name][key] is not None:
                    tables.append("# " * is_default + _assignment(key, values[name][key]))
        else:
            lines += ["", *_comment(field.description), _assignment(name, values[name])]
    return "\n".join([*lines, *tables, *last, ""])


def refuse_taken(held: Mapping[str, RegionSpec], specs: Mapping[str, RegionSpec]) -> None:
    if taken := [name for name, spec in specs.items() if held.get(name, spec) != spec]:
        raise MeiyuError(f"There is already a region '{taken[0]}'. Choose another name, or edit meiyu.toml.")


def add_regions(path: Path, specs: Mapping[str, RegionSpec]) -> None:
    """Edits the file in place, so that the user's comments stay."""
    import tomlkit

    held = load(path).regions
    refuse_taken(held, specs)
    document = tomlkit.parse(path.read_text(encoding="utf-8-sig"))
    table: Any = document.setdefault("regions", {})
    # The default region is written out too, or the first new one would take its place.
    table.update({name: _fields(spec) for name, spec in {**held, **specs}.items() if name not in table})
    text = tomlkit.dumps(document)
    # After dotted keys, tomlkit opens the new table above other settings, which then fall into it.
    if tomllib.loads(text) != document.unwrap():
        raise MeiyuError(
            f"No region can be added to {path} as it is. Write each one as a [regions.NAME] table."
        )
    write_text(path, text)


def _fields(spec: RegionSpec) -> dict[str, Any]:
    return spec.model_dump(mode="json", exclude_defaults=True)


def _comment(text: str | None) -> list[str]:
    return textwrap.wrap(text or "", 100, initial_indent="# ", subsequent_indent="# ")


def _assignment(key: str, value: Any) -> str:
    import tomlkit

    # Inside an array, tomlkit writes tables inline, which keeps each setting on one line.
    array = tomlkit.array()
    array.append(value)
    return f"{key} = {array.as_string()[1:-1]}"
