"""What is stored beside a model's weights."""

from ...cache.settings import Settings
from ...cache.workspace import Workspace
from ..results.base import Result
from ..results.training import Training


class Card(Result):
    training: Training
    sources: dict[str, str]
    """The reanalysis of each predictor; empty when the model was fitted on hindcasts."""
    ids: list[str]
    labels: list[str]
    cell: tuple[float, float] | None
    years: dict[str, list[int]]
    """For each season that the model can forecast, the years that it was fitted on."""
    network: dict[str, int]
    """The network's `Shape`, but for its outputs, which differ from fold to fold."""
    settings: dict
    rain_fingerprint: str
    reanalysis_fingerprint: str


def model_settings(settings: Settings) -> dict:
    """The settings that a model depends on."""
    names = {"domain", "resolution", "predictors", "season", "network", "training"}
    return settings.model_dump(mode="json", include=names)


def reanalysis_fingerprint(workspace: Workspace, sources: dict[str, str]) -> str:
    return "".join(workspace.fingerprint("reanalysis", source) for source in sorted(set(sources.values())))
