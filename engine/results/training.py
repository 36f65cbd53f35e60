"""What a training run made."""

from .base import Result


class Training(Result):
    model_id: str
    synthetic: bool
    seed: int
    trained_at: str
    seconds: float
    predictors: list[str]
    season_length: int
    points: int
    scored_years: list[int]
    blocks: list[list[int]]
    """Each fold's test years."""
    transfer: str
    """What the transfer was fitted on: a reanalysis source, or "hindcasts"."""
    observed: str
    pretrained_on: list[str]
    pretraining_samples: int
    notes: list[str]
