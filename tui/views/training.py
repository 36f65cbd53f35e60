"""What a training run made."""

from __future__ import annotations

from typing import TYPE_CHECKING

from rich.console import RenderableType

from ..drawing.sheet import Sheet, facts
from . import words
from .banner import heading, stack
from .steps import NextSteps

if TYPE_CHECKING:
    from ...engine.results.training import Training


def summary(training: Training) -> str:
    years = words.spans(training.scored_years)
    return f"{training.model_id[:12]}, trained {training.trained_at[:10]}, scored on {years}"


def training_sheet(training: Training) -> Sheet:
    pretraining = (
        f"{', '.join(training.pretrained_on)} ({words.count(training.pretraining_samples, 'sample')})"
    )
    pairs = [
        ("Model", f"{training.model_id}, seed {training.seed}"),
        ("Trained", f"{training.trained_at} in {words.duration(training.seconds)}"),
        ("Predictors", ", ".join(training.predictors)),
        (
            "Rain",
            f"{training.observed}, {words.count(training.points, 'point')}, {training.season_length} months",
        ),
        (
            "Pretrained on",
            pretraining if training.pretrained_on else "nothing: no hindcasts or simulations with rain",
        ),
        ("Transfer on", training.transfer),
        ("Test blocks", "; ".join(words.spans(block) for block in training.blocks)),
    ]
    return facts("", pairs, training.notes)


def page(training: Training, program: str = "meiyu") -> RenderableType:
    head = heading("The model is ready", cautions=[words.SYNTHETIC] * training.synthetic)
    steps = [("skill", "the cross-validated scores"), ("forecast", "the newest start or year")]
    return stack(head, training_sheet(training), NextSteps(program, steps))
