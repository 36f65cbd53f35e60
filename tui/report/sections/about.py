"""Where the numbers came from."""

from collections.abc import Iterator
from dataclasses import replace

from ....cache.settings import RegionSpec
from ...drawing import degrees
from ...drawing.sheet import Sheet, facts
from ...views.status import holdings_sheet
from ...views.training import training_sheet
from ...views.workspace import shape
from ..page import Block
from ..provenance import Provenance


def _pairs(values: dict[str, object]) -> str:
    return ", ".join(f"{name} {value}" for name, value in values.items())


def _region(name: str, spec: RegionSpec) -> str:
    return f"{name}: {shape(spec)}" + ", weighted by area" * (spec.weight == "area")


def data_sheet(provenance: Provenance) -> Sheet:
    notes = [f"Hash of the data: {provenance.data_hash[:16]}."]
    return replace(holdings_sheet(provenance.status), title="Data", notes=notes)


def blocks(provenance: Provenance) -> Iterator[Block]:
    status, settings = provenance.status, provenance.settings
    yield data_sheet(provenance)
    if status.training:
        yield replace(training_sheet(status.training), title="Model")
    pairs = [
        ("Domain", f"{degrees.area(settings.domain)}, every {settings.resolution:g}°"),
        ("Predictors", ", ".join(settings.predictors)),
        ("Climatology", "{}–{}".format(*settings.climatology)),
        ("Regions", "; ".join(_region(name, spec) for name, spec in settings.regions.items())),
        ("Sources", _pairs(dict(settings.sources.bridge))),
        ("Network", _pairs(settings.network.model_dump())),
        ("Training", _pairs(settings.training.model_dump())),
    ]
    yield facts("Settings, as meiyu.toml has them today", pairs)
